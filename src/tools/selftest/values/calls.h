/* Turns each CASE of the sample into a subject for the harness, in C, CUDA or HIP. */
#ifndef SELFTEST_VALUES_CALLS_H
#define SELFTEST_VALUES_CALLS_H

#include "../harness/subjects.h"
#include "sample.h"

/* The sample's types are satom_<word>, which the public headers define for all but these. */
typedef signed char satom_i8;
typedef short satom_i16;
typedef int satom_i32;
typedef long long satom_i64;
typedef float satom_f32;
typedef double satom_f64;

/* clang-format off */
enum {
    word_relaxed = SATOM_RELAXED, word_acquire = SATOM_ACQUIRE, word_release = SATOM_RELEASE,
    word_acq_rel = SATOM_ACQ_REL, word_seq_cst = SATOM_SEQ_CST,

    word_thread = SATOM_THREAD, word_block = SATOM_BLOCK, word_cluster = SATOM_CLUSTER,
    word_device = SATOM_DEVICE, word_system = SATOM_SYSTEM,

    word_unnamed = 0, word_global = SATOM_GLOBAL, word_shared = SATOM_SHARED,
    word_generic = SATOM_GENERIC
};
/* clang-format on */

/* The calls that are not arithmetic, in the shape of those that are. */
#define satom_fetch_load(p, v, order, scope) satom_load(p, order, scope)
#define satom_store_store satom_store
#define satom_fetch_exchange satom_exchange
#define satom_fetch_cas(p, v, order, scope)                                                        \
    (step->swapped =                                                                               \
         satom_compare_exchange(p, &old.value, v, order, SATOM_READ_PART(order), scope),           \
     old.value)

#define KEEP_fetch old.value =
#define KEEP_store

#define CALL(op, form, order, scope, space)                                                        \
    KEEP_##form satom_##form##_##op(cell, operand.value, word_##order, word_##scope | word_##space)

#define NAMED_SUBJECT(...) SUBJECT(__VA_ARGS__)
#define CASE(op, type, form, order, scope, space)                                                  \
    NAMED_SUBJECT(CASE_NAME(op, type, form, order, scope, space), satom_##type,                    \
                  CALL(op, form, order, scope, space))

#endif
