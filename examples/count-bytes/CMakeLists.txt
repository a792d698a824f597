find_package(OpenMP COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  message(NOTICE "satom: OpenMP was not found, so the demo is left out.")
  return()
endif()

satom_add_program(count-bytes GROUPS tests
  SOURCES main.c compare.c file.c library.c cpu.c $<IF:$<BOOL:${SATOM_HAS_CUDA}>,gpu.cu,no_gpu.c>
  LIBRARIES satom::satom OpenMP::OpenMP_C)
