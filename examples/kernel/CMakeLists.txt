satom_add_program(example-kernel GROUPS tests SOURCES histogram.c LIBRARIES satom::satom)
