#include "devices.h"

#include <cstdio>

namespace {

constexpr unsigned block_threads = 256;

unsigned blocks;
unsigned char *device_bytes;
satom_u64 *device_totals;
cudaEvent_t start, stop;

__global__ void count_scoped(satom_u64 *totals, const unsigned char *bytes, size_t size) {
    __shared__ unsigned bins[BYTE_VALUES];
    for (unsigned value = threadIdx.x; value < BYTE_VALUES; value += blockDim.x)
        bins[value] = 0;
    __syncthreads();
    count_into(bins, bytes, size, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
    __syncthreads();
    add_to_totals(totals, bins, threadIdx.x, blockDim.x);
}

__global__ void count_plainly(satom_u64 *totals, const unsigned char *bytes, size_t size) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
        atomicAdd(&totals[bytes[i]], 1);
}

/* The runtime remembers the latest error, so one look serves a run of calls. */
const char *failure() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

const char *count_on_gpu(tally *tally, method method, const unsigned char *bytes, size_t size) {
    const auto kernel = method == SCOPED ? count_scoped : count_plainly;
    float milliseconds = 0;
    cudaMemcpy(device_bytes, bytes, size, cudaMemcpyHostToDevice);
    cudaMemcpy(device_totals, tally->totals, sizeof tally->totals, cudaMemcpyHostToDevice);
    cudaEventRecord(start);
    kernel<<<blocks, block_threads>>>(device_totals, device_bytes, size);
    cudaEventRecord(stop);
    cudaMemcpy(tally->totals, device_totals, sizeof tally->totals, cudaMemcpyDeviceToHost);
    cudaEventElapsedTime(&milliseconds, start, stop);
    tally->seconds += milliseconds / 1000;
    return failure();
}

} // namespace

const char *open_gpu(device *device) {
    int driver_version = 0;
    cudaDriverGetVersion(&driver_version);
    if (driver_version == 0)
        return "there is no NVIDIA driver";
    cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess)
        return failure();
    blocks =
        properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor / block_threads;
    cudaMalloc(&device_bytes, PIECE_BYTES);
    cudaMalloc(&device_totals, sizeof tally::totals);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    /* Loads the kernel before the clock runs, and shows whether this GPU can run it. */
    count_scoped<<<1, block_threads>>>(device_totals, device_bytes, 0);
    device->name = "cuda:0";
    std::snprintf(device->description, sizeof device->description, "%s", properties.name);
    device->enough_to_time = PIECE_BYTES;
    device->count = count_on_gpu;
    return failure();
}
