add_library(python-baseline MODULE EXCLUDE_FROM_ALL baseline.c)
target_link_libraries(python-baseline PRIVATE satom::satom)
add_dependencies(benchmarks python-baseline)
