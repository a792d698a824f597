# How calls use and share the CPU's threads.

target_sources(satom PRIVATE threads.c)
find_package(OpenMP REQUIRED COMPONENTS C)
target_link_libraries(satom PRIVATE OpenMP::OpenMP_C)
list(APPEND system_libraries -lgomp)
