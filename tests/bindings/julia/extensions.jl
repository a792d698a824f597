# The extensions, on the stand-in packages. test_ptx.py has what they do in kernels.

using Adapt: Adapt
using Atomix: Atomix, IndexableRef
using InteractiveUtils: code_llvm
using Satom: Satom, @atomic, @atomicreplace, @atomicswap, Scoped
using Test

@testset "Atomix's calls on a Scoped array are satom's" begin
    a = Scoped{:block}(zeros(Float16, 2, 2))
    ref = IndexableRef(a, (1, 2))
    Atomix.set!(ref, 1, Atomix.release)
    @test Atomix.modify!(ref, +, 2, Atomix.Internal.monotonic) === (Float16(1) => Float16(3))
    @test Atomix.modify!(ref, Atomix.right, 4, Atomix.seq_cst) === (Float16(3) => Float16(4))
    @test Atomix.replace!(ref, 4, 5, Atomix.acq_rel, Atomix.acq_rel) === (old = Float16(4), success = true)
    @test Atomix.get(IndexableRef(view(a, 1, :), (2,)), Atomix.acquire) === Float16(5)
    @test parent(a) == [0 5; 0 0]
    @test isempty(Atomix.CALLS)
end

struct Doubled end
Adapt.adapt_storage(::Doubled, a::Array) = 2a

@testset "adapting keeps the scope" begin
    adapted = Adapt.adapt(Doubled(), Scoped{:system}([1]))
    @test adapted isa Scoped{:system} && adapted == [2]
end

@testset "another GPU's array goes to Atomix" begin
    a = OtherDeviceArray([1, 2, 3])
    @test (@atomic :acquire :block view(a, 2:3)[2] += 1) == 4
    @test (@atomicswap :monotonic a[1] = 7) == 1
    @test (@atomicreplace :acquire_release a[1] 7 => 8).success
    @atomic :release a[2] = 9
    @test Atomix.get(IndexableRef(Scoped{:block}(a), (2,)), Atomix.seq_cst) == 9
    @test Atomix.CALLS == [
        (Atomix.modify!, (3,), +, Atomix.acquire),
        (Atomix.modify!, (1,), Atomix.right, Atomix.Internal.monotonic),
        (Atomix.replace!, (1,), Atomix.acq_rel, Atomix.acquire),
        (Atomix.set!, (2,), Atomix.release),
        (Atomix.get, (2,), Atomix.seq_cst),
    ]
    @test_throws "no :system scope" @atomic :monotonic :system a[1] += 1
    @test !occursin("nvvm", sprint(code_llvm, a -> (@atomic a[1] += 1), (typeof(a),)))
end
