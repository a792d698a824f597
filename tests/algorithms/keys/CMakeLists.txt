satom_add_program(keys-exercise GROUPS tests thread-tests SOURCES exercise.c LIBRARIES satom::satom)
