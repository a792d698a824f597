/* The list of tests, and the host's side of their rounds. */
#include "litmus.h"

#include "accesses.cuh"
#include "crowds.cuh"
#include "idioms.cuh"
#include "shapes.cuh"
#include "system.cuh"

#include <chrono>
#include <iterator>

namespace litmus {
namespace {

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (const cudaError_t error = (call); error != cudaSuccess)                                \
            return error;                                                                          \
    } while (0)

/* Owns the memory of one run. */
struct session {
    round now = {};
    mailboxes *boxes = nullptr;
    litmus_count on_cpu = {};

    session() = default;
    session(const session &) = delete;
    ~session() {
        cudaFree(now.memory);
        cudaFree(now.totals);
        cudaFreeHost(boxes);
    }

    size_t bytes() const { return sizeof(unsigned) * (WORDS_PER_INSTANCE + 1) * now.instances; }
    unsigned blocks(unsigned roles) const { return now.instances / LANES * roles; }

    /* With at most one group for each processor, all of a round's blocks are resident at once. */
    cudaError_t open() {
        int device, processors;
        TRY(cudaGetDevice(&device));
        TRY(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
        now.instances = LANES;
        while (blocks(2) <= unsigned(processors))
            now.instances *= 2;
        TRY(cudaMalloc(&now.memory, bytes()));
        TRY(cudaMalloc(&now.totals, sizeof(tally)));
        TRY(cudaMemset(now.totals, 0, sizeof(tally)));
        return cudaHostAlloc(&boxes, sizeof *boxes, cudaHostAllocMapped);
    }

    cudaError_t next_round() {
        ++now.number;
        return cudaMemsetAsync(now.memory, 0, bytes());
    }
};

/* Each of these starts one or more rounds. */
using batch = cudaError_t (*)(session &);

template <class Shape, class Access, bool Ordered>
cudaError_t shape_batch(session &s) {
    for (int i = 0; i < 128; ++i) {
        TRY(s.next_round());
        play_shape<Shape, Access, Ordered><<<s.blocks(Shape::roles), LANES>>>(s.now);
        judge_shape<Shape, Access><<<s.blocks(1), LANES>>>(s.now);
    }
    return cudaGetLastError();
}

template <void (*Kernel)(round), unsigned Roles>
cudaError_t idiom_batch(session &s) {
    TRY(s.next_round());
    Kernel<<<s.blocks(Roles), LANES>>>(s.now);
    return cudaGetLastError();
}

bool gpu_is_busy() {
    const bool busy = cudaStreamQuery(nullptr) == cudaErrorNotReady;
    if (busy)
        cudaGetLastError(); /* so that it is not taken for the next launch's error */
    return busy;
}

template <bool Ordered>
cudaError_t gpu_to_cpu_batch(session &s) {
    unsigned last[MAILBOXES] = {};
    receipts got = {};
    *s.boxes = {};
    send_to_cpu<Ordered><<<MAILBOXES / LANES, LANES>>>(s.boxes);
    TRY(cudaGetLastError());
    while (gpu_is_busy())
        for (unsigned box = 0; box < MAILBOXES; ++box)
            receive<Ordered>(s.boxes, box, last[box], got);
    s.on_cpu.instances += got.fresh;
    s.on_cpu.weak += got.stale;
    return cudaSuccess;
}

template <bool Ordered>
cudaError_t cpu_to_gpu_batch(session &s) {
    *s.boxes = {};
    receive_from_cpu<Ordered><<<MAILBOXES / LANES, LANES>>>(s.boxes, s.now);
    TRY(cudaGetLastError());
    for (unsigned message = 1; gpu_is_busy(); ++message)
        for (unsigned box = 0; box < MAILBOXES; ++box)
            send<Ordered>(s.boxes, box, message);
    return cudaSuccess;
}

struct test {
    const char *name;
    batch ordered, twin;
};

/* clang-format off */
#define PLAYED_BY(name, shape, access)                                                             \
    {name, shape_batch<shape, access, true>, shape_batch<shape, access, false>}
#define SHAPE(name, shape)                                                                         \
    PLAYED_BY(name ", u32 loads and stores", shape, loads_and_stores<unsigned>),                   \
    PLAYED_BY(name ", u8 loads and stores", shape, loads_and_stores<unsigned char>),               \
    PLAYED_BY(name ", native updates", shape, native_updates),                                     \
    PLAYED_BY(name ", narrow updates", shape, narrow_updates),                                     \
    PLAYED_BY(name ", CAS loops", shape, cas_loops)
#define FLAG(name, access)                                                                         \
    {"flag for plain data, " name, idiom_batch<flag<access, true>, 2>,                             \
                                   idiom_batch<flag<access, false>, 2>}
#define CROWD(name, crowd)                                                                         \
    {"flag for a whole warp, " name, idiom_batch<crowded_flag<crowd, true>, 2>,                    \
                                     idiom_batch<crowded_flag<crowd, false>, 2>}

const test tests[] = {
    SHAPE("message passing", message_passing),
    SHAPE("store buffering", store_buffering),
    SHAPE("IRIW", iriw),
    SHAPE("2+2W", two_plus_two_writes),
    FLAG("native updates", native_updates),
    FLAG("narrow updates", narrow_updates),
    FLAG("CAS loops", cas_loops),
    CROWD("narrow updates", crowded_narrow_or),
    CROWD("CAS loops", crowded_cas_loop),
    {"ticket lock", idiom_batch<ticket_lock<true>, MOST_ROLES>,
                    idiom_batch<ticket_lock<false>, MOST_ROLES>},
    {"queue", idiom_batch<queue<true>, 2>, idiom_batch<queue<false>, 2>},
    {"message passing, GPU to CPU", gpu_to_cpu_batch<true>, gpu_to_cpu_batch<false>},
    {"message passing, CPU to GPU", cpu_to_gpu_batch<true>, cpu_to_gpu_batch<false>},
};
/* clang-format on */

cudaError_t count_outcomes(batch run, uint64_t instances, double seconds, litmus_count &count) {
    using clock = std::chrono::steady_clock;
    session s;
    TRY(s.open());
    const auto deadline = clock::now() + std::chrono::duration<double>(seconds);
    do {
        tally on_gpu;
        TRY(run(s));
        TRY(cudaMemcpy(&on_gpu, s.now.totals, sizeof on_gpu, cudaMemcpyDeviceToHost));
        count.instances = on_gpu.instances + s.on_cpu.instances;
        count.weak = on_gpu.weak + s.on_cpu.weak;
        count.stalled =
            on_gpu.stalls != 0 || (count.instances < instances && clock::now() > deadline);
    } while (count.instances < instances && !count.stalled);
    return cudaSuccess;
}

} // namespace
} // namespace litmus

const char *litmus_name(int test) {
    return size_t(test) < std::size(litmus::tests) ? litmus::tests[test].name : nullptr;
}

const char *litmus_run(int test, uint64_t instances, double seconds, litmus_result *result) {
    if (!litmus_name(test))
        return "there is no test with that number";
    const litmus::test &chosen = litmus::tests[test];
    cudaError_t error = litmus::count_outcomes(chosen.ordered, instances, seconds, result->ordered);
    if (error == cudaSuccess)
        error = litmus::count_outcomes(chosen.twin, instances, seconds, result->twin);
    if (error != cudaSuccess)
        return cudaGetErrorString(error);
    result->verdict = result->ordered.weak != 0                         ? LITMUS_FAILED
                      : result->ordered.stalled || result->twin.stalled ? LITMUS_STALLED
                      : result->twin.weak == 0                          ? LITMUS_INCONCLUSIVE
                                                                        : LITMUS_PASSED;
    return nullptr;
}
