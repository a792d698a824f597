/* Message passing and store buffering between pairs of groups of one item. Each result counts the
 * outcomes that STORE and LOAD forbid if they are strong enough. */
#include <satom/atomic.h>

enum { TRIALS = 8192, LINE = 32 };

struct trial {
    int x[LINE], y[LINE], arrivals[LINE];
};

/* Lets both sides start together, unless the other is long in coming. */
static void meet(__global struct trial *t) {
    atomic_inc(t->arrivals);
    for (int tries = 1 << 17; tries && atomic_or(t->arrivals, 0) % 2; --tries) {
    }
}

#define EACH_TRIAL(t)                                                                              \
    for (__global struct trial *t = trials + get_group_id(0) / 2; t < trials + TRIALS;             \
         t += get_num_groups(0) / 2)

__kernel void pass_messages(__global int *stale, __global struct trial *trials) {
    EACH_TRIAL(t) {
        /* Reading beside the message brings its line into the cache. */
        const int beside = t->x[2];
        meet(t + beside);
        if (get_group_id(0) % 2) {
            t->x[1] = 1;
            satom_store(&t->y[1], 1, STORE, SATOM_DEVICE); /* pairs with the load below */
            continue;
        }
        int sent = 0;
        for (int tries = 256; tries && !sent; --tries)
            sent = satom_load(&t->y[1], LOAD, SATOM_DEVICE);
        if (sent && !t->x[1])
            atomic_inc(stale);
    }
}

__kernel void buffer_stores(__global int *unused, __global struct trial *trials) {
    const int side = (int)get_group_id(0) % 2;
    EACH_TRIAL(t) {
        meet(t);
        satom_store(side ? t->x : t->y, 1, STORE, SATOM_DEVICE);
        t->arrivals[1 + side] = !satom_load(side ? t->y : t->x, LOAD, SATOM_DEVICE);
    }
}

__kernel void both_missed(__global int *count, __global struct trial *trials) {
    for (int i = 0; i < TRIALS; ++i)
        *count += trials[i].arrivals[1] && trials[i].arrivals[2];
}
