# Arrays as the C calls take them: contiguous, of one type, and in the device's memory.

"`Array` or `CuArray`: the kind of array that holds the elements."
storage(A::AbstractArray) = parent(A) === A ? Array : storage(parent(A))

is_contiguous(::AbstractArray) = false
is_contiguous(::Array) = true
is_contiguous(A::Union{Base.FastContiguousSubArray,Base.ReshapedArray,Base.ReinterpretArray}) =
    storage(A) === Array && is_contiguous(parent(A))
@static if isdefined(Base, :Memory)
    is_contiguous(::Memory) = true
end

address(A::AbstractArray) = Ptr{Cvoid}(pointer(A))
address(::Nothing) = C_NULL

"A copy of a host array in the storage `S`, if that is another."
upload(S::Type, A::Array{T}) where {T} = S === Array ? A : copyto!(S{T}(undef, size(A)), A)

"The argument `A` itself if it is a contiguous array of `T`, and otherwise such a copy."
function dense(S::Type, ::Type{T}, A::AbstractArray, name::String) where {T}
    A isa AbstractRange && return upload(S, copyto!(Vector{T}(undef, length(A)), A))
    if storage(A) !== S
        throw(ArgumentError("`$name` is in $(storage(A)) storage: copy it to $S first"))
    end
    eltype(A) === T && is_contiguous(A) && return A
    if Missing <: eltype(A) && (position = findfirst(ismissing, A)) !== nothing
        throw(ArgumentError("`$name` is missing at $position: drop or fill such elements first"))
    end
    converted = S{T}(undef, size(A))
    # Broadcasting runs on a GPU, where `copyto!` would index a view from the host.
    S === Array ? copyto!(converted, A) : converted .= A
    return converted
end

"`A` with the element type that a literal of its elements would have, if its own is abstract."
function narrowed(A::AbstractArray)
    isconcretetype(nonmissingtype(eltype(A))) && return A
    T = all(ismissing, A) ? Int : mapreduce(typeof, promote_type, skipmissing(A))
    return copyto!(Array{any(ismissing, A) ? Union{T,Missing} : T}(undef, size(A)), A)
end

"`A`, or a copy if writing to `target` might change it."
apart_from(target::AbstractArray, A::AbstractArray) = Base.mightalias(target, A) ? copy(A) : A

"The numbers in `A` that are not `missing`, as `dense` gives them. A `Bool` counts as an integer."
function present_numbers(S::Type, A::AbstractArray, name::String)
    T = nonmissingtype(eltype(A))
    number_type = T === Bool ? UInt8 : T
    number_code(number_type)
    return dense(S, number_type, Missing <: eltype(A) ? A[.!ismissing.(A)] : A, name)
end

"Whether two of the elements are one in memory, as in `view(a, [1, 1])`."
repeats_cells(A::AbstractArray) = parent(A) !== A && repeats_cells(parent(A))

function repeats_cells(A::SubArray)
    is_unique(index) = allunique(index isa Union{Integer,AbstractRange} ? index : Array(index))
    return !all(is_unique, parentindices(A)) || repeats_cells(parent(A))
end

"Call `f` on `A` as a contiguous array, and copy that back if it is not `A` itself."
function updating(f, A::AbstractArray{T}, name::String) where {T}
    Base.require_one_based_indexing(A)
    repeats_cells(A) && throw(ArgumentError("`$name` is a view that has an element twice"))
    target = dense(storage(A), T, A, name)
    try
        return f(target)
    finally
        # After a bad index the other values have been applied.
        target === A || (A .= target)
    end
end

values_of_size(S::Type, ::Type{T}, value::Number, dims::Dims) where {T} =
    fill!(S{T}(undef, dims), value)

function values_of_size(S::Type, ::Type{T}, values::AbstractArray, dims::Dims) where {T}
    size(values) == dims ||
        throw(DimensionMismatch("`values` has size $(size(values)), and must have $dims"))
    return dense(S, T, values, "values")
end
