/* clang includes this header of cuRAND in all CUDA code, but the pinned CUDA has no cuRAND. */
