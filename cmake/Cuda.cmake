# Finds nvcc, and sets SATOM_HAS_CUDA.

option(SATOM_CUDA "Build the GPU code where nvcc is found" ON)

set(SATOM_HAS_CUDA OFF)
if(SATOM_CUDA AND NOT SATOM_SANITIZE)
  # A failed search would be cached, and the user may since have put nvcc on the path.
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # The driver compiles this PTX for whichever GPU runs it.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90)
    endif()
    set(CMAKE_CUDA_STANDARD 17)
    enable_language(CXX CUDA)
    set(SATOM_HAS_CUDA ON)
  endif()
endif()

if(NOT SATOM_HAS_CUDA AND NOT SATOM_SANITIZE)
  message(NOTICE "satom: nvcc was not found or SATOM_CUDA is off, so this build serves the CPU "
    "alone. Left out: the GPU kernels, and the GPU side of the examples, tests and benchmarks.")
endif()
