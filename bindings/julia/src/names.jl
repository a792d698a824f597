# Julia's orders, scopes, operators and types, as <satom/names.h> numbers them.

const ORDERS = (;
    unordered = 0x10, monotonic = 0x10, acquire = 0x11, release = 0x12, acquire_release = 0x13,
    sequentially_consistent = 0x14,
)
const READ_ORDERS = (:unordered, :monotonic, :acquire, :sequentially_consistent)
const WRITE_ORDERS = (:unordered, :monotonic, :release, :sequentially_consistent)

const SCOPES = (; thread = 0x21, block = 0x22, cluster = 0x23, device = 0x24, system = 0x25)

const OPERATIONS = (;
    load = 0, store = 1, exchange = 2, cas = 3, fence = 4, add = 5, sub = 6, mul = 7, min = 8,
    max = 9, and = 10, or = 11, xor = 12, nand = 13, minimum = 16, maximum = 17,
)

"The order less its release, which is what a failed compare-and-swap has unless told otherwise."
read_part(order::Val) = order
read_part(::Val{:release}) = Val(:monotonic)
read_part(::Val{:acquire_release}) = Val(:acquire)

function wrong_word(word, role::String, choices)
    return "$(repr(word)) cannot be $role: use $(join(map(repr, choices), ", ", " or "))"
end

"""
    right(old, x)

Give `x`. This is the operator of a swap, and of a scatter in which the last value wins.
"""
right(_, x) = x

const KINDS = (; signed = 0x01, unsigned = 0x02, float = 0x04, bfloat = 0x08)

type_code(kind::Symbol, bytes::Int, components::Int) =
    Cint(Int(KINDS[kind]) << 12 | components << 8 | bytes)

# BFloat16 is Core's from Julia 1.11 on, and before that the package BFloat16s has its own.
function kind_of(::Type{T}) where {T}
    T <: Base.BitSigned && return :signed
    T <: Base.BitUnsigned && return :unsigned
    T <: Base.IEEEFloat && return :float
    return T <: AbstractFloat && isprimitivetype(T) && nameof(T) === :BFloat16 ? :bfloat : nothing
end

"The `satom_type` of an integer or float of up to 8 bytes."
function number_code(::Type{T}) where {T}
    kind = kind_of(T)
    if kind === nothing || sizeof(T) > 8
        throw(ArgumentError("the elements are $T, and must be integers or floats of up to 64 bits"))
    end
    return type_code(kind, sizeof(T), 1)
end
