# Stands in for GPUCompiler's first step. ../julia.py does the rest.

using CUDA
using Core: LLVMPtr
using InteractiveUtils: InteractiveUtils
using Satom: Satom, @atomic, @atomicreplace, @atomicswap, PTX, Scoped

# GPUCompiler looks in CUDA.jl's table of methods first. Julia's own compiler cannot be told to.
let signature = Tuple{typeof(Satom.require_kernel)}
    overlay = only(Base._methods_by_ftype(signature, CUDA.method_table, -1, Base.get_world_counter()))
    @assert overlay.method.module === Base.get_extension(Satom, :SatomCUDAExt)
    @eval Satom require_kernel() = nothing
end

const Global{T} = LLVMPtr{T,1}

"Stands in for that of BFloat16s.jl, but truncates."
primitive type BFloat16 <: AbstractFloat 16 end

BFloat16(x::Real) = reinterpret(BFloat16, (reinterpret(UInt32, Float32(x)) >> 16) % UInt16)
Base.Float32(x::BFloat16) = reinterpret(Float32, UInt32(reinterpret(UInt16, x)) << 16)
Base.:+(x::BFloat16, y::BFloat16) = BFloat16(Float32(x) + Float32(y))

"Write the LLVM IR of `f`, which takes pointers and numbers, for the kernel `name`."
function emit(f, name::String, types::Type...)
    params = Base.CodegenParams(; gcstack_arg = false, safepoint_on_entry = false, debug_info_kind = Cint(0))
    native, wrapper, raw, whole_module, optimise, binary = false, false, true, true, true, false
    # Julia 1.10's `code_llvm` takes no `params`.
    ir = InteractiveUtils._dump_function(f, Tuple{types...}, native, wrapper, raw, whole_module, :att, optimise, :none, binary, params)
    write(joinpath(ENV["KERNEL_FOLDER"], "$name.ll"), ir)
end
