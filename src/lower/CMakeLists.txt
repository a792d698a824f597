add_library(satom-lower SHARED
  arithmetic.c emitter.c format_cuda.c format_json.c format_llvm.c format_module.c inline_asm.c
  instruction.c library.c library_header.c library_llvm.c library_ptx.c methods.c plan.c render.c
  request.c sequence.c text.c words.c)
add_library(satom::lower ALIAS satom-lower)
target_link_libraries(satom-lower PUBLIC satom::headers)
set_target_properties(satom-lower PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS satom-lower)
