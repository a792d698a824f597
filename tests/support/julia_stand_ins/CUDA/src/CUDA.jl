"A stand-in for as much of CUDA.jl 5's interface as Satom and its kernels use."
module CUDA

using Core: LLVMPtr

export CuArray, CuDeviceArray, CuStaticSharedArray, blockDim, blockIdx, gridDim, sync_threads, threadIdx

# In kernels

Base.Experimental.@MethodTable(method_table)

function llvm_type(T::Type)
    isprimitivetype(T) || return "[$(fieldcount(T)) x $(llvm_type(fieldtype(T, 1)))]"
    return get(Dict(Float16 => "half", Float32 => "float", Float64 => "double"), T, "i$(8sizeof(T))")
end

function entry(ir::String, result::Type, types::Type, arguments...)
    return Expr(:block, Expr(:meta, :inline), :(Base.llvmcall(($ir, "entry"), $result, $types, $(arguments...))))
end

struct CuDeviceArray{T,N,A} <: DenseArray{T,N}
    ptr::LLVMPtr{T,A}
    dims::Dims{N}
end

Base.size(a::CuDeviceArray) = a.dims
Base.IndexStyle(::Type{<:CuDeviceArray}) = IndexLinear()

@generated function Base.pointer(a::CuDeviceArray{T,N,A}, i::Integer) where {T,N,A}
    byte = "i8 addrspace($A)*"
    ir = """define $byte @entry($byte %p, i64 %offset) alwaysinline {
                %q = getelementptr inbounds i8, $byte %p, i64 %offset
                ret $byte %q
            }"""
    return entry(ir, LLVMPtr{T,A}, Tuple{LLVMPtr{T,A},Int}, :(a.ptr), :((Int(i) - 1) * sizeof(T)))
end

@generated function Base.getindex(a::CuDeviceArray{T,N,A}, i::Int) where {T,N,A}
    byte, cell = "i8 addrspace($A)*", llvm_type(T)
    ir = """define $cell @entry($byte %p) alwaysinline {
                %q = bitcast $byte %p to $cell addrspace($A)*
                %x = load $cell, $cell addrspace($A)* %q, align $(sizeof(T))
                ret $cell %x
            }"""
    return entry(ir, T, Tuple{LLVMPtr{T,A}}, :(pointer(a, i)))
end

@generated function Base.setindex!(a::CuDeviceArray{T,N,A}, x, i::Int) where {T,N,A}
    byte, cell = "i8 addrspace($A)*", llvm_type(T)
    ir = """define void @entry($byte %p, $cell %x) alwaysinline {
                %q = bitcast $byte %p to $cell addrspace($A)*
                store $cell %x, $cell addrspace($A)* %q, align $(sizeof(T))
                ret void
            }"""
    return entry(ir, Nothing, Tuple{LLVMPtr{T,A},T}, :(pointer(a, i)), :(convert(T, x)))
end

@generated function shared_memory(::Type{T}, ::Val{length}) where {T,length}
    bytes = "[$(length * sizeof(T)) x i8]"
    ir = """@shared = internal addrspace(3) global $bytes zeroinitializer, align 16
            define i8 addrspace(3)* @entry() alwaysinline {
                ret i8 addrspace(3)* getelementptr ($bytes, $bytes addrspace(3)* @shared, i64 0, i64 0)
            }"""
    return entry(ir, LLVMPtr{T,3}, Tuple{})
end

@inline CuStaticSharedArray(::Type{T}, length::Int) where {T} =
    CuDeviceArray(shared_memory(T, Val(length)), (length,))

for (name, register, first) in ((:threadIdx, "tid", 1), (:blockIdx, "ctaid", 1), (:blockDim, "ntid", 0), (:gridDim, "nctaid", 0))
    intrinsic = "llvm.nvvm.read.ptx.sreg.$register.x"
    @eval @inline $name() = (; x = ccall($intrinsic, llvmcall, Int32, ()) + $(Int32(first)))
end

@inline sync_threads() = ccall("llvm.nvvm.barrier0", llvmcall, Cvoid, ())

# On the host. The elements can be indexed only because the mock driver's memory is the host's.

primitive type CuPtr{T} 64 end

struct CuDevice
    ordinal::Int
end

struct CuStream
    handle::Ptr{Cvoid}
end

function driver(name::Symbol, a, b)
    f = Libc.Libdl.dlsym(Libc.Libdl.dlopen("libcuda.so.1"), name)
    status = ccall(f, Cint, (Ptr{Cvoid}, UInt), a, b)
    status == 0 || error("$name gave $status")
end

function made(name::Symbol, argument)
    result, context = Ref(C_NULL), Ref(C_NULL)
    driver(:cuDevicePrimaryCtxRetain, context, deviceid(device()))
    driver(:cuCtxPushCurrent_v2, context[], 0)
    driver(name, result, argument)
    driver(:cuCtxPopCurrent_v2, context, 0)
    return result[]
end

device() = get(task_local_storage(), :device, CuDevice(0))
device!(ordinal::Integer) = task_local_storage(:device, CuDevice(ordinal))
deviceid(device::CuDevice) = device.ordinal

const NON_BLOCKING = 1
stream() = get!(() -> CuStream(made(:cuStreamCreate, NON_BLOCKING)), task_local_storage(), device())

abstract type AbstractGPUArray{T,N} <: DenseArray{T,N} end

mutable struct CuArray{T,N} <: AbstractGPUArray{T,N}
    address::Ptr{T}
    dims::Dims{N}
end

function CuArray{T}(::UndefInitializer, dims::Dims{N}) where {T,N}
    prod(dims) == 0 && return CuArray{T,N}(C_NULL, dims)
    array = CuArray{T,N}(made(:cuMemAlloc_v2, prod(dims) * sizeof(T)), dims)
    return finalizer(a -> driver(:cuMemFree_v2, a.address, 0), array)
end

CuArray{T}(::UndefInitializer, length::Integer) where {T} = CuArray{T}(undef, (Int(length),))
CuArray(a::AbstractArray{T}) where {T} = copyto!(CuArray{T}(undef, size(a)), a)

Base.size(a::CuArray) = a.dims
Base.IndexStyle(::Type{<:CuArray}) = IndexLinear()
Base.getindex(a::CuArray, i::Int) = GC.@preserve a unsafe_load(a.address, i)
Base.setindex!(a::CuArray, x, i::Int) = GC.@preserve a unsafe_store!(a.address, x, i)
Base.pointer(a::CuArray{T}, i::Integer = 1) where {T} = reinterpret(CuPtr{T}, a.address + (i - 1) * sizeof(T))
Base.dataids(a::CuArray) = (UInt(a.address),)

end
