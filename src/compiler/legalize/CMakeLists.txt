# LLVM's own CMake package needs C++ and LLVM's build dependencies; llvm-config needs neither.
find_program(SATOM_LLVM_CONFIG DOC "llvm-config of LLVM 20 or later"
  NAMES llvm-config-22 llvm-config-23 llvm-config-21 llvm-config-20 llvm-config)
if(SATOM_LLVM_CONFIG)
  foreach(query version includedir libdir libs system-libs)
    execute_process(COMMAND ${SATOM_LLVM_CONFIG} --${query} OUTPUT_VARIABLE llvm-${query}
      OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
endif()

if(NOT llvm-version VERSION_GREATER_EQUAL 20 OR NOT EXISTS ${llvm-includedir}/llvm-c/Core.h)
  unset(SATOM_LLVM_CONFIG CACHE) # so that the next run looks again
  message(NOTICE "satom: LLVM 20 or later was not found (Debian: llvm-22-dev). "
    "Left out: satom-legalize and its library.")
  return()
endif()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
  message(NOTICE "satom: no C++ compiler was found. Left out: satom-legalize and its library.")
  return()
endif()
enable_language(CXX)

# For a program that calls LLVM.
separate_arguments(llvm-libraries UNIX_COMMAND "${llvm-libs} ${llvm-system-libs}")
add_library(satom-llvm INTERFACE)
target_include_directories(satom-llvm SYSTEM INTERFACE ${llvm-includedir})
target_link_directories(satom-llvm INTERFACE ${llvm-libdir})
target_link_libraries(satom-llvm INTERFACE ${llvm-libraries})

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include_directories(SYSTEM ${llvm-includedir})
# LLVM has no exceptions, and by default no RTTI.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-Wall;-Wextra;-Wshadow>")

# It links no LLVM, as whatever calls or loads it has one, and two in a process clash.
add_library(satom-legalize SHARED
  api.c bridge.cpp build.c loop.c operations.c private.c request.c rewrite.c target.c)
target_include_directories(satom-legalize PRIVATE ${PROJECT_SOURCE_DIR}/src)
# LLVM's list of options points into the plugin until the process ends.
target_link_options(satom-legalize PRIVATE LINKER:-z,nodelete
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
satom_package_library(satom-legalize AS legalize USES satom-lower NEEDS -lstdc++
  DESCRIPTION "Rewrites the atomics of an LLVM module as PTX")

# These objects stay out of the archive, whose user would get the plugin's option.
add_library(satom-plugin OBJECT plugin.cpp)
target_compile_definitions(satom-plugin PRIVATE SATOM_PLUGIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(satom-plugin PRIVATE satom::headers)
target_link_libraries(satom-legalize PRIVATE satom-plugin)

if(SATOM_COMMANDS)
  add_executable(satom-legalize-command command/files.c command/main.c)
  set_target_properties(satom-legalize-command PROPERTIES OUTPUT_NAME satom-legalize)
  target_link_libraries(satom-legalize-command PRIVATE satom::legalize satom-llvm)
  satom_install_command(satom-legalize-command ${llvm-libdir})
endif()
