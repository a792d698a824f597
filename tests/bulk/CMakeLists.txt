satom_add_program(bulk-exercise GROUPS tests thread-tests SOURCES exercise.c LIBRARIES satom::satom)

add_library(fake-driver MODULE EXCLUDE_FROM_ALL fake_driver.c fake_memory.c fake_streams.c)
target_link_libraries(fake-driver PRIVATE satom::headers)
set_target_properties(fake-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fake-driver)
add_dependencies(tests fake-driver)
