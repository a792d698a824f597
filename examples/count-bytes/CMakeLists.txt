find_package(OpenMP REQUIRED COMPONENTS C)

satom_add_program(count-bytes GROUPS tests
  SOURCES main.c cpu.c $<IF:$<BOOL:${SATOM_HAS_CUDA}>,gpu.cu,no_gpu.c>
  LIBRARIES OpenMP::OpenMP_C)
