/* satom-hip-selftest: puts the sample's calls through the harness on each AMD GPU, in each kind of
 * memory. It exits with 0 if all pass, with 1 if one fails, and with 2 if it cannot run them. */
#include <hip/hip_runtime.h>

#include "../values/calls.h"
extern "C" {
#include "../harness/scenarios.h"
}

#include <cstdio>
#include <cstdlib>

COMMON_CASES

namespace {

using kernel = void(workload);

#undef CASE
#define ROW(name) {#name, name},
#define NAMED_ROW(name) ROW(name)
#define CASE(...) NAMED_ROW(CASE_NAME(__VA_ARGS__))
const struct {
    const char *name;
    kernel *run;
} cases[] = {COMMON_CASES};

struct memory {
    const char *name;
    hipError_t (*allocate)(void **arena);
    hipError_t (*release)(void *arena);
    unsigned blocks;
    bool is_shared;
};

hipError_t coarse_grained(void **arena) {
    return hipMalloc(arena, ARENA_BYTES);
}

#ifdef SATOM_AMD_COARSE_GRAINED
constexpr bool may_flush = true;
#else
constexpr bool may_flush = false;

hipError_t fine_grained(void **arena) {
    return hipExtMallocWithFlags(arena, ARENA_BYTES, hipDeviceMallocFinegrained);
}

hipError_t on_host(void **arena) {
    return hipHostMalloc(arena, ARENA_BYTES, hipHostMallocCoherent);
}
#endif

const memory memories[] = {
    {"shared memory", coarse_grained, hipFree, 1, true},
    {"coarse-grained memory", coarse_grained, hipFree, 4, false},
#ifndef SATOM_AMD_COARSE_GRAINED
    {"fine-grained memory", fine_grained, hipFree, 4, false},
    /* Each try of a CAS loop crosses the bus, so fewer threads contend. */
    {"host memory", on_host, hipHostFree, 1, false},
#endif
};

const char *doing = "start-up";

void check(hipError_t error, const char *call) {
    if (error == hipSuccess)
        return;
    std::fprintf(stderr, "satom-hip-selftest: %s: %s: %s\n", doing, call, hipGetErrorString(error));
    std::exit(2);
}
#define CHECK(call) check(call, #call)

struct launch {
    kernel *run;
    void *arena;
};

void run_on_gpu(const workload *given, void *subject) {
    const launch &how = *static_cast<launch *>(subject);
    const size_t step_bytes = sizeof(step) * given->threads * given->rounds;
    workload copy = *given;
    copy.arena = static_cast<unsigned char *>(how.arena);
    CHECK(hipMalloc(&copy.steps, step_bytes));
    CHECK(hipMemcpy(copy.arena, given->arena, ARENA_BYTES, hipMemcpyDefault));
    CHECK(hipMemcpy(copy.steps, given->steps, step_bytes, hipMemcpyDefault));
    void *arguments[] = {&copy};
    CHECK(hipLaunchKernel(reinterpret_cast<const void *>(how.run), given->threads / BLOCK_THREADS,
                          BLOCK_THREADS, arguments, ARENA_BYTES, nullptr));
    CHECK(hipDeviceSynchronize());
    CHECK(hipMemcpy(given->arena, copy.arena, ARENA_BYTES, hipMemcpyDefault));
    CHECK(hipMemcpy(given->steps, copy.steps, step_bytes, hipMemcpyDefault));
    CHECK(hipFree(copy.steps));
}

bool case_passes(const test_case &test, launch how, const memory &where) {
    runner gpu = {run_on_gpu, &how, BLOCK_THREADS * (test.one_block ? 1 : where.blocks),
                  where.is_shared, may_flush};
    complaint unused = {""};
    /* Whether an add then does flush depends on the GPU. */
    if (may_flush && check_scenarios(&test, &gpu, &unused))
        return true;
    gpu.flushes_f32_add = false;
    return passes_scenarios(&test, &gpu);
}

bool memory_passes(const memory &where) {
    void *arena;
    doing = where.name;
    CHECK(where.allocate(&arena));
    unsigned passed = 0, failed = 0;
    for (const auto &each : cases) {
        test_case test;
        doing = each.name;
        if (!parse_case(each.name, &test))
            ++failed;
        else if (where.is_shared ? test.allows_shared : test.allows_global)
            ++(case_passes(test, {each.run, arena}, where) ? passed : failed);
    }
    CHECK(where.release(arena));
    std::printf("  %s: %u passed, %u failed\n", where.name, passed, failed);
    return failed == 0;
}

} // namespace

int main() {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    int devices = 0;
    CHECK(hipGetDeviceCount(&devices));
    bool right = devices > 0;
    for (int device = 0; device < devices; ++device) {
        hipDeviceProp_t properties;
        CHECK(hipSetDevice(device));
        CHECK(hipGetDeviceProperties(&properties, device));
        std::printf("hip:%d: %s, %s, built by clang %s\n", device, properties.name,
                    properties.gcnArchName, __clang_version__);
        for (const memory &where : memories)
            right &= memory_passes(where);
    }
    return !right;
}
