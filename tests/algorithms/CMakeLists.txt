satom_add_program(bulk-exercise GROUPS tests thread-tests SOURCES exercise.c LIBRARIES satom::satom)
