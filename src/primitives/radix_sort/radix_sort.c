#include "radix_sort.h"
#include "pass.h"
#include "primitives/scan/scan.h"
#include "runtime/cpu/threads.h"
#include "runtime/cuda/launch.h"

extern const gpu_image satom_radix_sort_image;

static interval words_of(const radix_pass *pass, uint64_t tile) {
    return (interval){tile * CPU_TILE_WORDS, LESSER((tile + 1) * CPU_TILE_WORDS, pass->count)};
}

static void count_digits(void *shared, worker me) {
    const radix_pass pass = *(const radix_pass *)shared;
    FOR_EACH_SLICE (tiles, me, share_of(pass.tiles, me), CPU_TILE_WORDS)
        for (uint64_t tile = tiles.begin; tile < tiles.end; ++tile) {
            uint32_t counts[DIGITS] = {0};
            for (interval rest = words_of(&pass, tile); rest.begin < rest.end; ++rest.begin)
                ++counts[digit_of(&pass, pass.from[rest.begin])];
            for (uint32_t digit = 0; digit < DIGITS; ++digit)
                *place_of(&pass, digit, tile) = counts[digit];
        }
}

static void move_words(void *shared, worker me) {
    const radix_pass pass = *(const radix_pass *)shared;
    FOR_EACH_SLICE (tiles, me, share_of(pass.tiles, me), CPU_TILE_WORDS)
        for (uint64_t tile = tiles.begin; tile < tiles.end; ++tile) {
            uint32_t next[DIGITS];
            for (uint32_t digit = 0; digit < DIGITS; ++digit)
                next[digit] = (uint32_t)*place_of(&pass, digit, tile);
            for (interval rest = words_of(&pass, tile); rest.begin < rest.end; ++rest.begin)
                pass.to[next[digit_of(&pass, pass.from[rest.begin])]++] = pass.from[rest.begin];
        }
}

static satom_status over_tiles(satom_stream *stream, team_work *on_cpu, const char *kernel,
                               radix_pass *pass) {
    enum { WARPS = BLOCK_THREADS / WORD_BITS };
    if (!on_gpu(stream))
        return satom_run_team(stream, satom_team_size(stream, pass->count), on_cpu, pass);
    const launch what = {.image = &satom_radix_sort_image,
                         .kernel = kernel,
                         .shared_bytes = sizeof(uint32_t) * WARPS * DIGITS};
    return satom_launch(stream, what, pass->tiles, pass);
}

static uint64_t tiles_for(const satom_stream *stream, uint64_t count) {
    const uint64_t tile_words = on_gpu(stream) ? GPU_TILE_WORDS : CPU_TILE_WORDS;
    return DIVIDE_UP(count, tile_words);
}

uint64_t satom_radix_scratch_bytes(const satom_stream *stream, uint64_t count) {
    return (count + DIGITS * tiles_for(stream, count) + 1) * sizeof(uint64_t);
}

satom_status satom_radix_sort(satom_stream *stream, uint64_t **words, uint64_t count,
                              uint32_t low_bit, uint32_t end_bit, void *scratch) {
    radix_pass pass = {.to = scratch,
                       .count = count,
                       .tiles = tiles_for(stream, count),
                       .places = (satom_u64 *)scratch + count};
    for (pass.shift = low_bit; pass.shift < end_bit; pass.shift += DIGIT_BITS) {
        uint64_t *const from = *words;
        pass.from = from;
        TRY(over_tiles(stream, count_digits, "count_digits", &pass));
        TRY(scan(stream, SCAN_SUMS, pass.places, DIGITS * pass.tiles));
        TRY(over_tiles(stream, move_words, "move_words", &pass));
        *words = pass.to;
        pass.to = from;
    }
    return SATOM_OK;
}
