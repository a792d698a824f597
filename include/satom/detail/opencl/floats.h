/* The exact sum on a device that may flush subnormals. OpenCL lets any device flush floats, and
 * -cl-denorms-are-zero extends that to doubles. No macro tells of either. */
#ifndef SATOM_DETAIL_OPENCL_FLOATS_H
#define SATOM_DETAIL_OPENCL_FLOATS_H

#include <satom/detail/core/apply.h>

/* Flushing cannot show once either term is large enough; see SATOM_F32_ADD_EXACT_FROM. Smaller
 * terms are added as counts of the least subnormal, and no count is subnormal. */
#define SATOM_EXACT_SUM(f, Float, Word, fraction_bits, least_exponent)                             \
    SATOM_INLINE Word satom_##f##_exact_sum(Word a, Word b) {                                      \
        const Word magnitude = (Word) - 1 >> 1, least_normal = (Word)1 << fraction_bits;           \
        const Word scale = -(least_exponent) * least_normal;                                       \
        const int tiny = max(a & magnitude, b & magnitude) < (fraction_bits + 4) * least_normal;   \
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

/* As satom_apply(). An f16 widens to a normal float, and so needs no care. */
SATOM_INLINE satom_bits satom_opencl_apply(int op, int type, satom_bits cell, satom_bits operand) {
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
