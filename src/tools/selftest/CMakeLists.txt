# The value harness and the litmus tests, for `satom selftest` and for the test suite.

add_library(harness STATIC harness/case.c harness/cpu.c harness/model.c harness/operands.c
  harness/scenarios.c harness/verify.c)
target_include_directories(harness PUBLIC .)
target_link_libraries(harness PUBLIC satom::headers Threads::Threads m)

add_library(harness-gpu STATIC harness/divergence.c harness/gpu.c module.c)
target_link_libraries(harness-gpu PUBLIC harness satom-internals)

add_library(selftest STATIC device.c report.c selftest.c
  divergence/divergence.c litmus/cpu.c litmus/gpu.c litmus/litmus.c values/values.c)
target_link_libraries(selftest PUBLIC harness-gpu)
target_compile_definitions(selftest PRIVATE _GNU_SOURCE)
# The kernels are embedded by .incbin, which needs machine code.
target_compile_options(selftest PRIVATE -fno-lto)
foreach(part divergence litmus values)
  satom_embed_kernels(selftest ${part} ${CMAKE_CURRENT_SOURCE_DIR}/${part}/kernels.cu)
endforeach()

set_property(SOURCE report.c PROPERTY COMPILE_DEFINITIONS
  SELFTEST_VERSION="${PROJECT_VERSION}"
  SELFTEST_C_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
  SELFTEST_NVCC="$<$<BOOL:${SATOM_HAS_CUDA}>:${CMAKE_CUDA_COMPILER_VERSION}>")

if(SATOM_SANITIZE)
  # Inlined into every case, the instrumented header is slow to compile.
  set_property(SOURCE values/values.c litmus/cpu.c PROPERTY COMPILE_OPTIONS -O0)
endif()
