# Writes the C file that holds the headers which kernels can include.
#   cmake -DPUBLIC=<folder> -DBUILT_IN=<folder> -DOUTPUT=<file> -P Headers.cmake

cmake_minimum_required(VERSION 3.24)

set(names)
set(texts)
set(digest)
foreach(folder IN ITEMS "${PUBLIC}" "${BUILT_IN}")
  file(GLOB_RECURSE headers RELATIVE "${folder}" "${folder}/*.h")
  foreach(name IN LISTS headers)
    file(READ "${folder}/${name}" text)
    # PoCL would name its own temporary copy in diagnostics.
    string(PREPEND text "#line 1 \"${name}\"\n")
    # Kernels often define a macro such as T, and NVRTC has no push_macro to hide it with.
    string(REGEX MATCHALL "class [A-Z][,>]" letters "${text}")
    list(TRANSFORM letters REPLACE "class (.)." "\\1")
    list(REMOVE_DUPLICATES letters)
    foreach(letter IN LISTS letters)
      set(word "([^A-Za-z0-9_\"])${letter}([^A-Za-z0-9_\"])")
      while(text MATCHES "${word}")
        string(REGEX REPLACE "${word}" "\\1${letter}_\\2" text "${text}")
      endwhile()
    endforeach()
    string(SHA256 digest "${digest}${text}")

    string(REGEX REPLACE "([\\\\\"?])" "\\\\\\1" text "${text}")
    string(REPLACE "\n" "\\n\"\n\"" text "${text}")
    string(APPEND names "\"${name}\",\n")
    string(APPEND texts "\"${text}\",\n")
  endforeach()
endforeach()

file(WRITE "${OUTPUT}" "/* Generated: the headers that kernels can include. */
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
const char *const satom_header_names[] = {\n${names}};
const char *const satom_header_texts[] = {\n${texts}};
const int satom_header_count = sizeof satom_header_names / sizeof *satom_header_names;
const char satom_header_digest[] = \"${digest}\";
")
