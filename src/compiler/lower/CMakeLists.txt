add_library(satom-lower SHARED
  arithmetic.c caller.c emitter.c format_cuda.c format_json.c format_llvm.c format_module.c
  inline_asm.c instruction.c library.c library_dispatch.c library_header.c library_llvm.c
  library_ptx.c library_spirv.c methods.c plan.c render.c request.c sequence.c text.c words.c)
satom_package_library(satom-lower AS lower DESCRIPTION "Lowers atomics to PTX, CUDA and LLVM IR")
