# The calls on whole arrays, on the CPU, against plain loops and Base's containers.

using Random: Xoshiro
using Satom: Satom, HashMap, HyperLogLog, estimate, histogram, histogram!, scatter!
using Test

const rng = Xoshiro(5)

@testset "histogram" begin
    samples = rand(rng, Int16(-50):Int16(149), 10_000)
    expected = [count(s -> 10(bin - 1) <= s < 10bin + (bin == 10), samples) for bin in 1:10]
    @test @inferred(histogram(samples, 10, (0, 100))) == expected
    @test histogram(samples, 0:10:100) == expected
    @test histogram(view(repeat(samples; inner = 2), 1:2:20_000), 10, (0.0, 100.0)) == expected
    @test histogram!(view(ones(Int, 20), 1:2:20), samples, 0:10:100) == expected .+ 1
    @test histogram([0.5, NaN, missing, 2.5, 1.5, 2.0], 2) == [1, 3]
    @test histogram([true, false, true], 2) == [1, 2]
    @test histogram([typemax(UInt64)], 2, (0, typemax(UInt64))) == [0, 1]
    @test histogram(Float32[], 3) == [0, 0, 0]
    @test_throws "0 bins" histogram(samples, 0)
    @test_throws ArgumentError histogram(samples, [3, 2, 1])
    @test_throws "the elements are String" histogram(["a"], 2)
    @test_throws "needs a range" histogram!(zeros(Int, 2), samples, 2)
    @test_throws DimensionMismatch histogram!(zeros(Int, 3), samples, 2, (0, 1))
end

@testset "scatter by $op" for op in (+, *, min, max, Satom.right)
    index = rand(rng, 1:7, 5, 40)
    out, values = rand(rng, Int32, 3, 7), rand(rng, Int32, 3, 5, 40)
    expected = copy(out)
    for i in CartesianIndices(index)
        expected[:, index[i]] .= op.(expected[:, index[i]], values[:, i])
    end
    @test scatter!(op, out, index, values) === out
    @test out == expected
end

@testset "scatter" begin
    @test @inferred(scatter!(+, zeros(3), UInt8[1, 3, 3], 1:3)) == [1, 0, 5]
    @test scatter!(+, zeros(Int, 2), [2, 2], 1) == [0, 2]
    @test scatter!(+, zeros(ComplexF32, 2), [2, 2], [1 + 2im, 3im]) == [0, 1 + 5im]
    @test scatter!(+, [0.0f0], [1, 1, 1], Float32[1e8, 1, -1e8]; reproducible = true) == [1]
    @test scatter!(findmin, fill(9, 3), [1, 1, 1, 3], [5, 2, 2, 20]) == ([2, 9, 20], [2, 0, 4])
    @test scatter!(findmax, fill(9, 1), [1, 1], [5, 2]) == ([5], [1])

    whole = zeros(Int, 4)
    @test_throws BoundsError scatter!(+, view(whole, 1:2:3), [2, 0], [7, 8])
    @test whole == [0, 0, 7, 0]
    @test_throws "index 5 at position 2 is out of range for 4 cells" scatter!(+, whole, [4, 5], 1)
    @test_throws DimensionMismatch scatter!(+, whole, [1, 2], [1])
    @test_throws "`index` is missing at 2" scatter!(+, whole, [1, missing], 1)
    @test_throws "the indices are Float64" scatter!(+, whole, [1.0], 1)
    @test_throws "and not -" scatter!(-, whole, [1], 1)
    @test_throws InexactError scatter!(+, whole, [1], [0.5])

    index, values = rand(rng, 1:4, 10^6), rand(rng, Int, 10^6)
    allocated(out, index, values) = @allocated scatter!(+, out, index, values)
    allocated(whole, view(index, 2:10^6), view(values, 2:10^6))
    @test allocated(whole, view(index, 2:10^6), view(values, 2:10^6)) < 10_000
end

@testset "HashMap" begin
    keys_, values_ = rand(rng, -300:300, 5000), rand(rng, Int32(1):Int32(9), 5000)
    map = HashMap{Int,Int32}()
    @test isempty(map)
    for op in (+, min, max)
        expected = mapreduce(Dict, mergewith!(op), keys_ .=> values_)
        @test Dict(mergewith!(op, empty!(map), keys_, values_)) == expected
    end
    insert!(empty!(map), [1, 2], [10, 20])
    insert!(map, 2:3, 30)
    twin = deepcopy(map)
    map[[1]] = [11]
    @test @inferred(map[[3 2 1]]) == [30 20 11]
    @test get(map, [4, 1], -1) == [-1, 11]
    @test isequal(get(map, [4, 1], missing), [missing, 11])
    @test haskey(delete!(map, [2, 9]), 1:3) == [true, false, true]
    @test sort(keys(map)) == [1, 3] && sort(values(map)) == [11, 30] && length(sizehint!(map, 10^4)) == 2
    @test Dict(twin) == Dict(1 => 10, 2 => 20, 3 => 30)
    twin[4] = 40
    mergewith!(+, insert!(delete!(twin, 1), 4, 0), 4, 2)
    @test (twin[4], get(twin, 1, nothing), haskey(twin, 2)) === (Int32(42), nothing, true)
    @test_throws KeyError(2) map[[1, 2]]
    @test_throws DimensionMismatch insert!(map, [1, 2], [1])
    @test_throws "the elements are String" HashMap{String,Int}()
    @test_throws OutOfMemoryError HashMap{Int,Int}(; capacity = 1 << 40)

    shared = HashMap{Int,Int}()
    Threads.@threads for _ in 1:8
        mergewith!(+, shared, 1:1000, 1)
        GC.gc(false)
    end
    @test shared[1:1000] == fill(8, 1000)

    finalize(map)
    @test_throws "finalized" length(map)
end

@testset "abstract element types are read as a literal's" begin
    @test histogram(Any[1, 2.5, missing, 0x03], Real[0, 1.5, 3]) == [1, 2]
    @test histogram([missing], 2, (0, 1)) == histogram([], 2, (0, 1)) == [0, 0]
    @test scatter!(+, [0, 0], Any[2, Int8(2)], Any[1, 2.0]) == [0, 3]
    @test scatter!(+, [7], [], []) == [7]
    saved(items) = Satom.to_bytes(append!(HyperLogLog(), items))
    @test saved(Any["a", missing, SubString("bc", 2)]) == saved(["a", "c"])
    @test saved(Any[1, 2]) == saved([1, 2]) != saved([])
    @test_throws "the elements are Any" saved(["a", 1])
end

@testset "arguments that share memory" begin
    a = collect(100_000:-1:1)
    @test scatter!(+, a, a, a) == fill(100_001, 100_000)
    a = [2; 0; 5; zeros(Int, 10^6 - 3)]
    @test histogram!(a, view(a, 1:3), 10^6, (0, 10^6))[1:7] == [3, 0, 6, 0, 0, 1, 0]
    whole = zeros(Int, 3)
    @test_throws "an element twice" scatter!(+, view(whole, [1, 1]), [1, 2], [5, 7])
    @test_throws "an element twice" histogram!(vec(view(whole, [1 2; 3 1])), [1], 4, (0, 4))
    @test parent(scatter!(+, view(whole, [3, 1]), [1, 2], [5, 7])) == [7, 0, 5]
end

@testset "positions are not given for an index with other axes" begin
    index = Base.IdentityUnitRange(2:3)
    @test scatter!(+, zeros(3), index, [5, 6]) == [0, 5, 6]
    @test_throws "offset arrays" scatter!(findmin, zeros(3), index, [5, 6])
end

@testset "keys are not rounded" begin
    @test_throws "key at 2 is not exactly a Float64" insert!(HashMap{Float64,Int}(), [2^53, 2^53 + 1], 1)
    map = insert!(HashMap{Float32,Int}(), [0.1f0, 0.5, NaN, 3], 1)
    @test length(map) == 4
    @test_throws "not exactly a Float32" haskey(map, 0.1)
    @test_throws "not exactly a Float32" map[1e300] = 1
end

@testset "finalizing a map waits for the call that is using it" begin
    map = HashMap{Int,Int}()
    finalizing = @lock map.lock begin
        task = @async finalize(map)
        yield()
        @test length(map) == 0
        task
    end
    wait(finalizing)
    @test_throws "finalized" length(map)
end

@testset "dropped maps are freed, though Julia itself allocates little" begin
    most = 0
    for _ in 1:12
        HashMap{Int,Int}(; capacity = 3_000_000)
        most = max(most, Satom.HELD_BYTES[])
    end
    @test 60_000_000 < most < 400_000_000
end

@testset "HyperLogLog as $profile" for profile in (:spark, :datasketches)
    sketch = append!(HyperLogLog(; profile), repeat(1:50_000, 2))
    @test @inferred(estimate(sketch)) ≈ 50_000 rtol = 0.03
    words = append!(HyperLogLog(; profile), [["é$i" for i in 1:20_000]; missing; "é1"])
    @test estimate(words) ≈ 20_000 rtol = 0.03
    @test estimate(merge!(copy(sketch), words)) ≈ 70_000 rtol = 0.03
    bytes = Satom.to_bytes(sketch)
    @test Satom.to_bytes(HyperLogLog(bytes; profile)) == bytes
    @test_throws Satom.SatomError HyperLogLog(bytes[1:9]; profile)
    @test_throws ArgumentError merge!(sketch, HyperLogLog(; precision = 5, profile))
    @test estimate(empty!(sketch)) == 0
    @test round(estimate(push!(sketch, 1, "a", missing, 1))) == 2
    @test_throws "precision" HyperLogLog(; precision = 99, profile)
end
