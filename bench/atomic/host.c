/* satom beside the compiler's __atomic builtins, on one thread. */
#define _GNU_SOURCE
#include "../harness/rows.h"

#include <satom/atomic.h>

enum { CELLS = 1024, OPERATIONS = 1 << 18, REPEATS = 15 };

/* A CAS loop on the builtins, as one would write it for the operations that they lack. */
#define BUILTIN_LOOP(Type, expression, order)                                                      \
    __extension__({                                                                                \
        Type old, next;                                                                            \
        __atomic_load(cell, &old, __ATOMIC_RELAXED);                                               \
        do                                                                                         \
            next = (Type)(expression);                                                             \
        while (!__atomic_compare_exchange(cell, &old, &next, 1, order, __ATOMIC_RELAXED));         \
        old;                                                                                       \
    })

#define INTEGER_ROWS(X, t, Type, o)                                                                \
    X(load, t, Type, o, satom_load(cell, SATOM_##o, SATOM_SYSTEM),                                 \
      __atomic_load_n(cell, __ATOMIC_##o))                                                         \
    X(store, t, Type, o, (satom_store(cell, v, SATOM_##o, SATOM_SYSTEM), v),                       \
      (__atomic_store_n(cell, v, __ATOMIC_##o), v))                                                \
    X(exchange, t, Type, o, satom_exchange(cell, v, SATOM_##o, SATOM_SYSTEM),                      \
      __atomic_exchange_n(cell, v, __ATOMIC_##o))                                                  \
    X(cas, t, Type, o, satom_compare_exchange(cell, &v, 1, SATOM_##o, SATOM_##o, SATOM_SYSTEM),    \
      __atomic_compare_exchange_n(cell, &v, 1, 0, __ATOMIC_##o, __ATOMIC_##o))                     \
    X(add, t, Type, o, satom_fetch_add(cell, v, SATOM_##o, SATOM_SYSTEM),                          \
      __atomic_fetch_add(cell, v, __ATOMIC_##o))                                                   \
    X(or, t, Type, o, (satom_store_or(cell, v, SATOM_##o, SATOM_SYSTEM), v),                       \
      (__atomic_fetch_or(cell, v, __ATOMIC_##o), v))                                               \
    X(min, t, Type, o, satom_fetch_min(cell, v, SATOM_##o, SATOM_SYSTEM),                          \
      BUILTIN_LOOP(Type, v < old ? v : old, __ATOMIC_##o))                                         \
    X(mul, t, Type, o, satom_fetch_mul(cell, v, SATOM_##o, SATOM_SYSTEM),                          \
      BUILTIN_LOOP(Type, old *v, __ATOMIC_##o))

#define FLOAT_ROWS(X, t, Type, o)                                                                  \
    X(add, t, Type, o, satom_fetch_add(cell, v, SATOM_##o, SATOM_SYSTEM),                          \
      BUILTIN_LOOP(Type, old + v, __ATOMIC_##o))

#define ROWS_AT(X, o)                                                                              \
    INTEGER_ROWS(X, u8, satom_u8, o)                                                               \
    INTEGER_ROWS(X, u32, satom_u32, o)                                                             \
    INTEGER_ROWS(X, u64, satom_u64, o)                                                             \
    FLOAT_ROWS(X, f32, float, o)                                                                   \
    FLOAT_ROWS(X, f64, double, o)
#define ROWS(X) ROWS_AT(X, RELAXED) ROWS_AT(X, SEQ_CST)

/* Each gives a sum of the results and the cells, on which the two contenders must agree. The
 * alignment keeps a loop's place in memory from deciding its speed. */
#define LOOP(name, Type, call)                                                                     \
    __attribute__((noinline, aligned(64))) static double name(void) {                              \
        static Type cells[CELLS];                                                                  \
        Type sum = 0;                                                                              \
        for (unsigned i = 0; i < OPERATIONS; ++i) {                                                \
            Type *cell = &cells[i % CELLS], v = (Type)(i % 4);                                     \
            (void)v;                                                                               \
            sum += (Type)(call);                                                                   \
        }                                                                                          \
        return (double)sum + (double)cells[3];                                                     \
    }
#define LOOPS(op, t, Type, o, ours, theirs)                                                        \
    LOOP(ours_##op##_##t##_##o, Type, ours) LOOP(theirs_##op##_##t##_##o, Type, theirs)
ROWS(LOOPS)

static double now(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

static int time_row(const char *name, const char *order, double (*ours)(void),
                    double (*theirs)(void)) {
    if (!is_wanted(name))
        return 0;
    double our_best = 1e9, their_best = 1e9;
    for (int repeat = 0; repeat < REPEATS; ++repeat) {
        const double start = now(), our_sum = ours();
        const double middle = now(), their_sum = theirs(), end = now();
        if (our_sum != their_sum) {
            fprintf(stderr, "%s: the results differ\n", name);
            return 1;
        }
        our_best = middle - start < our_best ? middle - start : our_best;
        their_best = end - middle < their_best ? end - middle : their_best;
    }
    const double rates[] = {OPERATIONS / our_best / 1e6, OPERATIONS / their_best / 1e6};
    print_row(name, order, rates, 2);
    return 0;
}

int main(void) {
    int failed = 0;
    start_table("Atomics on the host", "M/s", "satom\tbuiltin");
#define TIME(op, t, Type, o, ours, theirs)                                                         \
    failed |= time_row(#op " " #t, SATOM_##o == SATOM_RELAXED ? "relaxed" : "seq_cst",             \
                       ours_##op##_##t##_##o, theirs_##op##_##t##_##o);
    ROWS(TIME)
    return failed;
}
