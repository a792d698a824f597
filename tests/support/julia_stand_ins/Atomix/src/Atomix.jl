"""
A stand-in for the interface of Atomix 1.1, less its macros. They call these four functions on an
`IndexableRef`. Here a call that reaches Atomix's own method is noted in `CALLS`, and is not atomic.
"""
module Atomix

module Internal
abstract type Ordering end
struct LLVMOrdering{name} <: Ordering end
const monotonic = LLVMOrdering{:monotonic}()
end

const Ordering = Internal.Ordering
const acquire = Internal.LLVMOrdering{:acquire}()
const release = Internal.LLVMOrdering{:release}()
const acq_rel = Internal.LLVMOrdering{:acq_rel}()
const seq_cst = Internal.LLVMOrdering{:seq_cst}()

right(_, x) = x

struct IndexableRef{Indexable,Indices}
    data::Indexable
    indices::Indices
end

const CALLS = []

function get(ref, order)
    push!(CALLS, (get, ref.indices, order))
    return ref.data[ref.indices...]
end

function set!(ref, x, order)
    push!(CALLS, (set!, ref.indices, order))
    ref.data[ref.indices...] = x
    return nothing
end

function modify!(ref, op::F, x, order) where {F}
    push!(CALLS, (modify!, ref.indices, op, order))
    old = ref.data[ref.indices...]
    return old => (ref.data[ref.indices...] = op(old, x))
end

function replace!(ref, expected, desired, order, failure)
    push!(CALLS, (replace!, ref.indices, order, failure))
    old = ref.data[ref.indices...]
    old === expected && (ref.data[ref.indices...] = desired)
    return (; old, success = old === expected)
end

end
