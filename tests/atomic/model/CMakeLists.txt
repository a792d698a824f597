if(SATOM_HAS_CUDA)
  satom_add_program(litmus GROUPS gpu-tests SOURCES litmus.c LIBRARIES selftest)
endif()
