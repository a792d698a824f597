#include "model.h"

#include <float.h>
#include <math.h>
#include <satom/names.h>
#include <stdint.h>

bits all_ones(int type) {
    return ~(bits)0 >> (128 - 8 * SATOM_BYTES(type));
}

struct format {
    int fraction_bits, top_exponent, bias;
    bits sign;
};

static struct format format_of(int type) {
    const int fraction = type == SATOM_F16    ? 10
                         : type == SATOM_BF16 ? 7
                         : type == SATOM_F32  ? 23
                                              : 52;
    const int top = (1 << (8 * SATOM_BYTES(type) - 1 - fraction)) - 1;
    return (struct format){fraction, top, top / 2, all_ones(type) / 2 + 1};
}

double model_decode(int type, bits value) {
    const struct format format = format_of(type);
    const uint64_t unit = 1ULL << format.fraction_bits, fraction = (uint64_t)value % unit;
    const int exponent = (int)(value >> format.fraction_bits) & format.top_exponent;
    const int scale = (exponent ? exponent : 1) - format.bias - format.fraction_bits;
    double magnitude = ldexp((double)(fraction + (exponent ? unit : 0)), scale);
    if (exponent == format.top_exponent)
        magnitude = fraction ? NAN : INFINITY;
    return value & format.sign ? -magnitude : magnitude;
}

bits model_encode(int type, double value) {
    const struct format format = format_of(type);
    const bits infinity = (bits)format.top_exponent << format.fraction_bits;
    const bits sign = signbit(value) ? format.sign : 0;
    if (isnan(value))
        return format.sign - 1;
    if (value == 0 || isinf(value))
        return sign | (value == 0 ? 0 : infinity);
    const int lowest = 1 - format.bias, exponent = ilogb(value) < lowest ? lowest : ilogb(value);
    const uint64_t digits = (uint64_t)rint(ldexp(fabs(value), format.fraction_bits - exponent));
    const bits magnitude = ((bits)(exponent - lowest) << format.fraction_bits) + digits;
    return sign | (magnitude < infinity ? magnitude : infinity);
}

static double flushed(double value) {
    return fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

/* IEEE 754-2019, section 9.6. */
static double extreme(int op, double a, double b) {
    if (isnan(a) || isnan(b))
        return op == SATOM_OP_MINIMUM || op == SATOM_OP_MAXIMUM ? NAN : isnan(a) ? b : a;
    const bool a_is_lower = a == b ? signbit(a) != 0 : a < b;
    return a_is_lower == (op == SATOM_OP_MIN || op == SATOM_OP_MINIMUM) ? a : b;
}

static double float_result(int op, double a, double b, bool flushes) {
    switch (op) {
    case SATOM_OP_SUB:
        return float_result(SATOM_OP_ADD, a, -b, flushes);
    case SATOM_OP_ADD:
        return flushes ? flushed(flushed(a) + flushed(b)) : a + b;
    case SATOM_OP_ADD_EXACT:
        return a + b;
    case SATOM_OP_MUL:
        return a * b;
    default:
        return extreme(op, a, b);
    }
}

static bool is_less(int type, bits a, bits b) {
    const int unused = 128 - 8 * SATOM_BYTES(type);
    if (SATOM_KIND(type) == SATOM_KIND_SIGNED)
        return (__int128_t)(a << unused) < (__int128_t)(b << unused);
    return a < b;
}

static bits integer_result(int op, int type, bits a, bits b) {
    switch (op) {
    case SATOM_OP_ADD:
        return a + b;
    case SATOM_OP_SUB:
        return a - b;
    case SATOM_OP_MUL:
        return a * b;
    case SATOM_OP_MIN:
        return is_less(type, a, b) ? a : b;
    case SATOM_OP_MAX:
        return is_less(type, a, b) ? b : a;
    case SATOM_OP_AND:
        return a & b;
    case SATOM_OP_OR:
        return a | b;
    case SATOM_OP_XOR:
        return a ^ b;
    case SATOM_OP_NAND:
        return ~(a & b);
    case SATOM_OP_INC:
        return a >= b ? 0 : a + 1;
    default:
        return a == 0 || a > b ? b : a - 1;
    }
}

bits model_apply(int op, int type, bits cell, bits operand, bool flushes) {
    if (!SATOM_IS_FLOAT(type))
        return integer_result(op, type, cell, operand) & all_ones(type);
    return model_encode(
        type, float_result(op, model_decode(type, cell), model_decode(type, operand), flushes));
}
