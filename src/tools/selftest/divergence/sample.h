/* The calls that `satom selftest` makes from divergent code: each kind of warp combining, and each
 * path of harness/divergence.cuh. */
#ifndef SELFTEST_DIVERGENCE_SAMPLE_H
#define SELFTEST_DIVERGENCE_SAMPLE_H

/* clang-format off */
/*    op        type form   order    scope   space    path        rival */
#define DIVERGENT_CASES(X)                                                  \
    X(minimum,  f32, fetch, relaxed, device, unnamed, calls,      max)      \
    X(minimum,  f64, fetch, acq_rel, device, unnamed, branches,   max)      \
    X(maximum,  f32, fetch, relaxed, device, unnamed, turns,      min)      \
    X(add,      u8,  fetch, relaxed, device, unnamed, loops,      add)      \
    X(add,      f16, fetch, relaxed, device, generic, warp_calls, add)      \
    X(mul,      u32, store, release, system, global,  locks,      mul)      \
    X(or,       u8,  fetch, seq_cst, device, generic, branches,   and)
/* clang-format on */

/* The name that harness/case.h reads. */
#define DIVERGENT_NAME(op, type, form, order, scope, space, path)                                  \
    divergent__##op##__##type##__##form##__##order##__any__##scope##__##space##__##path

#endif
