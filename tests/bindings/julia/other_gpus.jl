# Arrays of other GPUs, before Atomix is loaded.

using CUDA: CUDA
using Satom: @atomic, PTX
using Test

"As Metal's and AMD's arrays are in a kernel."
struct OtherDeviceArray{T} <: DenseVector{T}
    elements::Vector{T}
end

Base.size(a::OtherDeviceArray) = size(a.elements)
Base.getindex(a::OtherDeviceArray, i::Int) = a.elements[i]
Base.setindex!(a::OtherDeviceArray, x, i::Int) = a.elements[i] = x
Base.pointer(a::OtherDeviceArray{T}, i::Integer) where {T} = reinterpret(Core.LLVMPtr{T,1}, pointer(a.elements, i))

"As AMD's arrays are on the host."
struct OtherHostArray <: CUDA.AbstractGPUArray{Int,1} end

Base.size(::OtherHostArray) = (1,)
Base.pointer(::OtherHostArray, ::Integer) = Ptr{Int}(8)

@testset "they get a clear error" begin
    @test_throws "no atomics for a OtherDeviceArray" @atomic OtherDeviceArray([1])[1] += 1
    @test_throws "no atomics for a OtherHostArray" @atomic OtherHostArray()[1] += 1
    @test_throws "no atomics for a CuArray" @atomic CUDA.CuArray{Int,1}(C_NULL, (1,))[1] += 1
end

@testset "code for a kernel throws on the CPU" begin
    p = reinterpret(Core.LLVMPtr{Int32,1}, C_NULL)
    for call in (
        () -> PTX.load(p), () -> PTX.store!(p, 1), () -> PTX.modify!(p, +, 1), () -> PTX.modify!(p, ÷, 2),
        () -> PTX.cas!(p, 1, 2), PTX.fence, () -> @atomic(CUDA.CuDeviceArray(p, (1,))[1] += 1),
    )
        @test_throws "only in a kernel" call()
    end
end
