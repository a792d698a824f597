satom_add_program(python-baseline GROUPS benchmarks SOURCES baseline.c LIBRARIES satom::satom)
