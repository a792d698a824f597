add_library(harness-cpu STATIC EXCLUDE_FROM_ALL cpu_values.c)
target_link_libraries(harness-cpu PUBLIC harness)

file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/include/satom/*.h)
set(generators sources.py ../support/matrix.py ${PROJECT_SOURCE_DIR}/docs/atomics.md)

# One order for each operation and type. test_values.py builds them all.
add_custom_command(OUTPUT cpu_subjects.c
  COMMAND ${SATOM_TEST_PYTHON} -m atomic.sources cpu_subjects.c
  DEPENDS ${generators})
satom_add_program(cpu-values GROUPS tests thread-tests SOURCES cpu_subjects.c LIBRARIES harness-cpu)
if(SATOM_SANITIZE)
  # Optimising these subjects takes far longer than running them.
  target_compile_options(cpu-values PRIVATE -O0)
endif()
satom_add_program(cpu-contract GROUPS tests thread-tests SOURCES contract/cpu.c)

if(SATOM_HAS_CUDA)
  satom_add_program(gpu-contract GROUPS gpu-tests SOURCES contract/gpu.cu)
  satom_add_program(gpu-contract-debug GROUPS gpu-tests SOURCES contract/gpu.cu)
  target_compile_options(gpu-contract-debug PRIVATE -G)

  find_package(CUDAToolkit REQUIRED)
  satom_add_program(gpu-values GROUPS tests SOURCES gpu_values.c
    LIBRARIES harness-gpu CUDA::cuda_driver)

  add_custom_command(OUTPUT modules.stamp
    COMMAND ${SATOM_TEST_PYTHON} -m atomic.build_modules ${PROJECT_BINARY_DIR}/modules/atomic
    COMMAND ${CMAKE_COMMAND} -E touch modules.stamp
    DEPENDS ${headers} ${generators} build_modules.py divergence.py ${SATOM_SUBJECT_HEADERS})
  add_custom_target(atomic-modules DEPENDS modules.stamp)
  add_dependencies(gpu-tests atomic-modules)
endif()
