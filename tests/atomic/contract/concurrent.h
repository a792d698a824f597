/* What needs many threads, and lies outside the matrix. */
#ifndef CONTRACT_CONCURRENT_H
#define CONTRACT_CONCURRENT_H

#include "serial.h"

enum { WORK_ITEMS = 1000 };

struct contended {
    satom_u128 mirrored; /* its halves are always equal */
    satom_f64x2 complex_sum;
    satom_f32x2 short_complex_sum;
    float not_a_number;
    unsigned chain, chain_steps, torn;
    unsigned char capped;
    unsigned lock, guarded;
};

CONTRACT unsigned next_link(unsigned link) {
    return link * 5 + 1;
}

CONTRACT void prepare_contended(SPACE struct contended *c) {
    for (size_t i = 0; i < sizeof *c; ++i)
        ((SPACE unsigned char *)c)[i] = 0;
    c->not_a_number = NAN;
}

CONTRACT void contend(SPACE struct contended *c, unsigned item) {
    const satom_f64x2 z = {1, 2};
    const satom_f32x2 short_z = {1, 2};
    satom_store_add(&c->complex_sum, z, SATOM_RELAXED, DEV);
    satom_store_add(&c->short_complex_sum, short_z, SATOM_RELAXED, DEV);
    satom_store_mul(&c->not_a_number, 2, SATOM_RELAXED, DEV);

    unsigned before, after;
    satom_update(&c->chain, before, after, next_link(before), SATOM_ACQ_REL, DEV);
    satom_store_add(&c->chain_steps, after - before, SATOM_RELAXED, DEV);
    unsigned char low, high;
    satom_update(&c->capped, low, high, (unsigned char)(low + (low < 200)), SATOM_RELAXED, DEV);

#if HAS_WIDE_CELLS
    const satom_u128 pair = {item, item};
    satom_store(&c->mirrored, pair, SATOM_RELAXED, DEV);
    const satom_u128 seen = satom_load(&c->mirrored, SATOM_RELAXED, DEV);
    satom_store_add(&c->torn, seen.lo != seen.hi, SATOM_RELAXED, DEV);
#endif

    /* ThreadSanitizer sees a race on `guarded` unless the two orders reach the builtins. */
    if (item % 10 == 0) {
        while (
            satom_fetch_max(&c->lock, 1, SATOM_ACQUIRE, DEV)) { /* pairs with the release below */
        }
        c->guarded++;
        satom_store_mul(&c->lock, 0, SATOM_RELEASE, DEV); /* pairs with the next acquire above */
    }
}

CONTRACT int check_contended(const SPACE struct contended *c) {
    unsigned chain = 0;
    for (int i = 0; i < WORK_ITEMS; ++i)
        chain = next_link(chain);
    EXPECT(c->complex_sum.x == WORK_ITEMS && c->complex_sum.y == 2 * WORK_ITEMS);
    EXPECT(c->short_complex_sum.x == WORK_ITEMS && c->short_complex_sum.y == 2 * WORK_ITEMS);
    EXPECT(isnan(c->not_a_number));
    EXPECT(c->chain == chain && c->chain_steps == chain && c->capped == 200);
    EXPECT(c->torn == 0 && c->guarded == WORK_ITEMS / 10);
    return 0;
}

#endif
