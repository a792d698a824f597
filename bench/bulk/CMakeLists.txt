add_dependencies(benchmarks satom)

if(SATOM_HAS_CUDA)
  add_library(bulk-peers MODULE EXCLUDE_FROM_ALL peers.cu)
  add_dependencies(benchmarks bulk-peers)
endif()
