add_subdirectory(count-bytes)
add_subdirectory(bulk)
add_subdirectory(kernel)
add_subdirectory(mpi)
