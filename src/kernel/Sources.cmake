# Adds kernels defined at run time to libsatom.

set(sources atomics.c bitcode.c bitstream.c build.c cache.c check.c cuda.c cuda_compile.c nvrtc.c
  opencl.c opencl_compile.c opencl_runtime.c set.c signals.c source.c text.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

set(public ${PROJECT_SOURCE_DIR}/include)
set(built_in ${CMAKE_CURRENT_LIST_DIR}/built_in)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_headers.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${public}/*.h ${built_in}/*.h)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DPUBLIC=${public} -DBUILT_IN=${built_in} -DOUTPUT=${embedded}
    -P ${CMAKE_CURRENT_LIST_DIR}/Headers.cmake
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/Headers.cmake VERBATIM
  COMMENT "Embedding the headers that kernels can include")

target_sources(satom PRIVATE ${sources} ${embedded})
# A signal handler and a thread's destructor may outlive a dlclose.
target_link_options(satom PRIVATE LINKER:-z,nodelete)
