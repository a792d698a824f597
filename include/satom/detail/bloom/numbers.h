/* How a number is hashed: by XXH64 with a seed of 0, in the plain encoding of a Parquet column.
 * One of another type is first converted to the column's, in integers, so that no float mode or
 * compiler flag can change it. */
#ifndef SATOM_DETAIL_BLOOM_NUMBERS_H
#define SATOM_DETAIL_BLOOM_NUMBERS_H

#include <satom/detail/core/apply.h>
#include <satom/detail/core/hash.h>

/* Parquet stores the narrow integers in 32 bits. It has no bf16, which an f32 holds. */
SATOM_INLINE int satom_bloom_stored_type(int type) {
    if (SATOM_IS_INTEGER(type) && SATOM_BYTES(type) < 4)
        return SATOM_I32;
    return type == SATOM_BF16 ? SATOM_F32 : type;
}

/* The stored types run from i32 to f64, with the integers first. An i64's hashes serve for a u64.
 */
SATOM_INLINE int satom_bloom_next_type(int type) {
    return type == SATOM_I32   ? SATOM_U32
           : type == SATOM_U32 ? SATOM_I64
           : type == SATOM_I64 ? SATOM_F16
           : type == SATOM_F16 ? SATOM_F32
                               : SATOM_F64;
}

/* `bits` is a value of a stored type, zero-extended. */
SATOM_INLINE satom_u64 satom_bloom_plain_hash(int type, satom_u64 bits) {
    if (SATOM_BYTES(type) == 8)
        return satom_xxh64_of_8(bits, 0);
    return SATOM_BYTES(type) == 4 ? satom_xxh64_of_4((satom_u32)bits, 0)
                                  : satom_xxh64_of_2((satom_u16)bits, 0);
}

/* The magnitude is digits * 2^exponent, where `digits` is odd or 0. Infinity and NaN have an
 * exponent of their own, and the digits 0 and 1. */
typedef struct satom_exact {
    satom_u64 digits;
    int exponent;
    int is_negative;
} satom_exact;

#define SATOM_NOT_FINITE 4096

SATOM_INLINE int satom_fraction_bits(int type) {
    return type == SATOM_F16 ? 10 : type == SATOM_BF16 ? 7 : type == SATOM_F32 ? 23 : 52;
}

SATOM_INLINE int satom_exponent_bias(int type) {
    return type == SATOM_F16 ? 15 : type == SATOM_F64 ? 1023 : 127;
}

SATOM_INLINE satom_exact satom_exact_value(int type, satom_u64 bits) {
    const satom_u64 sign = SATOM_KIND(type) == SATOM_KIND_UNSIGNED ? 0 : satom_sign_bit(type);
    satom_exact value = {bits & sign ? (0 - bits) & satom_all_bits(type) : bits, 0,
                         (bits & sign) != 0};
    if (SATOM_IS_FLOAT(type)) {
        const int fraction = satom_fraction_bits(type), bias = satom_exponent_bias(type);
        const int field = (int)((bits & ~sign) >> fraction);
        value.digits = bits & ((1ULL << fraction) - 1);
        if (field > 2 * bias) {
            value.digits = value.digits != 0;
            value.exponent = SATOM_NOT_FINITE;
            return value;
        }
        value.digits |= (satom_u64)(field != 0) << fraction;
        value.exponent = (field ? field : 1) - bias - fraction;
    }
    const int zeros =
        value.digits ? 63 - satom_leading_zeros(value.digits & (0 - value.digits)) : 0;
    value.exponent = value.digits ? value.exponent + zeros : 0;
    value.digits >>= zeros;
    return value;
}

/* Gives whether the type holds the value, and if so its bits. */
SATOM_INLINE int satom_exact_bits(int type, satom_exact value, satom_u64 *bits) {
    const satom_u64 sign = satom_sign_bit(type);
    const int top = value.exponent + 63 - satom_leading_zeros(value.digits | 1);
    if (!SATOM_IS_FLOAT(type)) {
        if (value.exponent < 0 || top > 63)
            return 0;
        const satom_u64 magnitude = value.digits << value.exponent;
        *bits = (value.is_negative ? 0 - magnitude : magnitude) & satom_all_bits(type);
        if (SATOM_KIND(type) == SATOM_KIND_SIGNED)
            return magnitude <= sign - !value.is_negative;
        return magnitude <= (value.is_negative ? 0 : satom_all_bits(type));
    }
    const int fraction = satom_fraction_bits(type), bias = satom_exponent_bias(type);
    *bits = value.is_negative ? sign : 0;
    if (value.exponent == SATOM_NOT_FINITE) {
        *bits |= (satom_u64)(2 * bias + 1) << fraction | value.digits << (fraction - 1);
    } else if (value.digits) {
        const int leading = top < 1 - bias ? 1 - bias : top;
        const int shift = value.exponent - (leading - fraction);
        if (top > bias || shift < 0)
            return 0;
        /* A normal number's leading 1 carries into the exponent's field. */
        *bits |= ((satom_u64)(leading + bias - 1) << fraction) + (value.digits << shift);
    }
    return 1;
}

/* What the stored type `as` cannot hold is hashed in the first 64-bit type that can, trying those
 * of its own kind first. So the hash depends on the value alone, but for the signs of zero and the
 * bits of a NaN. */
SATOM_INLINE satom_u64 satom_bloom_number_hash(int as, int type, satom_u64 bits) {
    if (as != type) {
        const satom_exact value = satom_exact_value(type, bits);
        const int integer = value.is_negative ? SATOM_I64 : SATOM_U64;
        int wider = SATOM_IS_FLOAT(as) ? SATOM_F64 : integer;
        while (!satom_exact_bits(as, value, &bits)) {
            as = wider;
            wider = SATOM_IS_FLOAT(as) ? integer : SATOM_F64;
        }
    }
    return satom_bloom_plain_hash(as, bits);
}

SATOM_INLINE int satom_bloom_is_nan(int type, satom_u64 bits) {
    return SATOM_IS_FLOAT(type) && satom_is_nan(type, bits);
}

/* Whether the number is a zero, of which the stored type has two. */
SATOM_INLINE int satom_bloom_has_twin(int as, int type, satom_u64 bits) {
    return SATOM_IS_FLOAT(as) &&
           (bits == 0 || (SATOM_IS_FLOAT(type) && bits == satom_sign_bit(type)));
}

#endif
