# A cell's value as one unsigned integer. Unlike `reinterpret`, this takes structs with padding, and
# never goes through memory.

const BITS_TYPES = (UInt8, UInt16, UInt32, UInt64, UInt128)

is_cell_type(T::Type) = isbitstype(T) && sizeof(T) in map(sizeof, BITS_TYPES)

bits_type(T::Type) = BITS_TYPES[trailing_zeros(sizeof(T)) + 1]

function wrong_cell_type(T::Type)
    return "a cell of $T cannot be atomic: it must be a bits type of 1, 2, 4, 8 or 16 bytes"
end

function pack(U::Type, T::Type, value)
    if isprimitivetype(T)
        cast = sizeof(T) == sizeof(U) ? Base.bitcast : Base.zext_int
        return :($cast($U, $value))
    end
    fields = map(1:fieldcount(T)) do i
        :($(pack(U, fieldtype(T, i), :(getfield($value, $i)))) << $(8fieldoffset(T, i)))
    end
    return :(|(zero($U), $(fields...)))
end

function unpack(U::Type, T::Type, bits)
    if isprimitivetype(T)
        cast = sizeof(T) == sizeof(U) ? Base.bitcast : Base.trunc_int
        return :($cast($T, $bits))
    end
    fields = map(1:fieldcount(T)) do i
        unpack(U, fieldtype(T, i), :($bits >> $(8fieldoffset(T, i))))
    end
    return Expr(:new, T, fields...)
end

# Julia 1.10 does not carry `@inline` over to a generated body.
inlined(code) = Expr(:block, Expr(:meta, :inline), code)

"The value's bytes, with zeros for its padding."
@generated function to_bits(value::T) where {T}
    is_cell_type(T) || return :(throw(ArgumentError($(wrong_cell_type(T)))))
    return inlined(pack(bits_type(T), T, :value))
end

@generated from_bits(::Type{T}, bits::U) where {T,U} = inlined(unpack(U, T, :bits))
