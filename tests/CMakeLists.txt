# What a file of subjects for the value harness includes.
set(SATOM_SUBJECT_HEADERS subjects.h job.h kernel.cuh divergence.cuh)
list(TRANSFORM SATOM_SUBJECT_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/src/selftest/harness/)

add_subdirectory(atomic)
add_subdirectory(lower)
add_subdirectory(model)
add_subdirectory(bulk)
add_subdirectory(opencl)
add_subdirectory(map)
add_subdirectory(kernel)
add_subdirectory(selftest)
