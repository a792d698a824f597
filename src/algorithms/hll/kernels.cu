/* Almost no item raises a register, so each block keeps a filter in shared memory that turns most
 * items away before they reach global memory. */
#include "batch.h"
#include "policy.h"
#include "primitives/fault.cuh"
#include "primitives/loads.cuh"

namespace {

/* Holds a level of 4 bits for each group of registers. No register of the group will end up below
 * it, so an item of that rank or less can be dropped. A level that is too low only costs time, so
 * threads may overwrite each other's. The lowest level drops most items without even a load. */
class filter {
  public:
    __device__ filter(const hll_batch &batch, uint32_t items_per_tile)
        : batch(batch), words(shared_memory()),
          word_count((1U << batch.sketch.precision >> batch.group_shift) / levels_per_word),
          next_refresh(
              max((1U << batch.sketch.precision) / REGISTERS_PER_ITEM / items_per_tile, 1)) {
        across_block(word_count, [&](uint32_t i) { words[i] = 0; });
        __syncthreads();
    }

    __device__ __forceinline__ void offer(satom_hll_hit hit) const {
        const uint32_t tail = uint32_t(hit.tail >> 32);
        if (tail > all_ones >> lowest_level)
            return;
        const uint32_t group = hit.index >> batch.group_shift;
        uint32_t *const word = &words[group / levels_per_word];
        const uint32_t seen = satom_load(word, SATOM_RELAXED, IN_BLOCK);
        const uint32_t shift = group % levels_per_word * 4;
        if (tail <= all_ones >> (seen >> shift & top_level))
            admit(hit, word, seen, shift);
    }

    /* What the other blocks have seen is worth a look each time that it has grown severalfold. The
     * whole block calls this. */
    __device__ __forceinline__ void before_tile(uint64_t done, uint64_t left) {
        if (done != next_refresh || left < done / 2)
            return;
        next_refresh *= REFRESH_GROWTH;
        refresh();
    }

    /* Fills the filter from the registers that the lead-in has raised. */
    __device__ __forceinline__ void end_lead_in() {
        __syncthreads();
        refresh();
        next_refresh = REFRESH_AFTER_LEAD_IN;
    }

  private:
    static constexpr uint32_t levels_per_word = 8, top_level = 15, all_ones = 0xffffffff;

    __device__ __forceinline__ void refresh() {
        uint32_t lowest = top_level;
        across_block(word_count, [&](uint32_t i) {
            satom_store(&words[i], levels_for(i, lowest), SATOM_RELAXED, IN_BLOCK);
        });
        while (__syncthreads_and(lowest > lowest_level))
            ++lowest_level;
    }

    __device__ __forceinline__ void admit(satom_hll_hit hit, uint32_t *word, uint32_t seen,
                                          uint32_t shift) const {
        uint32_t *const cell = &batch.sketch.registers[hit.index];
        const uint32_t rank = satom_hll_rank(hit);
        if (batch.group_shift == 0 && rank <= top_level) {
            /* Of the block's threads that hold this item, only the one that wins goes on. There is
             * no retry: a warp can stay split after such a loop, and run ten times slower. */
            const uint32_t raised = (seen & ~(top_level << shift)) | rank << shift;
            satom_compare_exchange(word, &seen, raised, SATOM_RELAXED, SATOM_RELAXED, IN_BLOCK);
            if ((seen >> shift & top_level) >= rank)
                return;
        } else if (satom_load(cell, SATOM_RELAXED, SATOM_BLOCK | SATOM_GLOBAL) >= rank) {
            /* The filter cannot remember this item. Block scope lets the L1 cache answer, and a
             * stale rank is only ever too low. */
            return;
        }
        satom_store_max(cell, rank, SATOM_RELAXED, IN_GRID);
    }

    /* Also lowers `overall` to the lowest of them. */
    __device__ uint32_t levels_for(uint32_t word, uint32_t &overall) const {
        const uint32_t count = levels_per_word << batch.group_shift;
        const auto *quads =
            reinterpret_cast<const uint4 *>(batch.sketch.registers + size_t(word) * count);
        uint32_t levels = 0, lowest = top_level;
#pragma unroll 1
        for (uint32_t first = 0; first < count; first += 8, quads += 2) {
            const uint4 a = __ldcg(quads), b = __ldcg(quads + 1);
            const uint32_t ranks[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
            for (uint32_t i = 0; i < 8; ++i) {
                lowest = min(lowest, ranks[i]);
                if (((first + i + 1) & ((1 << batch.group_shift) - 1)) == 0) {
                    levels = levels >> 4 | lowest << 28;
                    overall = min(overall, lowest);
                    lowest = top_level;
                }
            }
        }
        return levels;
    }

    const hll_batch &batch;
    uint32_t *words;
    uint32_t word_count;
    uint32_t next_refresh;
    uint32_t lowest_level = 0;
};

template <int Profile, int Type>
__device__ __forceinline__ void add_numbers(span items, const hll_batch &batch) {
    filter gate(batch, TILE_BYTES / SATOM_BYTES(Type));
    const auto offer = [&](uint64_t bits) {
        gate.offer(satom_hll_number_hit(Profile, batch.sketch.precision, Type, bits));
    };
    /* An empty filter would admit all of the first tiles. If one item for each thread is enough to
     * fill the registers, the grid offers those first, as a lead-in. Offering them again does no
     * harm. */
    const uint32_t threads = gridDim.x * BLOCK_THREADS;
    const bool leads_in = threads >> batch.sketch.precision >= LEAD_IN_THREADS_PER_REGISTER &&
                          items.count / LEAD_IN_ITEMS_PER_THREAD >= threads;
    read_span<Type>(items, offer, [&](uint32_t done, uint32_t left) {
        if (done == 0 && leads_in) {
            across_grid(threads, [&](uint32_t i) { offer(read_element(Type, items.data, i)); });
            gate.end_lead_in();
        }
        gate.before_tile(done, left);
    });
}

enum string_outcome { STRING_HIT, STRING_IGNORED, STRING_BAD };

__device__ __forceinline__ string_outcome string_hit(const hll_batch *batch, uint64_t i,
                                                     satom_hll_hit *hit) {
    byte_string s;
    if (!bit_at(batch->validity, i))
        return STRING_IGNORED;
    if (!find_string(&batch->strings, i, &s))
        return STRING_BAD;
    if (!satom_hll_takes_string(batch->sketch.profile, s.length))
        return STRING_IGNORED;
    *hit = satom_hll_string_hit(batch->sketch.profile, batch->sketch.precision, s.bytes, s.length);
    return STRING_HIT;
}

} // namespace

#define ADD_KERNEL(profile, type)                                                                  \
    KERNEL add_##profile##_##type(span items, const __grid_constant__ hll_batch batch) {           \
        add_numbers<SATOM_HLL_##profile, SATOM_##type>(items, batch);                              \
    }
COMMON_TYPES(ADD_KERNEL)

/* Strings and narrow numbers, one to a thread at a time. */
KERNEL add_any(const __grid_constant__ hll_batch batch) {
    filter gate(batch, BLOCK_THREADS);
    const uint64_t stride = uint64_t(gridDim.x) * BLOCK_THREADS;
    const uint64_t rounds = DIVIDE_UP(batch.count, stride);
    for (uint64_t done = 0; done < rounds; ++done) {
        gate.before_tile(done, rounds - done);
        __syncwarp();
        const uint64_t i = (done * gridDim.x + blockIdx.x) * BLOCK_THREADS + threadIdx.x;
        if (i >= batch.count)
            continue;
        satom_hll_hit hit;
        string_outcome outcome = STRING_HIT;
        if (batch.type == STRINGS)
            outcome = string_hit(&batch, i, &hit);
        else
            hit = satom_hll_number_hit(batch.sketch.profile, batch.sketch.precision, batch.type,
                                       read_element(batch.type, batch.items, i));
        if (outcome == STRING_HIT)
            gate.offer(hit);
        else if (outcome == STRING_BAD)
            note_bad_position(batch.faults, i);
    }
    settle_fault(batch.faults, [&](uint64_t i) { return bad_string(&batch.strings, i); });
}

KERNEL merge(const __grid_constant__ merge_params params) {
    across_grid(1U << params.from.precision,
                [&](uint32_t index) { merge_register(&params, index); });
}
