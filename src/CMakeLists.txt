add_subdirectory(lower)
add_subdirectory(legalize)
add_subdirectory(runtime)
add_subdirectory(cli)
