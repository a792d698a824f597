satom_add_program(bench-lower-cpu GROUPS benchmarks SOURCES cpu.c LIBRARIES satom::lower)

if(SATOM_HAS_CUDA)
  add_custom_command(OUTPUT lowered.cu
    COMMAND ${SATOM_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py
      $<TARGET_FILE:satom-command> lowered.cu
    DEPENDS generate.py satom-command satom-lower)

  # The header's own rows and timing, with one more contender.
  set(CMAKE_CUDA_ARCHITECTURES 90)
  satom_add_program(bench-lower-gpu GROUPS benchmarks
    SOURCES gpu.cpp lowered.cu LIBRARIES atomic-timing)
  target_include_directories(bench-lower-gpu PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endif()
