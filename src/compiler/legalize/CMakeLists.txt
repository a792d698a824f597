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
    "Left out: satom-legalize.")
  return()
endif()

separate_arguments(llvm-libraries UNIX_COMMAND "${llvm-libs} ${llvm-system-libs}")

add_executable(satom-legalize build.c files.c loop.c main.c operations.c request.c rewrite.c)
target_include_directories(satom-legalize SYSTEM PRIVATE ${llvm-includedir})
target_link_directories(satom-legalize PRIVATE ${llvm-libdir})
target_link_libraries(satom-legalize PRIVATE satom::lower ${llvm-libraries})
satom_install_command(satom-legalize ${llvm-libdir})
