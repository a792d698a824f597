# Compiles a .cu file to a fat binary, which libsatom holds as `gpu_image satom_<name>_image`.

set(SATOM_GENCODE)
foreach(entry ${CMAKE_CUDA_ARCHITECTURES})
  if(entry MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
    set(prefix -gencode=arch=compute_${CMAKE_MATCH_1},code)
    if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
      list(APPEND SATOM_GENCODE ${prefix}=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL "-real")
      list(APPEND SATOM_GENCODE ${prefix}=compute_${CMAKE_MATCH_1})
    endif()
  else()
    list(APPEND SATOM_GENCODE -arch=${entry})
  endif()
endforeach()

function(satom_embed_kernels name source)
  set(symbol satom_${name}_image)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}_image.c)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  set(has_kernels 0)
  if(SATOM_HAS_CUDA)
    set(has_kernels 1)
    string(REGEX MATCH "^[0-9]+" toolkit_major ${CMAKE_CUDA_COMPILER_VERSION})
    separate_arguments(flags NATIVE_COMMAND "${CMAKE_CUDA_FLAGS}")
    if(CMAKE_CUDA_HOST_COMPILER)
      list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
    endif()
    # The kernels gather colliding updates themselves, before any atomic.
    list(APPEND flags -DSATOM_NO_WARP_COMBINING)
    add_custom_command(OUTPUT ${fatbin}
      COMMAND ${CMAKE_CUDA_COMPILER} ${flags} ${SATOM_GENCODE} -std=c++17 --fatbin
        -Xfatbin=-compress-all -I${PROJECT_SOURCE_DIR}/include
        -MD -MF ${fatbin}.d -o ${fatbin} ${source}
      DEPENDS ${source} DEPFILE ${fatbin}.d VERBATIM
      COMMENT "Building the ${name} kernels")
    # The assembler finds the file through its include path, so no path is written into source.
    set_source_files_properties(${image} PROPERTIES
      OBJECT_DEPENDS ${fatbin} INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/image.c.in ${image} @ONLY)
  target_sources(satom PRIVATE ${image})
endfunction()
