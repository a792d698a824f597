"""
Atomics on a `Core.LLVMPtr` in a kernel for an NVIDIA GPU: [`load`](@ref), [`store!`](@ref),
[`modify!`](@ref), [`cas!`](@ref) and [`fence`](@ref).

Orders and scopes are `Val`s, and are `:sequentially_consistent` and `:device` unless given. The
pointer's address space is generic (0), global (1) or shared (3). A request that the target cannot
serve fails in ptxas, which prints the cause. A call outside a kernel of CUDA.jl's throws.
"""
module PTX

using Core: LLVMPtr
using ..Satom: Satom, NVPTX

const SEQ_CST = Val(:sequentially_consistent)
const DEVICE = Val(:device)

"""
    load(p, [order, [scope]]) -> value
"""
@inline load(p::LLVMPtr{T}, order::Val = SEQ_CST, scope::Val = DEVICE) where {T} =
    Satom.load(NVPTX(), p, T, order, scope)

"""
    store!(p, x, [order, [scope]])
"""
@inline store!(p::LLVMPtr{T}, x, order::Val = SEQ_CST, scope::Val = DEVICE) where {T} =
    Satom.store!(NVPTX(), p, T, x, order, scope)

"""
    modify!(p, op, x, [order, [scope]]) -> old => new

Replace the cell by `op(old, x)`, with the GPU's instruction if it has one, and otherwise in a
compare-and-swap loop. [`Satom.right`](@ref) makes it a swap.
"""
@inline modify!(p::LLVMPtr{T}, op::F, x, order::Val = SEQ_CST, scope::Val = DEVICE) where {T,F} =
    Satom.modify!(NVPTX(), p, T, op, x, order, scope)

"""
    cas!(p, expected, desired, [order, [failure_order], [scope]]) -> (; old, success)

Store `desired` if the cell is `=== expected`. `failure_order` is `order` less its release, unless
given.
"""
@inline cas!(p::LLVMPtr{T}, expected, desired, order::Val, failure::Val, scope::Val) where {T} =
    Satom.cas!(NVPTX(), p, T, expected, desired, order, failure, scope)

@inline function cas!(
    p::LLVMPtr, expected, desired, order::Val = SEQ_CST, ::Val{last} = DEVICE,
) where {last}
    haskey(Satom.SCOPES, last) || return cas!(p, expected, desired, order, Val(last), DEVICE)
    return cas!(p, expected, desired, order, Satom.read_part(order), Val(last))
end

"""
    fence([order, [scope]])
"""
@inline fence(order::Val = SEQ_CST, scope::Val = DEVICE) =
    Satom.access(NVPTX(), Val(:fence), nothing, (), order, nothing, scope)

end
