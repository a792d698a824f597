# The macros on the CPU, against Base's operators on one thread.

using InteractiveUtils: code_llvm, code_native
using LinearAlgebra: transpose
using Satom: Satom, @atomic, @atomicreplace, @atomicswap, Scoped
using Test

@enum Colour::UInt8 red green

struct Padded
    small::Int8
    large::Int32
end

mutable struct Counter
    Base.@atomic count::Int
end

text(show, f, types...) = sprint(io -> show(io, f, types; debuginfo = :none))

@testset "forms and results" begin
    a = [1, 2, 3]
    @test @atomic(a[1]) === 1
    @test (@atomic a[1] = 5.0) === nothing
    @test (@atomic a[1] += 1) === 6
    @test (@atomic a[1] + 1) === (6 => 7)
    @test (@atomic max(a[1], 9)) === (7 => 9)
    @test (@atomic a[1] min 4) === (9 => 4)
    @test (@atomic :monotonic a[1] max 5) === (4 => 5)
    @test (@atomic :monotonic :block a[1] max 6) === (5 => 6)
    @test (@atomic :release :system a[1] <<= 1) === 12
    @test (@atomic :acquire :thread a[1]) === 12
    @test (@atomic ((old, x) -> old + length(x))(a[1], "ab")) === (12 => 14)
    @test (@atomicswap a[2] = 7) === 2
    @test (@atomicswap :acquire_release :cluster a[2] = 8) === 7
    @test (@atomicreplace a[3] 3 => 4) === (old = 3, success = true)
    @test (@atomicreplace :release a[3] 3 => 5) === (old = 4, success = false)
    @test (@atomicreplace :acquire_release :block a[3] 4 => 5).success
    @test (@atomicreplace :monotonic :acquire a[3] 5 => 6).success
    change = 6 => 7
    @test (@atomicreplace :release :monotonic :system a[3] change).success
    @test a == [14, 8, 7]
end

@testset "each part is evaluated once" begin
    a, seen = [1], Symbol[]
    note(name, x) = (push!(seen, name); x)
    @atomic note(:order, :monotonic) note(:scope, :block) note(:array, a)[note(:index, end)] += note(:x, 1)
    @test seen == [:order, :scope, :array, :index, :x]
end

@testset "fields go to Base" begin
    c = Counter(1)
    @test (@atomic c.count += 1) === 2
    @test (@atomic :monotonic c.count max 5) === (2 => 5)
    @test (@atomicswap c.count = 6) === 5
    @test (@atomicreplace :acquire :monotonic c.count 6 => 7).success
    @test_throws "only an array's element takes a scope" @macroexpand @atomic :monotonic :block c.count
    @test_throws "only an array's element takes a scope" @macroexpand @atomicreplace :monotonic :block c.count 1 => 2
end

function check_operator(op, values)
    for old in values, x in values
        cells = fill(old, 3)
        (@atomic op(cells[2], x)) === (old => op(old, x)) && cells[2] === op(old, x) || return false
        cells[1] === cells[3] === old || return false
    end
    return true
end

@testset "$T" for T in (Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Int128, UInt128)
    @testset "$op" for op in (+, -, *, &, |, xor, nand, min, max)
        @test check_operator(op, (typemin(T), T(5), typemax(T)))
    end
end

@testset "$T" for T in (Float16, Float32, Float64)
    @test all(op -> check_operator(op, T.((-1.5, 3, 7))), (+, -, *, /))
    @test all(op -> check_operator(op, T.((0.0, -0.0, -Inf, 2))), (min, max))
    cell = T[NaN]
    @test isnan(last(@atomic max(cell[1], 1)))
    @test check_operator(+, (Complex{T}(1, 2), Complex{T}(-3, 0.5)))
    @test check_operator(*, (Complex{T}(1, 2), Complex{T}(-3, 0.5)))
end

@testset "cells of $(typeof(x))" for (x, y) in (
    (false, true), (red, green), ('a', 'β'), (C_NULL, C_NULL + 8), (0.0, -0.0), (NaN32, 1.0f0),
    (1.0 + 2im, 1.0 - 2im), ((1.0f0, 2.0f0, 3.0f0, 4.0f0), (1.0f0, 2.0f0, 3.0f0, 5.0f0)),
    (Padded(1, -2), Padded(-1, 2)), (UInt128(1) << 100, UInt128(1)),
)
    cells = [x]
    @test (@atomicreplace cells[1] y => y) === (old = x, success = false)
    @test (@atomicreplace cells[1] x => y) === (old = x, success = true)
    @test (@atomicswap cells[1] = x) === y
    @test @atomic(cells[1]) === x
    @atomic cells[1] = y
    @test cells[1] === y
end

@testset "tuples and padding" begin
    quads = [(1.0f0, 2.0f0, 3.0f0, 4.0f0)]
    @test (@atomic quads[1] .+= quads[1]) === (2.0f0, 4.0f0, 6.0f0, 8.0f0)
    cells = [Padded(1, 2)]
    GC.@preserve cells unsafe_store!(Ptr{UInt8}(pointer(cells)), 0xff, 2)
    @test (@atomicreplace cells[1] Padded(1, 2) => Padded(3, 4)).success
    @test cells[1] === Padded(3, 4)
end

@testset "an index names the element that it does in Base" begin
    whole = zeros(Int32, 4, 5, 6)
    wrappers = (
        identity, a -> view(a, 2:3, :, 6:-2:1), a -> view(a, [4, 1], 2, :), a -> view(a, 3:50),
        a -> view(a, CartesianIndex.([1, 2], 3), :), a -> reshape(view(a, 1:3, :, 1:2), 5, 6),
        a -> PermutedDimsArray(a, (2, 3, 1)), a -> transpose(reshape(a, 20, 6)),
        a -> reinterpret(UInt32, a), a -> view(Scoped{:block}(a), :, 2, :), a -> view(a, 1, 2, 3),
    )
    for wrapper in wrappers
        a = wrapper(whole)
        a .= LinearIndices(a)
        @test all(@atomic(a[I]) === @atomic(a[Tuple(I)...]) === a[I] for I in CartesianIndices(a))
        @test all(@atomic(a[i % UInt8]) === a[i] for i in 1:length(a))
        @test (@atomic a[end] += 1) == a[end] == length(a) + 1
        @test_throws BoundsError @atomic a[end + 1] += 1
        @test_throws BoundsError @atomic a[0]
    end
    @test @atomic(whole[begin + 1, CartesianIndex(2), end, 1]) === whole[2, 2, 6]
    @test_throws BoundsError @atomic whole[5, 1, 1]
    @test_throws "one element" @atomic whole[1:2] += 1
end

@testset "misuse names its cause" begin
    a, order = [1], :release
    @test_throws ConcurrencyViolationError @atomic :release a[1]
    @test_throws ":acquire cannot be a store's order" @atomic :acquire a[1] = 2
    @test_throws ":block cannot be an order" @atomic :block a[1] += 1
    @test_throws ":grid cannot be a scope" @atomic :monotonic :grid a[1] += 1
    @test_throws "cannot be a failure's order" @atomicreplace :release :release a[1] 1 => 2
    @test_throws "`order` must be" @atomic order a[1]
    @test_throws ":grid cannot be a scope" Scoped{:grid}(a)
    @test_throws InexactError @atomic a[1] += 0.5
    @test a == [1]
    @test_throws "1, 2, 4, 8 or 16 bytes" @atomic Any[1][1] += 1
    @test_throws "1, 2, 4, 8 or 16 bytes" @atomic ["a"][1] = "b"
    @test_throws "1, 2, 4, 8 or 16 bytes" @atomic [(1, 2, 3)][1]
    @test_throws "aligned to its size" @atomic reinterpret(ComplexF64, view(zeros(4), 2:3))[1] += 1
    @test_throws "the form is" @macroexpand @atomicswap a[1]
    @test_throws "the form is" @macroexpand @atomic a[1] .= 2
    @test_throws "use Array{Bool}" @atomic view(trues(3), 2:3)[1] = false
    @test_throws "an array's element, and not a Dict" @atomic Dict(1 => 2)[1] += 1
end

@testset "orders reach LLVM" begin
    a = Vector{Int}
    @test occursin(r"atomicrmw add .* seq_cst", text(code_llvm, a -> (@atomic a[1] += 1), a))
    @test occursin(r"atomicrmw xchg .* acq_rel", text(code_llvm, a -> (@atomicswap :acquire_release a[1] = 1), a))
    @test occursin(r"load atomic .* acquire", text(code_llvm, a -> (@atomic :acquire a[1]), a))
    @test occursin(r"store atomic .* release", text(code_llvm, a -> (@atomic :release a[1] = 1), a))
    @test occursin(r"cmpxchg .* release monotonic", text(code_llvm, a -> (@atomicreplace :release a[1] 1 => 2), a))
    @test occursin(r"cmpxchg .* seq_cst", text(code_llvm, a -> (@atomic a[1] *= 3), a))
end

function every_form(a, i, x, order, scope)
    @atomic order scope a[i] += x
    @atomic a[i] *= x
    @atomic order a[i] = @atomic a[end]
    @atomicswap a[i] = x
    return (@atomicreplace order a[i] x => x).old
end

@testset "no allocation, and one instruction" begin
    allocated(a) = @allocated every_form(a, 1, one(eltype(a)), :release, :block)
    for a in ([1], [1.0im], view(ones(Float16, 3, 3), 2:3, :))
        @inferred every_form(a, 1, one(eltype(a)), :monotonic, :block)
        allocated(a)
        @test allocated(a) == 0
    end
    add!(a, i) = (@inbounds @atomic a[i] += 1; nothing)
    code = text(code_native, add!, Vector{Int}, Int)
    @test !occursin(r"^\s+(j\w+|call\w*)\s"m, code)
    Sys.ARCH === :x86_64 && @test length(collect(eachmatch(r"lock\s+(inc|add)", code))) == 1
end

@testset "threads lose no update of $T" for T in (UInt8, Int64, Float32, ComplexF64, Int128)
    cells = zeros(T, 2)
    @test Threads.nthreads() > 1
    Threads.@threads for i in 1:200_002
        @atomic cells[1 + i % 2] += 1
    end
    @test all(==(T <: Integer ? 100_001 % T : 100_001), cells)
end
