# Counts bytes on an NVIDIA GPU: each block in its shared memory, and then into the result.
#
#     counts = CUDA.zeros(Int, 256)
#     @cuda threads = 512 blocks = 1024 count_bytes!(counts, CuArray(read(file)))

using CUDA
using Satom: @atomic

function count_bytes!(counts, bytes)
    own = CuStaticSharedArray(UInt32, 256)
    thread, threads = Int(threadIdx().x), Int(blockDim().x)

    bin = thread
    while bin <= 256
        @inbounds own[bin] = 0
        bin += threads
    end
    sync_threads()

    i = (blockIdx().x - 1) * threads + thread
    while i <= length(bytes)
        @inbounds @atomic :monotonic :block own[bytes[i] + 1] += 1
        i += gridDim().x * threads
    end
    sync_threads()

    bin = thread
    while bin <= 256
        @inbounds @atomic :monotonic :device counts[bin] += own[bin]
        bin += threads
    end
    return nothing
end
