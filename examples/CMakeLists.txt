add_subdirectory(count-bytes)
add_subdirectory(bulk)
add_subdirectory(kernel)
