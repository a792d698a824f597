/* The calls that `satom selftest` makes: every operation on every type, each in one way. Every way
 * for each would cost the build many minutes. */
#ifndef SELFTEST_VALUES_SAMPLE_H
#define SELFTEST_VALUES_SAMPLE_H

/* clang-format off */

/* The includer defines CASE.       form   order    scope    space */
#define WAY_A(op, type) CASE(op, type, fetch, relaxed, device,  unnamed)
#define WAY_B(op, type) CASE(op, type, fetch, seq_cst, system,  global)
#define WAY_C(op, type) CASE(op, type, fetch, acquire, block,   shared)
#define WAY_D(op, type) CASE(op, type, fetch, acq_rel, device,  generic)
#define WAY_E(op, type) CASE(op, type, fetch, release, cluster, global)
#define WAY_F(op, type) CASE(op, type, fetch, relaxed, thread,  unnamed)
#define WAY_S(op, type) CASE(op, type, store, relaxed, device,  generic)
#define WAY_T(op, type) CASE(op, type, store, release, block,   shared)
#define WAY_U(op, type) CASE(op, type, store, seq_cst, device,  global)
#define WAY__(op, type)

#define NARROW(op, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15)  \
    WAY_##w1(op, i8)     WAY_##w2(op, i16)     WAY_##w3(op, i32)  WAY_##w4(op, i64)   \
    WAY_##w5(op, u8)     WAY_##w6(op, u16)     WAY_##w7(op, u32)  WAY_##w8(op, u64)   \
    WAY_##w9(op, f16)    WAY_##w10(op, bf16)   WAY_##w11(op, f32) WAY_##w12(op, f64)  \
    WAY_##w13(op, f16x2) WAY_##w14(op, bf16x2) WAY_##w15(op, f32x2)
#define WIDE(op, w1, w2, w3) WAY_##w1(op, u128) WAY_##w2(op, f32x4) WAY_##w3(op, f64x2)

/*                    signed       unsigned     floats       pairs */
#define COMMON_CASES                                                  \
    NARROW(load,      A, B, C, F,  C, A, B, A,  B, C, A, B,  C, B, A) \
    NARROW(store,     S, T, U, S,  U, S, T, U,  T, U, S, T,  U, T, S) \
    NARROW(exchange,  A, B, C, D,  E, C, A, B,  C, E, D, F,  B, D, C) \
    NARROW(cas,       D, C, B, E,  B, A, C, A,  E, B, D, C,  C, E, D) \
    NARROW(add,       S, B, U, T,  A, C, A, D,  A, D, A, D,  D, D, D) \
    NARROW(sub,       C, U, D, E,  T, F, S, B,  S, U, S, S,  S, T, U) \
    NARROW(mul,       E, T, B, C,  F, U, A, S,  C, B, U, E,  _, _, _) \
    NARROW(min,       B, C, S, D,  U, E, C, T,  E, T, A, U,  _, _, _) \
    NARROW(max,       T, E, C, U,  C, B, S, D,  U, C, S, D,  _, _, _) \
    NARROW(and,       U, C, E, T,  D, S, C, B,  _, _, _, _,  _, _, _) \
    NARROW(or,        C, D, T, B,  S, E, D, U,  _, _, _, _,  _, _, _) \
    NARROW(xor,       E, T, U, C,  B, D, F, S,  _, _, _, _,  _, _, _) \
    NARROW(nand,      B, F, C, U,  T, C, E, B,  _, _, _, _,  _, _, _) \
    NARROW(inc,       _, _, _, _,  E, T, D, C,  _, _, _, _,  _, _, _) \
    NARROW(dec,       _, _, _, _,  C, B, S, U,  _, _, _, _,  _, _, _) \
    NARROW(minimum,   _, _, _, _,  _, _, _, _,  T, C, B, E,  _, _, _) \
    NARROW(maximum,   _, _, _, _,  _, _, _, _,  B, E, T, C,  _, _, _) \
    NARROW(add_exact, _, _, _, _,  _, _, _, _,  B, T, D, C,  _, _, _) \
    WIDE(add, _, D, B) WIDE(sub, _, U, T)

/* These take one 16-byte access, which older GPUs lack. */
#define WIDE_ACCESS_CASES WIDE(load, A, C, B) WIDE(store, S, U, T)
#define WIDE_UPDATE_CASES                                          \
    WIDE(exchange, D, C, B) WIDE(cas, D, E, C)                     \
    WIDE(add,  A, _, _) WIDE(sub, T, _, _) WIDE(mul, E, _, _)      \
    WIDE(min,  U, _, _) WIDE(max, C, _, _) WIDE(and, B, _, _)      \
    WIDE(or,   T, _, _) WIDE(xor, U, _, _) WIDE(nand, C, _, _)     \
    WIDE(inc,  E, _, _) WIDE(dec, B, _, _)

/* clang-format on */

/* clang-tidy would take a minute over the whole table, and a few cases show it every macro. */
#ifdef __clang_analyzer__
#undef COMMON_CASES
#undef WIDE_UPDATE_CASES
#define COMMON_CASES WAY_A(add, f32) WAY_C(exchange, u8)
#define WIDE_UPDATE_CASES WAY_D(cas, u128)
#endif

#define ALL_CASES COMMON_CASES WIDE_ACCESS_CASES WIDE_UPDATE_CASES

/* The name that harness/case.h reads. It has no use for the failure order. */
#define CASE_NAME(op, type, form, order, scope, space)                                             \
    case__##op##__##type##__##form##__##order##__any__##scope##__##space

#endif
