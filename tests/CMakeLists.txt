add_subdirectory(atomic)
add_subdirectory(lower)
add_subdirectory(model)
add_subdirectory(bulk)
