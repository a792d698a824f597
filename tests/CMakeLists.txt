# What a file of subjects for the value harness includes.
set(SATOM_SUBJECT_HEADERS subjects.h workload.h kernel.cuh divergence.cuh)
list(TRANSFORM SATOM_SUBJECT_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/src/tools/selftest/harness/)

add_subdirectory(support/fake_driver)
add_subdirectory(atomic)
add_subdirectory(atomic/model)
add_subdirectory(atomic/opencl)
add_subdirectory(compiler/lower)
add_subdirectory(compiler/legalize)
add_subdirectory(algorithms)
add_subdirectory(algorithms/map)
add_subdirectory(jit)
add_subdirectory(tools/selftest)
