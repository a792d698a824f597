/* What each operation does to a cell's bits. Every back end computes with these functions. */
#ifndef SATOM_DETAIL_CORE_APPLY_H
#define SATOM_DETAIL_CORE_APPLY_H

#include <satom/names.h>
#include <satom/types.h>

/* A value of any cell type, zero-extended. */
typedef satom_u128 satom_bits;

SATOM_INLINE satom_bits satom_make_bits(satom_u64 lo, satom_u64 hi) {
    const satom_bits bits = {lo, hi};
    return bits;
}

/* nvcc does not narrow a 64-bit comparison by itself, so these two do. */
SATOM_INLINE int satom_same_bits(int type, satom_bits a, satom_bits b) {
    return SATOM_BYTES(type) <= 4 ? (satom_u32)a.lo == (satom_u32)b.lo
                                  : a.lo == b.lo && a.hi == b.hi;
}

SATOM_INLINE int satom_below(int type, satom_u64 a, satom_u64 b) {
    return SATOM_BYTES(type) <= 4 ? (satom_u32)a < (satom_u32)b : a < b;
}

/* The next five take a scalar type of up to 8 bytes. */
SATOM_INLINE satom_u64 satom_sign_bit(int type) {
    return (satom_u64)1 << ((8 * SATOM_BYTES(type) - 1) & 63);
}

SATOM_INLINE satom_u64 satom_all_bits(int type) {
    return satom_sign_bit(type) * 2 - 1;
}

SATOM_INLINE int satom_is_nan(int type, satom_u64 bits) {
    const satom_u64 infinity = type == SATOM_F16    ? 0x7c00
                               : type == SATOM_BF16 ? SATOM_F32_INFINITY >> 16
                               : type == SATOM_F32  ? SATOM_F32_INFINITY
                                                    : (satom_u64)0x7ff << 52;
    return satom_below(type, infinity, bits & (satom_sign_bit(type) - 1));
}

/* Keys compare as unsigned integers the way their values do, with -0 below +0. */
SATOM_INLINE satom_u64 satom_order_key(int type, satom_u64 bits) {
    if (SATOM_KIND(type) == SATOM_KIND_UNSIGNED)
        return bits;
    const int reversed = SATOM_IS_FLOAT(type) && (bits & satom_sign_bit(type)) != 0;
    return bits ^ (reversed ? satom_all_bits(type) : satom_sign_bit(type));
}

/* min, max, minimum and maximum. */
SATOM_INLINE satom_u64 satom_extreme(int op, int type, satom_u64 cell, satom_u64 operand) {
    if (SATOM_IS_FLOAT(type)) {
        const int nan_wins = op == SATOM_OP_MINIMUM || op == SATOM_OP_MAXIMUM;
        if (satom_is_nan(type, operand))
            return nan_wins ? operand : cell;
        if (satom_is_nan(type, cell))
            return nan_wins ? cell : operand;
    }
    const int below =
        satom_below(type, satom_order_key(type, operand), satom_order_key(type, cell));
    return below == (op == SATOM_OP_MIN || op == SATOM_OP_MINIMUM) ? operand : cell;
}

SATOM_INLINE float satom_widen(int type, satom_u64 bits) {
    return type == SATOM_F16    ? satom_widen_f16((satom_u16)bits)
           : type == SATOM_BF16 ? satom_widen_bf16((satom_u16)bits)
                                : satom_f32_value((satom_u32)bits);
}

/* The sum or product. A float has enough digits that rounding it again to 16 bits does no harm. */
SATOM_INLINE satom_u64 satom_float_arithmetic(int multiply, int type, satom_u64 a, satom_u64 b) {
#ifdef SATOM_HAS_DOUBLE
    if (type == SATOM_F64) {
        const double x = satom_f64_value(a), y = satom_f64_value(b);
        return satom_f64_bits(multiply ? satom_f64_mul(x, y) : satom_f64_add(x, y));
    }
#endif
    const float x = satom_widen(type, a), y = satom_widen(type, b);
    const float result = multiply ? satom_f32_mul(x, y) : satom_f32_add(x, y);
    return type == SATOM_F16    ? satom_round_to_f16(result)
           : type == SATOM_BF16 ? satom_round_to_bf16(result)
                                : satom_f32_bits(result);
}

/* The switches on an operation have no default, so that the compiler names one that is missing. */
SATOM_INLINE satom_u64 satom_apply_scalar(int op, int type, satom_u64 cell, satom_u64 operand) {
    const int is_float = SATOM_IS_FLOAT(type);
    const satom_u64 all = satom_all_bits(type);
    switch ((satom_op)op) {
    case SATOM_OP_ADD:
    case SATOM_OP_ADD_EXACT:
        return is_float ? satom_float_arithmetic(0, type, cell, operand) : (cell + operand) & all;
    case SATOM_OP_SUB:
        return is_float ? satom_float_arithmetic(0, type, cell, operand ^ satom_sign_bit(type))
                        : (cell - operand) & all;
    case SATOM_OP_MUL:
        return is_float ? satom_float_arithmetic(1, type, cell, operand) : cell * operand & all;
    case SATOM_OP_MIN:
    case SATOM_OP_MAX:
    case SATOM_OP_MINIMUM:
    case SATOM_OP_MAXIMUM:
        return satom_extreme(op, type, cell, operand);
    case SATOM_OP_AND:
        return cell & operand & all;
    case SATOM_OP_OR:
        return (cell | operand) & all;
    case SATOM_OP_XOR:
        return (cell ^ operand) & all;
    case SATOM_OP_NAND:
        return ~(cell & operand) & all;
    case SATOM_OP_INC:
        return (cell >= operand ? 0 : cell + 1) & all;
    case SATOM_OP_DEC:
        return (cell - 1 >= operand ? operand : cell - 1) & all;
    case SATOM_OP_STORE:
    case SATOM_OP_EXCHANGE:
    case SATOM_OP_CAS:
        return operand;
    case SATOM_OP_LOAD:
    case SATOM_OP_FENCE:
        break;
    }
    return cell;
}

/* Both components of a pair that fits in 8 bytes. */
SATOM_INLINE satom_u64 satom_apply_pair(int op, int component, satom_u64 cell, satom_u64 operand) {
    const int width = 8 * SATOM_BYTES(component) & 63;
    const satom_u64 low = satom_all_bits(component);
    return satom_apply_scalar(op, component, cell & low, operand & low) |
           satom_apply_scalar(op, component, cell >> width, operand >> width) << width;
}

/* The type of each 8-byte half of a 16-byte vector. */
SATOM_INLINE int satom_half_of(int vector) {
    return vector == SATOM_F32X4 ? SATOM_F32X2 : SATOM_F64;
}

/* Any type of up to 8 bytes. */
SATOM_INLINE satom_u64 satom_apply_word(int op, int type, satom_u64 cell, satom_u64 operand) {
    return SATOM_COMPONENTS(type) == 2
               ? satom_apply_pair(op, SATOM_COMPONENT_TYPE(type), cell, operand)
               : satom_apply_scalar(op, type, cell, operand);
}

/* The upper half of a product. NVRTC has a 128-bit integer only on request. */
SATOM_INLINE satom_u64 satom_multiply_high(satom_u64 a, satom_u64 b) {
    const satom_u64 a0 = (satom_u32)a, a1 = a >> 32, b0 = (satom_u32)b, b1 = b >> 32;
    const satom_u64 middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (satom_u32)middle) >> 32);
}

SATOM_INLINE satom_bits satom_apply_u128(int op, satom_bits cell, satom_bits operand) {
    const satom_u64 lo = cell.lo, hi = cell.hi;
    const int below = hi != operand.hi ? hi < operand.hi : lo < operand.lo;
    const int above = !below && !satom_same_bits(SATOM_U128, cell, operand);
    switch ((satom_op)op) {
    case SATOM_OP_ADD:
    case SATOM_OP_ADD_EXACT:
        return satom_make_bits(lo + operand.lo, hi + operand.hi + (lo + operand.lo < lo));
    case SATOM_OP_SUB:
        return satom_make_bits(lo - operand.lo, hi - operand.hi - (lo < operand.lo));
    case SATOM_OP_MUL:
        return satom_make_bits(lo * operand.lo, satom_multiply_high(lo, operand.lo) +
                                                    lo * operand.hi + hi * operand.lo);
    case SATOM_OP_MIN:
    case SATOM_OP_MINIMUM:
        return below ? cell : operand;
    case SATOM_OP_MAX:
    case SATOM_OP_MAXIMUM:
        return below ? operand : cell;
    case SATOM_OP_INC:
        return below ? satom_make_bits(lo + 1, hi + (lo + 1 == 0)) : satom_make_bits(0, 0);
    case SATOM_OP_DEC:
        return above || (lo | hi) == 0 ? operand : satom_make_bits(lo - 1, hi - (lo == 0));
    case SATOM_OP_AND:
    case SATOM_OP_OR:
    case SATOM_OP_XOR:
    case SATOM_OP_NAND:
    case SATOM_OP_STORE:
    case SATOM_OP_EXCHANGE:
    case SATOM_OP_CAS:
    case SATOM_OP_LOAD:
    case SATOM_OP_FENCE:
        break; /* these carry nothing from one half to the other */
    }
    return satom_make_bits(satom_apply_scalar(op, SATOM_U64, lo, operand.lo),
                           satom_apply_scalar(op, SATOM_U64, hi, operand.hi));
}

/* The cell's next value, for a store, an exchange or any arithmetic. */
SATOM_INLINE satom_bits satom_apply(int op, int type, satom_bits cell, satom_bits operand) {
    if (!SATOM_IS_ARITHMETIC(op))
        return operand;
    if (SATOM_BYTES(type) <= 8)
        return satom_make_bits(satom_apply_word(op, type, cell.lo, operand.lo), 0);
    if (type == SATOM_U128)
        return satom_apply_u128(op, cell, operand);
    return satom_make_bits(satom_apply_word(op, satom_half_of(type), cell.lo, operand.lo),
                           satom_apply_word(op, satom_half_of(type), cell.hi, operand.hi));
}

#endif
