"`satom_number`, whose union travels as its bits."
struct CNumber
    type::Cint
    value::UInt64
end

CNumber(x::Integer) = x > typemax(Int64) ? CNumber(number_code(UInt64), UInt64(x)) :
                                           CNumber(number_code(Int64), Int64(x) % UInt64)
CNumber(x::Real) = CNumber(number_code(Float64), reinterpret(UInt64, Float64(x)))

const MAX_BINS = 1 << 30
const HISTOGRAM_ACCUMULATE = 1

"""
    histogram(samples, bins::Integer, [(low, high)]) -> counts
    histogram(samples, edges::AbstractVector) -> counts

Count the `samples` in `bins` bins of equal width, or between `edges` that never decrease. The range
is that of the samples unless given. The counts are `Int`s, in an `Array` or `CuArray` as the
samples are.

A bin holds its lower edge and not its upper one, but the last holds both. `NaN`, `missing` and
samples outside the edges are left out.
"""
function histogram(samples::AbstractArray, bins::Union{Integer,AbstractVector}, range = nothing)
    counts = storage(samples){Int}(undef, bin_count(bins))
    return count_samples!(counts, samples, bins, range, 0)
end

"""
    histogram!(counts, samples, bins::Integer, (low, high)) -> counts
    histogram!(counts, samples, edges::AbstractVector) -> counts

Add to the `counts`, which are 64-bit integers. See [`histogram`](@ref).
"""
function histogram!(
    counts::AbstractVector, samples::AbstractArray, bins::Union{Integer,AbstractVector},
    range = nothing,
)
    eltype(counts) in (Int64, UInt64) ||
        throw(ArgumentError("the counts are $(eltype(counts)), and must be Int64 or UInt64"))
    length(counts) == bin_count(bins) ||
        throw(DimensionMismatch("there are $(length(counts)) counts for $(bin_count(bins)) bins"))
    bins isa Integer && range === nothing &&
        throw(ArgumentError("adding to counts needs a range, or each call would have other bins"))
    updating(counts, "counts") do target
        count_samples!(target, samples, bins, range, HISTOGRAM_ACCUMULATE)
    end
    return counts
end

function bin_count(bins)
    count = bins isa Integer ? bins : length(bins) - 1
    1 <= count <= MAX_BINS ||
        throw(ArgumentError("there are $count bins, and must be from 1 to 2^30"))
    return Int(count)
end

function count_samples!(counts, samples, bins, range, flags)
    numbers = apart_from(counts, present_numbers(storage(counts), narrowed(samples), "samples"))
    on_stream(storage(counts), counts, numbers) do stream
        made = make_bins(stream, numbers, bins isa Integer ? bins : narrowed(bins), range)
        try
            @satom satom_histogram(
                stream, made, address(numbers), length(numbers)::UInt64, address(counts),
                flags::Cuint,
            )
        finally
            @satom satom_bins_destroy(stream, made)
        end
    end
    return counts
end

function make_bins(stream::Stream, samples::AbstractArray{T}, count::Integer, range) where {T}
    low, high, bins = Ref{CNumber}(), Ref{CNumber}(), Ref{Ptr{Cvoid}}()
    if range === nothing
        @satom satom_sample_range(
            stream, number_code(T)::Cint, address(samples), length(samples)::UInt64, low, high,
        )
    else
        length(range) == 2 || throw(ArgumentError("the range is $range, and must be (low, high)"))
        low[], high[] = CNumber(first(range)), CNumber(last(range))
    end
    @satom satom_bins_even(
        stream, number_code(T)::Cint, count::UInt64, low[]::CNumber, high[]::CNumber, bins,
    )
    return bins[]
end

function make_bins(stream::Stream, ::AbstractArray{T}, edges::AbstractVector{E}, range) where {T,E}
    range === nothing || throw(ArgumentError("give edges or a range, and not both"))
    bins = Ref{Ptr{Cvoid}}()
    @satom satom_bins_from_edges(
        stream, number_code(T)::Cint, bin_count(edges)::UInt64, number_code(E)::Cint,
        copyto!(Vector{E}(undef, length(edges)), edges), bins,
    )
    return bins[]
end
