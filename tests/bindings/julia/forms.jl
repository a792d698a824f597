# A kernel for each thing that test_ptx.py reads in the PTX.

using Atomix: Atomix

vector(p) = CuDeviceArray(p, (64,))

emit((p, i) -> (@inbounds @atomic vector(p)[i] += 1.0f0; nothing), "float_add", Global{Float32}, Int)
emit((p, x) -> (@inbounds @atomic :monotonic vector(p)[1] -= x; nothing), "float_sub", Global{Float32}, Float32)
emit(p -> (@inbounds @atomic :monotonic vector(p)[1] += 1; nothing), "half_add", Global{Float16})
emit(p -> (@inbounds @atomic :monotonic vector(p)[1] += 1; nothing), "bfloat_add", Global{BFloat16})
emit(p -> (@inbounds @atomic :monotonic vector(p)[1] += im; nothing), "complex_add", Global{ComplexF32})
emit(p -> (@inbounds @atomic vector(p)[1] = @atomic vector(p)[2]; nothing), "load_and_store", Global{Int32})

emit("wrapped", Global{Int32}, Int) do p, i
    matrix = Scoped{:system}(CuDeviceArray(p, (8, 8)))
    @inbounds @atomic :monotonic view(matrix, 2:3, :)[end, i] |= 1
    return nothing
end

emit("through_atomix") do
    shared = Scoped{:block}(CuStaticSharedArray(Int32, 8))
    Atomix.modify!(Atomix.IndexableRef(shared, (2,)), max, 1, Atomix.acquire)
    return nothing
end

emit("pointers", Global{UInt32}) do p
    PTX.modify!(p, xor, 1, Val(:acquire), Val(:block))
    PTX.cas!(p, 1, 2, Val(:acquire), Val(:system))
    PTX.fence()
end

# test_ptx.py defines `publish!` from the manual.
emit((sums, ready) -> @inline(publish!(vector(sums), vector(ready))), "manual", Global{Float32}, Global{Int32})

emit(p -> (@inbounds @atomicswap vector(p)[1] = 1; nothing), "wide_swap", Global{UInt128})
emit(p -> (@inbounds @atomic :release vector(p)[1]; nothing), "releasing_load", Global{Int32})
emit(p -> (PTX.load(p); nothing), "local_memory", LLVMPtr{Int32,5})
