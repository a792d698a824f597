if(SATOM_HAS_CUDA)
  satom_add_program(litmus GROUPS gpu-tests SOURCES litmus.c
    ${PROJECT_SOURCE_DIR}/src/selftest/litmus/litmus.cu LIBRARIES harness)
endif()
