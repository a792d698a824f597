add_subdirectory(atomic)
add_subdirectory(lower)
add_subdirectory(bulk)
