# run.py lists the programs that `make bench` runs.

add_dependencies(benchmarks satom)

add_subdirectory(atomic)
add_subdirectory(compiler/lower)
add_subdirectory(algorithms)
add_subdirectory(jit)
add_subdirectory(bindings/python)
