foreach(name histogram scatter distinct)
  satom_add_program(example-${name} GROUPS tests SOURCES ${name}.c LIBRARIES satom::satom)
endforeach()

if(SATOM_HAS_CUDA)
  satom_add_program(example-distinct-kernel GROUPS gpu-tests
    SOURCES distinct_kernel.cu LIBRARIES satom::satom)
endif()
