if(NOT TARGET satom-legalize)
  return()
endif()

satom_add_program(legalize-calls GROUPS tests SOURCES calls.c LIBRARIES satom::legalize satom-llvm)

cmake_path(GET PROJECT_BINARY_DIR PARENT_PATH builds)
add_custom_command(OUTPUT programs.stamp
  COMMAND ${CMAKE_COMMAND} -E env SATOM_BUILD=${builds}
    ${SATOM_TEST_PYTHON} -m compiler.legalize.plugin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  COMMAND ${CMAKE_COMMAND} -E touch programs.stamp
  DEPENDS satom-legalize satom-lower plugin.py program.cu)
add_custom_target(plugin-programs DEPENDS programs.stamp)
add_dependencies(gpu-tests plugin-programs)
