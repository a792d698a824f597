const PROFILES = (; spark = 1, datasketches = 2)

struct HLLView
    registers::Ptr{UInt32}
    precision::Cint
    profile::Cint
end

"""
    HyperLogLog([storage = Array]; precision = 14, profile = :spark)
    HyperLogLog(bytes, [storage = Array]; profile = :spark)

A sketch that estimates how many distinct items it has seen, to about `1.04 / sqrt(2^precision)`.
With `CuArray` as the `storage` it lives on the current GPU. The `profile`, `:spark` or
`:datasketches`, makes it equal to that system's, and chooses the format of its `bytes`.

| Call | Effect |
|:--|:--|
| `append!(sketch, items)` | adds an array of numbers or strings, less any `missing` |
| `push!(sketch, item)` | adds one |
| `estimate(sketch)` | the number of distinct items |
| `merge!(sketch, other)` | adds what a sketch of the same or a higher precision has seen |
| `to_bytes(sketch)` | its saved form |
| `empty!`, `copy`, `finalize` | as in Base |
"""
struct HyperLogLog{S} <: Structure{S}
    handle::Handle
    precision::Int
    profile::Symbol
end

function HyperLogLog(::Type{S} = Array; precision::Integer = 14, profile::Symbol = :spark) where {S}
    return make_sketch(S, profile) do stream, code, made
        @satom satom_hll_create(stream, code::Cint, precision::Cint, made)
    end
end

function HyperLogLog(
    bytes::AbstractVector{UInt8}, ::Type{S} = Array; profile::Symbol = :spark,
) where {S}
    return make_sketch(S, profile) do stream, code, made
        @satom satom_hll_load(
            stream, code::Cint, convert(Vector{UInt8}, bytes), length(bytes)::UInt64, made,
        )
    end
end

function make_sketch(f, ::Type{S}, profile::Symbol) where {S}
    haskey(PROFILES, profile) ||
        throw(ArgumentError(wrong_word(profile, "a profile", keys(PROFILES))))
    made, view = Ref{Ptr{Cvoid}}(), Ref{HLLView}()
    on_stream(stream -> f(stream, PROFILES[profile], made), S)
    handle = Handle((stream, sketch) -> @satom(satom_hll_destroy(stream, sketch)), made[], S)
    @satom satom_hll_get_view(handle, view)
    note_size!(handle, sizeof(UInt32) << view[].precision)
    return HyperLogLog{S}(handle, view[].precision, profile)
end

Base.append!(sketch::HyperLogLog, items::AbstractArray) = add_items!(sketch, narrowed(items))

function add_items!(sketch::HyperLogLog{S}, items::AbstractArray) where {S}
    numbers = present_numbers(S, items, "items")
    on_stream(S, sketch, numbers) do stream
        @satom satom_hll_add(
            stream, sketch.handle, number_code(eltype(numbers))::Cint, address(numbers),
            length(numbers)::UInt64,
        )
    end
    return sketch
end

# Julia's strings lie apart, and on the host, so they are packed as UTF-8 first.
function add_items!(
    sketch::HyperLogLog{S}, items::AbstractArray{<:Union{AbstractString,Missing}},
) where {S}
    packed, ends = IOBuffer(), [0]
    for item in skipmissing(items)
        print(packed, item)
        push!(ends, position(packed))
    end
    bytes, offsets = upload(S, take!(packed)), upload(S, ends)
    on_stream(S, sketch, bytes, offsets) do stream
        @satom satom_hll_add_strings(
            stream, sketch.handle, number_code(Int)::Cint, address(offsets),
            (length(offsets) - 1)::UInt64, address(bytes), length(bytes)::UInt64,
        )
    end
    return sketch
end

Base.push!(sketch::HyperLogLog{S}, item::Number) where {S} = append!(sketch, upload(S, [item]))
Base.push!(sketch::HyperLogLog, item::Union{AbstractString,Missing}) = append!(sketch, [item])

"""
    estimate(sketch::HyperLogLog) -> Float64

About how many distinct items the sketch has seen.
"""
function estimate(sketch::HyperLogLog{S}) where {S}
    result = Ref{Cdouble}()
    on_stream(stream -> @satom(satom_hll_estimate(stream, sketch.handle, result)), S, sketch)
    return result[]
end

function Base.merge!(sketch::HyperLogLog{S}, other::HyperLogLog) where {S}
    on_stream(S, sketch, other) do stream
        @satom satom_hll_merge(stream, sketch.handle, other.handle)
    end
    return sketch
end

function Base.empty!(sketch::HyperLogLog{S}) where {S}
    on_stream(stream -> @satom(satom_hll_clear(stream, sketch.handle)), S, sketch)
    return sketch
end

"""
    to_bytes(sketch::HyperLogLog) -> Vector{UInt8}

The sketch in its profile's format, which Spark or DataSketches reads, and so does `HyperLogLog`.
"""
function to_bytes(sketch::HyperLogLog{S}) where {S}
    saved_size = symbol(libsatom, :satom_hll_saved_size)
    bytes = Vector{UInt8}(undef, @ccall $saved_size(sketch.handle::Ptr{Cvoid})::UInt64)
    on_stream(S, sketch) do stream
        @satom satom_hll_save(stream, sketch.handle, bytes, length(bytes)::UInt64)
    end
    return bytes
end

Base.copy(sketch::HyperLogLog{S}) where {S} =
    merge!(HyperLogLog(S; sketch.precision, sketch.profile), sketch)

function Base.show(io::IO, sketch::HyperLogLog)
    (; precision, profile, handle) = sketch
    print(io, "Satom.HyperLogLog(precision = $precision, profile = :$profile) on $(handle.device)")
end
