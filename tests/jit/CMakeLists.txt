satom_add_program(kernel-exercise GROUPS tests thread-tests SOURCES exercise.c
  LIBRARIES satom::satom)
add_dependencies(kernel-exercise fake-driver)

add_library(fake-opencl MODULE EXCLUDE_FROM_ALL fake_opencl.c)
target_include_directories(fake-opencl PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
add_dependencies(tests fake-opencl)
