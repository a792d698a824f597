# Counts the bytes of a file on the CPU's threads. histogram_kernel.jl is its twin for a GPU.
#
#     julia --threads=auto --project=bindings/julia examples/julia/histogram.jl [FILE]

using Satom: @atomic

function count_bytes(bytes::Vector{UInt8})
    counts = zeros(Int, 256)
    Threads.@threads for part in collect(Iterators.partition(bytes, 1 << 16))
        own = zeros(Int, 256)
        for byte in part
            own[byte + 1] += 1
        end
        for bin in 1:256
            @atomic :monotonic counts[bin] += own[bin]
        end
    end
    return counts
end

if abspath(PROGRAM_FILE) == @__FILE__
    counts = count_bytes(read(isempty(ARGS) ? PROGRAM_FILE : ARGS[1]))
    println("$(sum(counts)) bytes, on $(Threads.nthreads()) threads")
    for bin in findall(!iszero, counts)
        println(lpad(bin - 1, 3), " ", counts[bin])
    end
end
