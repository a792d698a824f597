satom_add_program(lower-properties GROUPS tests thread-tests
  SOURCES properties.c LIBRARIES satom::lower)

if(SATOM_HAS_CUDA AND TARGET satom-legalize)
  file(GLOB inputs *.cuh ../legalize/*.ll)
  cmake_path(GET PROJECT_BINARY_DIR PARENT_PATH builds)
  add_custom_command(OUTPUT modules.stamp
    COMMAND ${CMAKE_COMMAND} -E env SATOM_BUILD=${builds}
      ${SATOM_TEST_PYTHON} -m compiler.lower.build_modules ${PROJECT_BINARY_DIR}/modules/lower
    COMMAND ${CMAKE_COMMAND} -E touch modules.stamp
    DEPENDS satom-command satom-legalize-command satom-lower ${inputs} build_modules.py ir.py subjects.py
      ${SATOM_SUBJECT_HEADERS})
  add_custom_target(lower-modules DEPENDS modules.stamp)
  add_dependencies(gpu-tests lower-modules)
endif()
