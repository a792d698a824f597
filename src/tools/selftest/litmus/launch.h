/* What gpu.c and kernels.cu must agree on. One launch is a round: each group of blocks runs LANES
 * instances side by side, with one block for each role. */
#ifndef LITMUS_LAUNCH_H
#define LITMUS_LAUNCH_H

#include "mailboxes.h"

enum { LANES = 128, WORDS_PER_INSTANCE = 6 };

struct tally {
    unsigned long long instances, weak, stalls;
};

/* Every kernel's one parameter. */
struct round_setup {
    unsigned number;
    unsigned instances; /* a power of two */
    unsigned *memory;   /* WORDS_PER_INSTANCE arrays, and a last one for start_together; all zero */
    struct tally *totals;
    struct mailboxes *boxes;
    int shape_test; /* which one the kernels shape_ordered, shape_twin and shape_judge are to take
                     */
};

/* The tests beyond the shapes. Each has the kernels <id>_ordered and <id>_twin.
 *    id, title, the host's side, roles, the GPU's side */
/* clang-format off */
#define LITMUS_PROGRAMS(X)                                                                         \
    X(native_flag,  "flag for plain data, native updates",   idiom, 2, flag<lone_native_updates>)  \
    X(narrow_flag,  "flag for plain data, narrow updates",   idiom, 2, flag<lone_narrow_updates>)  \
    X(looped_flag,  "flag for plain data, CAS loops",        idiom, 2, flag<lone_cas_loops>)       \
    X(narrow_peers, "flag for a whole warp, narrow updates", idiom, 2, flag<peers_narrow_or>)      \
    X(looped_peers, "flag for a whole warp, CAS loops",      idiom, 2, flag<peers_cas_loop>)       \
    X(lock,         "ticket lock",                           idiom, MOST_ROLES, ticket_lock)       \
    X(ring,         "queue",                                 idiom, 2, queue)                      \
    X(outbound,     "message passing, GPU to CPU",           receiver, 1, send_to_cpu)             \
    X(inbound,      "message passing, CPU to GPU",           sender, 1, receive_from_cpu)
/* clang-format on */

#endif
