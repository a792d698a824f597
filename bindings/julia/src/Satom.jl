"""
Scoped, ordered atomics on array cells, for CPU threads and NVIDIA GPUs, with a histogram, scatter,
hash map and HyperLogLog on top.

Nothing is exported, as Base and Atomix have macros of the same names:

    using Satom: @atomic, @atomicswap, @atomicreplace

- Atomics: [`@atomic`](@ref), [`@atomicswap`](@ref), [`@atomicreplace`](@ref), [`Scoped`](@ref),
  and [`PTX`](@ref) for pointers.
- Whole arrays: [`histogram`](@ref), [`scatter!`](@ref), [`HashMap`](@ref), [`HyperLogLog`](@ref).
"""
module Satom

using Base: @propagate_inbounds
using Base.Libc.Libdl: dlopen, dlsym
using Base.Meta: isexpr

include("libraries.jl")
include("names.jl")

include("atomics/bits.jl")
include("atomics/backend.jl")
include("atomics/host.jl")
include("atomics/lowering.jl")
include("atomics/ptx.jl")
include("atomics/scoped.jl")
include("atomics/cells.jl")
include("atomics/macros.jl")

include("bulk/calls.jl")
include("bulk/arrays.jl")
include("bulk/handles.jl")
include("bulk/histogram.jl")
include("bulk/scatter.jl")
include("bulk/hashmap.jl")
include("bulk/hyperloglog.jl")

end
