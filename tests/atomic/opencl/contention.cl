/* Four groups of one item each meet on the same words, for long enough that a CPU's threads
 * overlap and the loops have to retry. */
#include <satom/atomic.h>

#define RELAXED SATOM_RELAXED
#define DEV SATOM_DEVICE

enum { GROUPS = 4, ROUNDS = 100001 };

struct cells {
    double real;
    ulong product;
    float single;
    uchar own[GROUPS]; /* one byte for each group */
    ushort count;
};

__kernel void contend(__global int *spurious_failures, __global struct cells *c) {
    __global uchar *own = &c->own[get_group_id(0)];
    for (uint round = 0; round < ROUNDS; ++round) {
        uchar expected = (uchar)round;
        if (!satom_compare_exchange(own, &expected, round + 1, RELAXED, RELAXED, DEV))
            satom_store_add(spurious_failures, 1, RELAXED, DEV);
        satom_store_add(&c->count, 1, RELAXED, DEV);
        satom_store_add_exact(&c->single, 1, RELAXED, DEV);
        satom_store_sub(&c->real, 1, RELAXED, DEV);
        ulong before, after;
        satom_update(&c->product, before, after, before * 3 + 1, RELAXED, DEV);
    }
}

__kernel void judge(__global int *wrong, __global struct cells *c) {
    ulong product = 0;
    for (uint i = 0; i < GROUPS * ROUNDS; ++i)
        product = product * 3 + 1;
    *wrong = (c->count != (ushort)(GROUPS * ROUNDS)) | (c->single != GROUPS * ROUNDS) << 1 |
             (c->real != -GROUPS * ROUNDS) << 2 | (c->product != product) << 3;
}

/* An item reads before it adds, so it cannot have read the final count. PoCL keeps one copy for the
 * whole group of a value that it takes to be the same in all items. */
__kernel void across_barrier(__global int *wrong, __global void *scratch) {
    __local uint count;
    if (get_local_id(0) == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint seen = satom_load(&count, RELAXED, SATOM_BLOCK);
    const uint ticket = satom_fetch_add(&count, 1, RELAXED, SATOM_BLOCK);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (seen > ticket)
        satom_store_add(wrong, 1, RELAXED, DEV);
}
