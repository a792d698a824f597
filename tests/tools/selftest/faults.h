/* Goes ahead of the self-test's sources, and spoils three of the header's calls. */
#ifndef SELFTEST_FAULTS_H
#define SELFTEST_FAULTS_H

#include <satom/atomic.h>

/* A wrong value. */
#undef satom_fetch_maximum
#define satom_fetch_maximum satom_fetch_max

/* A lost order. */
#undef satom_store
#define satom_store(p, v, order, scope)                                                            \
    SATOM_STORE(satom_store, SATOM_OP_STORE, p, v, SATOM_RELAXED, scope)

/* A crash or a hang, on request. */
#ifndef __CUDACC__
#include <signal.h>
#include <stdlib.h>

static inline void stop_on_request(void) {
    const char *number = getenv("FAULT_SIGNAL");
    if (number)
        raise((int)strtol(number, NULL, 10));
}

#undef satom_store_nand
#define satom_store_nand(p, v, order, scope)                                                       \
    (stop_on_request(), (void)satom_fetch_nand(p, v, order, scope))
#endif

#endif
