satom_add_program(bench-jit GROUPS benchmarks SOURCES times.c
  LIBRARIES satom::satom ${CMAKE_DL_LIBS})
