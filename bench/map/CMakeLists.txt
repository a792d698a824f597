find_package(absl QUIET)
find_path(SATOM_KHASH_DIR htslib/khash.h)
if(absl_FOUND AND SATOM_KHASH_DIR AND NOT SATOM_SANITIZE)
  enable_language(CXX)
  satom_add_program(bench-map-cpu GROUPS benchmarks SOURCES cpu.cpp
    LIBRARIES satom::satom absl::flat_hash_map)
  target_include_directories(bench-map-cpu SYSTEM PRIVATE ${SATOM_KHASH_DIR})
  target_compile_features(bench-map-cpu PRIVATE cxx_std_17)
endif()

if(SATOM_HAS_CUDA)
  satom_add_program(bench-map-gpu GROUPS benchmarks SOURCES gpu.cu LIBRARIES satom::satom)
  target_compile_options(bench-map-gpu PRIVATE --extended-lambda)
endif()
