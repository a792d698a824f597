/* Runs the contract's checks on the GPU, with those that only CUDA has. */
#include "concurrent.h"

#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace {

constexpr unsigned blocks = 4, threads = WORK_ITEMS / blocks, voters = 7 * 32;

/* Device code may use its value, but not bind a reference to it. */
constexpr int nothing = 0;

struct cuda_cells {
    double2 pair;
    float4 quad;
    __half2 halves;
    __nv_bfloat162 brains;
    __half half;
    __nv_bfloat16 brain;
    unsigned char mixed_byte, near, odd;
    alignas(4) unsigned char even;
    unsigned mixed_word, cluster_total, far, votes;
};

__device__ __managed__ int serial_lines[2];
__device__ __managed__ cells global_cells;
__device__ __managed__ contended contended_cells;
__device__ __managed__ cuda_cells own_cells;

__global__ void run_serial() {
    __shared__ cells shared_cells;
    serial_lines[0] = check_serial(&global_cells);
    serial_lines[1] = check_serial(&shared_cells);
}

__global__ void run_contended() {
    const unsigned item = blockIdx.x * threads + threadIdx.x;
    contend(&contended_cells, item);

    cuda_cells &c = own_cells;
    satom_store_add(&c.pair, make_double2(1, -1), SATOM_RELAXED, DEV);
    satom_store_sub(&c.quad, make_float4(1, 2, 3, 4), SATOM_RELAXED, DEV);
    satom_store_add(&c.halves, __floats2half2_rn(1, 2), SATOM_RELAXED, DEV);
    satom_store_add(&c.brains, __floats2bfloat162_rn(item < 100, 0), SATOM_RELAXED, DEV);
    satom_store_add(&c.half, __float2half(0.5F), SATOM_RELAXED, DEV);
    satom_store_add(&c.mixed_word, nothing, SATOM_RELAXED, DEV);
    satom_store_max(&c.brain, item % 200, SATOM_RELAXED, DEV);

    /* Our operations mix with libcu++'s on one object. */
    if (item % 3) {
        satom_fetch_add(&c.mixed_byte, 1, SC, DEV);
        satom_fetch_add(&c.mixed_word, 1, SC, DEV);
    } else {
        cuda::atomic_ref<unsigned char, cuda::thread_scope_device>(c.mixed_byte).fetch_add(1);
        cuda::atomic_ref<unsigned, cuda::thread_scope_device>(c.mixed_word).fetch_add(1);
    }
}

/* Lanes that need no combining go ahead and wait for the whole warp, while the others combine. */
__global__ void run_warp_collectives() {
    __shared__ unsigned char near;
    if (threadIdx.x == 0)
        near = 0;
    __syncthreads();
    for (int round = 0; round < 8; ++round) {
        satom_store_add(&near, 1, SATOM_RELAXED, SATOM_BLOCK);
        __syncwarp();
        if (threadIdx.x % 3 != round % 3U)
            satom_store_mul(&own_cells.far, 3, SATOM_RELAXED, DEV);
        /* Two peer groups reach one combining function from two call sites. */
        if (threadIdx.x % 2)
            satom_store_xor(&own_cells.odd, threadIdx.x * round, SATOM_RELAXED, DEV);
        else
            satom_store_xor(&own_cells.even, 1 + threadIdx.x * round, SATOM_RELAXED, DEV);
        satom_store_add(&own_cells.votes, __all_sync(~0U, round < 5), SATOM_RELAXED, DEV);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        own_cells.near = near;
}

/* Every block of a cluster adds to the first block's shared memory. */
__global__ void run_cluster() {
#if __CUDA_ARCH__ >= 900 && defined(__NVCC__) /* clang lacks cooperative_groups' clusters */
    __shared__ struct {
        satom_f32x2 pair;
        unsigned word;
        unsigned short narrow;
    } own;
    const auto cluster = cooperative_groups::this_cluster();
    if (threadIdx.x == 0)
        own = {};
    cluster.sync();
    auto *first = cluster.map_shared_rank(&own, 0);
    const satom_f32x2 z = {0, 1};
    satom_store_add(&first->pair, z, SATOM_RELAXED, SATOM_CLUSTER);
    satom_fetch_add(&first->word, 1, SATOM_ACQ_REL, SATOM_CLUSTER);
    satom_store_add(&first->narrow, 1, SATOM_RELAXED, SATOM_CLUSTER);
    cluster.sync();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        own_cells.cluster_total = own.word + own.narrow + unsigned(own.pair.y);
#endif
}

int check_cuda_cells(const cuda_cells &c, bool has_clusters) {
    EXPECT(c.pair.x == WORK_ITEMS && c.pair.y == -WORK_ITEMS);
    EXPECT(c.quad.x == -WORK_ITEMS && c.quad.w == -4 * WORK_ITEMS);
    EXPECT(float(c.halves.x) == WORK_ITEMS && float(c.halves.y) == 2 * WORK_ITEMS);
    EXPECT(float(c.brains.x) == 100 && float(c.brains.y) == 0);
    EXPECT(float(c.half) == WORK_ITEMS * 0.5F && float(c.brain) == 199);
    EXPECT(c.mixed_byte == WORK_ITEMS % 256 && c.mixed_word == WORK_ITEMS);
    unsigned power = 1;
    unsigned char xors[2] = {};
    for (unsigned i = 0; i < 8 * voters; ++i) {
        const unsigned thread = i % voters, round = i / voters;
        power *= thread % 3 != round % 3 ? 3 : 1;
        xors[thread % 2] ^= 1 - thread % 2 + thread * round;
    }
    EXPECT(c.even == xors[0] && c.odd == xors[1]);
    EXPECT(c.near == 8 * voters % 256 && c.far == power && c.votes == 5 * voters);
    EXPECT(!has_clusters || c.cluster_total == 3 * WORK_ITEMS);
    return 0;
}

} // namespace

int main() {
    cells host_cells;
    const int on_host = check_serial(&host_cells);

    int has_clusters = 0;
    cudaDeviceGetAttribute(&has_clusters, cudaDevAttrClusterLaunch, 0);
    prepare_contended(&contended_cells);
    own_cells.far = 1;
    run_serial<<<1, 1>>>();
    run_contended<<<blocks, threads>>>();
    run_warp_collectives<<<1, voters>>>();
    if (has_clusters) {
        cudaLaunchAttribute one_cluster = {};
        one_cluster.id = cudaLaunchAttributeClusterDimension;
        one_cluster.val.clusterDim = {blocks, 1, 1};
        const cudaLaunchConfig_t launch = {blocks, threads, 0, nullptr, &one_cluster, 1};
        cudaLaunchKernelEx(&launch, run_cluster);
    }
    cudaDeviceSynchronize();
    if (const cudaError_t error = cudaGetLastError()) {
        std::printf("%s\n", cudaGetErrorString(error));
        return 1;
    }

    const int concurrent = check_contended(&contended_cells),
              own = check_cuda_cells(own_cells, has_clusters);
    std::printf("failing lines: serial.h %d (host) %d (global) %d (shared), concurrent.h %d, "
                "gpu.cu %d%s\n",
                on_host, serial_lines[0], serial_lines[1], concurrent, own,
                has_clusters ? "" : "; 1 check skipped: this GPU has no clusters");
    return on_host || serial_lines[0] || serial_lines[1] || concurrent || own;
}
