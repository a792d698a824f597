module SatomCUDAExt

using CUDA: CUDA, CuArray, CuDeviceArray
using Satom: Satom

# In kernels

Satom.backend(::CuDeviceArray, ::Type{<:Core.LLVMPtr}) = Satom.NVPTX()

# CUDA.jl 6 keeps the table in CUDACore. Its `@device_override` would promise the host's result.
const KERNEL_METHODS = parentmodule(CuDeviceArray).method_table

Base.Experimental.@overlay KERNEL_METHODS Satom.require_kernel() = nothing

# On the host

Satom.storage(::CuArray) = CuArray
Satom.is_contiguous(::CuArray) = true

# Taking the pointer makes CUDA.jl order the array's earlier uses before this task's stream.
Satom.address(A::CuArray) = reinterpret(Ptr{Cvoid}, pointer(A))

function Satom.queue(::Type{CuArray})
    return "cuda:$(CUDA.deviceid(CUDA.device()))", Ptr{Cvoid}(CUDA.stream().handle)
end

end
