satom_add_program(kernel-exercise GROUPS tests thread-tests SOURCES exercise.c
  LIBRARIES satom::satom)
add_dependencies(kernel-exercise fake-driver)
