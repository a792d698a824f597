satom_add_program(example-words GROUPS tests SOURCES words.c read_words.c LIBRARIES satom::satom)

if(SATOM_HAS_CUDA)
  satom_add_program(example-map-kernel GROUPS gpu-tests
    SOURCES join_kernel.cu LIBRARIES satom::satom)
endif()
