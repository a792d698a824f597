/* Rehashing in place, on either device. The overflow bits are cleared. Each entry then settles: it
 * moves to the first free slot of its probe sequence. Last, a sweep empties the tombstones that no
 * search needs to pass. */
#ifndef SATOM_MAP_REHASH_H
#define SATOM_MAP_REHASH_H

#include "work.h"

/* Moves a slot's entry to the first vacancy on its way, if any, and sets the bits of the buckets
 * that it passes. Only the slot's own thread moves an entry out of it. */
SATOM_INLINE void settle_slot(satom_map_view view, satom_map_shape shape, uint32_t bucket, int cell,
                              int number) {
    satom_u64 *words = satom_map_cell(view, shape, bucket, cell);
    const satom_u128 seen =
        satom_map_is_wide(shape)
            ? satom_map_load_pair(words)
            : satom_make_bits(satom_load(words, SATOM_RELAXED, SATOM_MAP_SCOPE), 0);
    satom_map_slot slot = {cell, number * 8 * satom_map_slot_bytes(shape), seen.lo, seen.hi};
    const satom_u64 key = satom_map_key_in(shape, slot), tombstone = satom_map_tombstone(shape);
    if (satom_map_is_sentinel(shape, key))
        return;

    for (satom_map_probe probe = satom_map_first_probe(view, shape, key); probe.bucket != bucket;) {
        const satom_map_bucket earlier = satom_map_read(view, shape, probe.bucket);
        const satom_map_slot vacant = satom_map_match(shape, &earlier, tombstone, 1);
        if (vacant.cell < 0) {
            satom_map_note_passing(view, &probe);
            if (!satom_map_advance(view, &probe))
                return;
        } else if (satom_map_claim(shape, satom_map_cell(view, shape, probe.bucket, vacant.cell),
                                   vacant, key, satom_map_value_in(shape, slot))) {
            while (!satom_map_replace(shape, words, &slot.word, slot.shift, satom_map_empty(shape),
                                      tombstone)) {
            }
            return;
        }
    }
}

/* Empties the tombstones of a cell whose bucket no key passes. */
SATOM_INLINE void sweep_cell(satom_map_view view, satom_map_shape shape, uint32_t bucket,
                             int cell) {
    if (((const uint8_t *)view.overflow)[bucket] != 0)
        return;
    satom_u64 *word = satom_map_cell(view, shape, bucket, cell);
    for (int shift = 0; shift < 64; shift += 8 * satom_map_slot_bytes(shape))
        if ((*word >> shift & satom_map_empty(shape)) == satom_map_tombstone(shape))
            *word |= satom_map_empty(shape) << shift;
}

/* One cell's part in WALK_SETTLES or WALK_SWEEPS. The sentinel bucket has no tombstones. */
SATOM_INLINE void rehash_cell(const map_walk *walk, satom_map_shape shape, uint64_t cell_in_table) {
    const satom_map_view view = walk->table.view;
    const uint32_t bucket = (uint32_t)(cell_in_table / SATOM_MAP_BUCKET_CELLS);
    const int cell = (int)(cell_in_table % SATOM_MAP_BUCKET_CELLS);
    if (bucket >= satom_map_sentinel_bucket(view))
        return;
    if (walk->purpose == WALK_SWEEPS)
        sweep_cell(view, shape, bucket, cell);
    else
        for (int number = 0; number < slots_in_cell(shape); ++number)
            settle_slot(view, shape, bucket, cell, number);
}

#endif
