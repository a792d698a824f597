module SatomAtomixExt

using Atomix: Atomix, IndexableRef
using Satom: Satom, Cell, Cells, Foreign, Scoped, atomically

const ORDERINGS = (;
    monotonic = Atomix.Internal.monotonic, acquire = Atomix.acquire, release = Atomix.release,
    acquire_release = Atomix.acq_rel, sequentially_consistent = Atomix.seq_cst,
)

# The one that is left is `unordered`.
from_atomix(::Atomix.Ordering) = Val(:monotonic)
to_atomix(::Val{:unordered}) = ORDERINGS.monotonic
for (name, ordering) in pairs(ORDERINGS)
    @eval from_atomix(::typeof($ordering)) = $(Val(name))
    @eval to_atomix(::$(Val{name})) = $ordering
end

# Atomix's macros on a `Scoped` array come to satom.

const ScopedRef = IndexableRef{<:Scoped}

# Atomix has checked the bounds, unless told not to.
@inline function cell(ref::ScopedRef)
    found = @inbounds Cells(ref.data, nothing)[ref.indices...]
    T = eltype(found)
    isbitstype(T) && Base.datatype_alignment(T) < sizeof(T) && Satom.check_alignment(found)
    return found
end

@inline Atomix.get(ref::ScopedRef, order) = atomically(Satom.load, cell(ref), from_atomix(order))

@inline Atomix.set!(ref::ScopedRef, x, order) =
    atomically(Satom.store!, cell(ref), x, from_atomix(order))

@inline function Atomix.modify!(ref::ScopedRef, op::F, x, order) where {F}
    own = op === Atomix.right ? Satom.right : op
    return atomically(Satom.modify!, cell(ref), own, x, from_atomix(order))
end

# Given one order, Atomix repeats it for the failure, even if it releases.
@inline function Atomix.replace!(ref::ScopedRef, expected, desired, order, failure)
    orders = from_atomix(order), Satom.read_part(from_atomix(failure))
    return atomically(Satom.cas!, cell(ref), expected, desired, orders...)
end

# satom's macros on another GPU's array go to Atomix, whose scope is the device.

@inline function Satom.run_on(::Foreign, f::F, cell::Cell, arguments::Tuple) where {F}
    if Satom.scope_of(cell) === Val(:system)
        throw(ArgumentError("this array's atomics are Atomix's, which has no :system scope"))
    end
    Satom.check_scope(Satom.scope_of(cell))
    return forward(f, IndexableRef(cell.array, (cell.index,)), arguments...)
end

@inline forward(::typeof(Satom.load), ref, order) = Atomix.get(ref, to_atomix(order))

@inline forward(::typeof(Satom.store!), ref, x, order) =
    (Atomix.set!(ref, x, to_atomix(order)); nothing)

@inline forward(::typeof(Satom.modify!), ref, op::F, x, order) where {F} =
    Atomix.modify!(ref, op === Satom.right ? Atomix.right : op, x, to_atomix(order))

@inline forward(::typeof(Satom.cas!), ref, expected, desired, order, failure) =
    Atomix.replace!(ref, expected, desired, to_atomix(order), to_atomix(failure))

end
