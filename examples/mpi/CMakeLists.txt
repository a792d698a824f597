find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  satom_add_program(example-mpi GROUPS tests SOURCES sales.c LIBRARIES satom::satom MPI::MPI_C)
endif()
