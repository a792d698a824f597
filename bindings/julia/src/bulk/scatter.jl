Base.@kwdef struct ScatterRequest
    size::Csize_t = sizeof(ScatterRequest)
    op::Cint
    flags::Cuint
    type::Cint
    index_type::Cint
    width::UInt64
    cells::UInt64
    out::Ptr{Cvoid}
    count::UInt64
    index::Ptr{Cvoid}
    values::Ptr{Cvoid}
    positions::Ptr{Cvoid}
    index_base::UInt64 = 1
end

# The values of `satom_scatter_op`, from 0.
const SCATTER_OPERATORS = (+, *, min, max, right, findmin, findmax)
const SCATTER_REPRODUCIBLE = 1

"""
    scatter!(op, out, index, values; reproducible = false) -> out

Set `out[index[i]] = op(out[index[i]], values[i])` for every `i`, where `op` is `+`, `*`, `min`,
`max`, or [`right`](@ref) to keep the last value. Unlike in Base's `min` and `max`, a `NaN` loses to
a number.

If `out` has several dimensions, a cell is a slice along the last, and `values` has the size
`(size(out)[1:end-1]..., size(index)...)`. `values` may also be one number. Complex numbers can be
summed.

With `reproducible`, a sum of floats has the same bits for any order of the values, any number of
threads and either device. An index that names no cell throws a `BoundsError`, once the other values
have been applied.

    scatter!(findmin, out, index, values) -> (out, positions)
    scatter!(findmax, out, index, values) -> (out, positions)

Set each cell to its best value, and give the first position in `index` that has it. A cell that no
index names keeps its value, and has position 0.
"""
function scatter!(
    op, out::AbstractArray{T}, index::AbstractArray, values::Union{AbstractArray,Number};
    reproducible::Bool = false,
) where {T}
    code = findfirst(==(op), SCATTER_OPERATORS)
    if code === nothing
        choices = "+, *, min, max, Satom.right, findmin or findmax"
        throw(ArgumentError("a scatter takes $choices, and not $op"))
    end
    ndims(out) > 0 || throw(DimensionMismatch("`out` has no dimension to index"))
    # A complex cell is two real ones, if its parts do not mix.
    Part = T <: Complex && op in (+, right) ? real(T) : T
    type = number_code(Part)

    S, row = storage(out), Base.front(size(out))
    cells = apart_from(out, dense_index(S, narrowed(index)))
    terms = apart_from(out, values_of_size(S, T, values, (row..., size(index)...)))
    positions = op isa Union{typeof(findmin),typeof(findmax)} ? S{Int}(undef, size(out)) : nothing
    positions === nothing || Base.require_one_based_indexing(index)
    width = prod(row) * sizeof(T) ÷ sizeof(Part)
    width == 0 || updating(out, "out") do target
        on_stream(S, target, cells, terms, positions) do stream
            request = ScatterRequest(;
                op = code - 1, flags = reproducible ? SCATTER_REPRODUCIBLE : 0, type,
                index_type = number_code(eltype(cells)), width,
                cells = last(size(out)), out = address(target), count = length(cells),
                index = address(cells), values = address(terms), positions = address(positions),
            )
            @satom satom_scatter(stream, Ref(request))
        end
    end
    return positions === nothing ? out : (out, positions)
end

dense_index(S::Type, index::AbstractArray) =
    dense(S, index_type(nonmissingtype(eltype(index))), index, "index")

index_type(::Type{T}) where {T<:Union{Int32,UInt32,Int64,UInt64}} = T
index_type(::Type{<:Union{Int8,UInt8,Int16,UInt16}}) = Int32
index_type(T::Type) =
    throw(ArgumentError("the indices are $T, and must be integers of up to 64 bits"))
