/* The exact sum on a device that may flush subnormals. OpenCL lets any device flush floats, both it
 * and HIP have options that flush more, and no macro tells of them. */
#ifndef SATOM_DETAIL_CORE_EXACT_SUM_H
#define SATOM_DETAIL_CORE_EXACT_SUM_H

#include <satom/detail/core/apply.h>

/* Flushing cannot show once either term's magnitude reaches this; see SATOM_F32_ADD_EXACT_FROM. */
#define SATOM_EXACT_FROM(Word, fraction_bits) ((Word)(fraction_bits + 4) << fraction_bits)

/* For a term that is an f32 or an f64. */
SATOM_INLINE int satom_flushing_can_show(int type, satom_u64 term) {
    const satom_u64 limit = SATOM_EXACT_FROM(satom_u64, (type == SATOM_F64 ? 52 : 23));
    return satom_below(type, term & (satom_sign_bit(type) - 1), limit);
}

#ifdef __OPENCL_C_VERSION__
#define SATOM_MAX max
#else
#define SATOM_MAX __builtin_elementwise_max
#endif

/* Smaller terms are added as counts of the least subnormal, and no count is subnormal. */
#define SATOM_EXACT_SUM(f, Float, Word, fraction_bits, least_exponent)                             \
    SATOM_INLINE Word satom_##f##_exact_sum(Word a, Word b) {                                      \
        const Word magnitude = (Word) - 1 >> 1, least_normal = (Word)1 << fraction_bits;           \
        const Word scale = -(least_exponent) * least_normal;                                       \
        const Word larger = SATOM_MAX(a & magnitude, b & magnitude);                               \
        const int tiny = larger < SATOM_EXACT_FROM(Word, fraction_bits);                           \
        Word terms[2] = {a, b};                                                                    \
        for (int i = 0; tiny && i < 2; ++i) {                                                      \
            const Word size = terms[i] & magnitude;                                                \
            terms[i] ^=                                                                            \
                size ^ (size < least_normal ? satom_##f##_bits((Float)size) : size + scale);       \
        }                                                                                          \
        const Word sum = satom_##f##_bits(                                                         \
            satom_##f##_add(satom_##f##_value(terms[0]), satom_##f##_value(terms[1])));            \
        const Word size = sum & magnitude;                                                         \
        if (!tiny)                                                                                 \
            return sum;                                                                            \
        return sum ^ size ^                                                                        \
               (size < least_normal + scale ? (Word)satom_##f##_value(size) : size - scale);       \
    }
SATOM_EXACT_SUM(f32, float, satom_u32, 23, -149)
#ifdef SATOM_HAS_DOUBLE
SATOM_EXACT_SUM(f64, double, satom_u64, 52, -1074)
#endif
#undef SATOM_EXACT_SUM
#undef SATOM_MAX
#undef SATOM_EXACT_FROM

/* As satom_apply(). An f16 widens to a normal float, and so needs no care. */
SATOM_INLINE satom_bits satom_apply_exactly(int op, int type, satom_bits cell, satom_bits operand) {
    if (op != SATOM_OP_ADD_EXACT || type == SATOM_F16)
        return satom_apply(op, type, cell, operand);
#ifdef SATOM_HAS_DOUBLE
    if (type == SATOM_F64)
        return satom_make_bits(satom_f64_exact_sum(cell.lo, operand.lo), 0);
#endif
    const int shift = type == SATOM_BF16 ? 16 : 0;
    const satom_u32 sum =
        satom_f32_exact_sum((satom_u32)cell.lo << shift, (satom_u32)operand.lo << shift);
    return satom_make_bits(type == SATOM_BF16 ? satom_round_to_bf16(satom_f32_value(sum)) : sum, 0);
}

#endif
