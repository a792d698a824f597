# libsatom: the runtime, and the bulk calls in the folders beside it.

add_library(satom SHARED
  arguments.c capture.c context.c device.c driver.c gpu_memory.c gpu_pointers.c gpu_turns.c
  launch.c lock.c memory.c status.c stream.c)
target_include_directories(satom PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(satom PRIVATE _POSIX_C_SOURCE=200809L)
# Bin edges must round as NumPy's do, on processors with a fused multiply-add too.
target_compile_options(satom PRIVATE -ffp-contract=off)
set(system_libraries -lpthread -ldl -lm)
target_link_libraries(satom PRIVATE ${system_libraries})
include(Threads.cmake)
# Unloading the library must not take its code from under its threads.
target_link_options(satom PRIVATE LINKER:-z,nodelete)

satom_package_library(satom AS satom NEEDS ${system_libraries}
  DESCRIPTION "Histograms, scatters, sketches, hash maps and kernels for GPU and CPU")

# The same objects with their hidden symbols in reach, for the self-test.
add_library(satom-internals STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:satom>)
add_dependencies(satom-internals satom)
target_include_directories(satom-internals INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(satom-internals INTERFACE _POSIX_C_SOURCE=200809L)
target_link_libraries(satom-internals INTERFACE satom::headers ${system_libraries})

include(Kernels.cmake)
include(../kernel/Sources.cmake)

# A folder's kernels.cu becomes satom_<name>_image, and any other.cu satom_<name>_<other>_image.
function(satom_add_bulk_calls name)
  foreach(file ${ARGN})
    set(path ${PROJECT_SOURCE_DIR}/src/${name}/${file})
    if(file MATCHES "^(.*)\\.cu$")
      string(REPLACE _kernels "" image ${name}_${CMAKE_MATCH_1})
      # The kernels gather colliding updates themselves, before any atomic.
      satom_embed_kernels(satom ${image} ${path} -DSATOM_NO_WARP_COMBINING)
    else()
      target_sources(satom PRIVATE ${path})
    endif()
  endforeach()
endfunction()

satom_add_bulk_calls(histogram api.c bins.c cpu.c gpu.c guess.c kernels.cu)
satom_add_bulk_calls(scatter api.c cpu.c gpu.c loops.c kernels.cu)
satom_add_bulk_calls(hll api.c cpu.c datasketches.c estimate.c gpu.c spark.c kernels.cu)
satom_add_bulk_calls(map api.c cpu.c cpu_loops.c gpu.c growth.c table.c
  binning.cu fold.cu kernels.cu lookup.cu slices.cu)
