add_library(fake-driver MODULE EXCLUDE_FROM_ALL driver.c memory.c streams.c)
target_include_directories(fake-driver PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fake-driver PRIVATE satom::headers)
set_target_properties(fake-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fake-driver)
add_dependencies(tests fake-driver)
