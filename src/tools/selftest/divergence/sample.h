/* The calls that `satom selftest` makes from divergent code: each kind of warp combining, and each
 * path of harness/divergence.cuh. */
#ifndef SELFTEST_DIVERGENCE_SAMPLE_H
#define SELFTEST_DIVERGENCE_SAMPLE_H

/* clang-format off */
/*       op        type  form   order    scope   space    path */
#define DIVERGENT_CASES(X)                                      \
    X(minimum,  f32,  fetch, relaxed, device, unnamed, calls)      \
    X(maximum,  f64,  fetch, acq_rel, device, unnamed, branches)   \
    X(add,      u8,   fetch, relaxed, device, unnamed, loops)      \
    X(add,      f16,  fetch, relaxed, device, generic, warp_calls) \
    X(mul,      u32,  store, release, system, global,  locks)      \
    X(exchange, u16,  fetch, acquire, block,  shared,  turns)      \
    X(xor,      u8,   fetch, seq_cst, device, generic, branches)
/* clang-format on */

/* The name that harness/case.h reads. */
#define DIVERGENT_NAME(op, type, form, order, scope, space, path)                                  \
    divergent__##op##__##type##__##form##__##order##__any__##scope##__##space##__##path

#endif
