/* HyperLogLog's tuning constants. They change its speed and its use of memory. */
#ifndef SATOM_HLL_POLICY_H
#define SATOM_HLL_POLICY_H

enum {
    /* A GPU block refreshes its filter each time that its items have grown this many times. */
    REFRESH_GROWTH = 8,
    /* Reading this many registers costs about as much as admitting one item. */
    REGISTERS_PER_ITEM = 32,
    /* A grid begins with a lead-in if it has this many threads for each register, and this many
     * items for each thread. The first refresh after that comes at the given tile. */
    LEAD_IN_THREADS_PER_REGISTER = 4,
    LEAD_IN_ITEMS_PER_THREAD = 16,
    REFRESH_AFTER_LEAD_IN = 4
};

/* A CPU thread hashes the strings below this length in groups of one length. */
enum { GROUPED_LENGTHS = 128, GROUP_SIZE = 32 };

/* It looks for an interrupt after this many bytes of the longer ones. */
enum { LONG_BYTES_PER_SLICE = 1 << 22 };

#endif
