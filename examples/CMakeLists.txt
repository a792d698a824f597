add_subdirectory(count-bytes)
add_subdirectory(bulk)
