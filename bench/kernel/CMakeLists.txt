satom_add_program(bench-kernel GROUPS benchmarks SOURCES times.c
  LIBRARIES satom::satom ${CMAKE_DL_LIBS})
