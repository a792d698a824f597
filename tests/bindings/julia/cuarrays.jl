# The bulk calls on the stand-in's CuArray. The mock driver runs no kernel, so there are no results
# to check. It prints each launch, and libsatom refuses a pointer that is not the GPU's.

using CUDA: CUDA, CuArray
using Satom: Satom, HashMap, HyperLogLog
using Test

function part(f, name)
    Libc.flush_cstdio()
    println("part $name")
    f()
    Libc.flush_cstdio()
end

function calls()
    index, values = CuArray([1, 3, 3, 2]), CuArray(Float32[1, 2, 3, 4])
    part("histogram") do
        @test Satom.histogram(values, 4, (0, 4)) isa CuArray{Int,1}
    end
    part("scatter") do
        out = CuArray(zeros(Float32, 3))
        @test Satom.scatter!(+, out, view(index, 1:2:3), 1:2) === out
        @test last(Satom.scatter!(findmax, out, index, values)) isa CuArray{Int,1}
        @test_throws "`index` is in Array storage" Satom.scatter!(+, out, [1], 1)
        @test_throws "`index` is in CuArray storage" Satom.scatter!(+, [0], index, 1)
    end
    part("map") do
        map = HashMap{Int,Float32}(CuArray)
        fetch(Threads.@spawn insert!(map, index, values))
        @test haskey(map, index) isa CuArray{Bool,1}
        @test Satom.entries(map) isa Tuple{CuArray{Int,1},CuArray{Float32,1}}
    end
    part("hyperloglog") do
        sketch = append!(append!(HyperLogLog(CuArray), values), ["a", "b"])
        @test Satom.to_bytes(HyperLogLog(Satom.to_bytes(sketch), CuArray)) == Satom.to_bytes(sketch)
        CUDA.device!(1)
        @test occursin("cuda:1", repr(HyperLogLog(CuArray)))
        @test_throws ArgumentError Satom.estimate(sketch)
    end
end

@testset "CuArray" calls()
