/* What the card's memory can do, which bounds every structure. */
#include "../harness/gpu.cuh"

namespace {

using word = unsigned long long;

/* The stores that never happen keep the loads alive. */
void time_memory() {
    constexpr uint64_t words = 1 << 28, accesses = 100'000'000, vectors_each = 4;
    constexpr uint64_t threads = words / 2 / vectors_each;
    const array<word> memory(words);
    word *const data = memory.data;
    const auto clear = [&] { memory.set_bytes(0); };
    const auto read_in_order = [=] __device__(uint64_t i) {
        unsigned mixed = 0;
        for (uint64_t part = 0; part < vectors_each; ++part) {
            const uint4 vector = __ldcs(reinterpret_cast<const uint4 *>(data) + part * threads + i);
            mixed |= vector.x | vector.y | vector.z | vector.w;
        }
        if (mixed == 0)
            data[0] = 0;
    };
    const auto read = [=] __device__(uint64_t i) {
        if (data[scrambled<uint32_t>(i) % words] != 0)
            data[0] = 0;
    };
    const auto swap = [=] __device__(uint64_t i) {
        if (atomicCAS(&data[scrambled<uint32_t>(i) % words], 0, i + 1) == ~0ULL)
            data[0] = 0;
    };

    start_table("The card's memory", "G/s", "rate");
    fill(memory, [] __device__(uint64_t i) { return scrambled<word>(i + 1); });
    if (const char *name = "bytes read in order"; is_wanted(name))
        print_row(name, "",
                  {rate(words * sizeof(word), [&] { for_each(threads, read_in_order); })});
    if (const char *name = "random reads of 8 bytes"; is_wanted(name))
        print_row(name, "", {rate(accesses, clear, [&] { for_each(accesses, read); })});
    if (const char *name = "random CASes of 8 bytes"; is_wanted(name))
        print_row(name, "", {rate(accesses, clear, [&] { for_each(accesses, swap); })});
}

} // namespace

int main() {
    attempt("memory", time_memory);
    return exit_status;
}
