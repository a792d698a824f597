satom_add_program(bench-jit GROUPS benchmarks SOURCES times.c
  LIBRARIES satom::satom ${CMAKE_DL_LIBS})
target_include_directories(bench-jit PRIVATE ${PROJECT_SOURCE_DIR}/src)
