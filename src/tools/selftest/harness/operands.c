#include "operands.h"

#include <math.h>
#include <string.h>

uint64_t seed_from(const char *name) {
    uint64_t seed = 0;
    for (const char *letter = name; *letter; ++letter)
        seed = seed * 131 + (unsigned char)*letter;
    return seed;
}

uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    const uint64_t mixed = (*seed ^ *seed >> 31) * 0xd6e8feb86659fd93;
    return mixed ^ mixed >> 32;
}

bits random_value(int type, uint64_t *seed) {
    const bits high = next_random(seed);
    return (high << 64 | next_random(seed)) & all_ones(type);
}

static bits scalar_edge(int type, unsigned index) {
    const bits ones = all_ones(type), sign = ones / 2 + 1;
    const bits half = (bits)1 << 4 * SATOM_BYTES(type);
    const unsigned row = index / 2 % (EDGE_VALUES / 2);
    if (!SATOM_IS_FLOAT(type)) {
        const bits values[EDGE_VALUES / 2] = {
            0, 1, 2, 3, 9, 100, half - 1, half, half + 1, ones / 3, sign / 2, sign - 2, sign - 1};
        return index % 2 ? ~values[row] & ones : values[row];
    }
    const bits infinity = model_encode(type, INFINITY), one = model_encode(type, 1);
    const bits least_normal = infinity & -infinity;
    /* The exact f32 add changes its method at 2^-100. */
    const bits tiny = model_encode(type, type == SATOM_F16 ? 0x1p-11 : 0x1p-100);
    const bits values[EDGE_VALUES / 2] = {0,
                                          1,
                                          least_normal - 1,
                                          least_normal,
                                          model_encode(type, 0x1p-102),
                                          tiny - 1,
                                          tiny,
                                          one,
                                          one + 1,
                                          infinity - 1,
                                          infinity,
                                          infinity + 1,
                                          sign - 1};
    return values[row] | (index % 2 ? sign : 0);
}

bits edge_value(int type, unsigned index) {
    const int component = SATOM_COMPONENT_TYPE(type);
    bits value = 0;
    for (int i = 0; i < SATOM_COMPONENTS(type); ++i)
        value |= scalar_edge(component, index + 7U * i) << 8 * SATOM_BYTES(component) * i;
    return value;
}

static bits float_operand(const struct test_case *test, int type, unsigned steps, uint64_t *seed) {
    const double fraction = (double)(next_random(seed) % 2001) / 1000 - 1;
    const bool rare = next_random(seed) % steps < 40;
    const double sign = fraction < 0 ? -1 : 1;
    switch (test->op) {
    case SATOM_OP_MUL:
        return model_encode(type, test->has_result ? exp2(fraction / 16) : sign);
    case SATOM_OP_ADD_EXACT:
        /* Small subnormals add exactly. */
        if (type == SATOM_F32 && !test->has_result)
            return next_random(seed) % 100;
        if (type == SATOM_F32)
            return model_encode(type, ldexp(fraction, -98));
        /* fall through */
    case SATOM_OP_ADD:
    case SATOM_OP_SUB:
        /* Even bf16 counts exactly to 256. */
        return model_encode(type, test->has_result ? fraction : rare ? 1 : 0);
    default:
        if (test->op != SATOM_OP_MINIMUM && test->op != SATOM_OP_MAXIMUM && rare)
            return edge_value(type, EDGE_VALUES - 1 - next_random(seed) % 4);
        return model_encode(type, 1000 * fraction);
    }
}

static bits integer_operand(const struct test_case *test, unsigned steps, uint64_t *seed) {
    const bits ones = all_ones(test->type), random = random_value(test->type, seed);
    const unsigned width = 8 * SATOM_BYTES(test->type);
    /* Rare enough that a cell does not fill up at once. */
    const uint64_t position = next_random(seed) % (steps + width);
    const bits bit = position < width ? (bits)1 << position : 0;
    switch (test->op) {
    case SATOM_OP_MUL:
        return random | 1;
    case SATOM_OP_AND:
        return ones ^ bit;
    case SATOM_OP_OR:
        return bit;
    case SATOM_OP_NAND:
        return test->has_result ? random : ones;
    case SATOM_OP_INC:
    case SATOM_OP_DEC:
        return 250;
    default:
        return random;
    }
}

bits contended_operand(const struct test_case *test, unsigned steps, uint64_t *seed) {
    /* Few values, so that a compare-exchange often matches. */
    if (test->op == SATOM_OP_CAS)
        return all_ones(test->type) / 3 * (next_random(seed) % 4);
    if (!SATOM_IS_ARITHMETIC(test->op) || !SATOM_IS_FLOAT(test->type))
        return integer_operand(test, steps, seed);
    const int component = SATOM_COMPONENT_TYPE(test->type);
    bits value = 0;
    for (int i = 0; i < SATOM_COMPONENTS(test->type); ++i)
        value |= float_operand(test, component, steps, seed) << 8 * SATOM_BYTES(component) * i;
    return value;
}

bits contended_start(const struct test_case *test, uint64_t *seed) {
    const bool is_float = SATOM_IS_FLOAT(test->type);
    switch (test->op) {
    case SATOM_OP_AND:
        return all_ones(test->type);
    case SATOM_OP_MUL:
        return is_float ? model_encode(test->type, 1.5) : 3;
    case SATOM_OP_MIN:
    case SATOM_OP_MAX:
        /* For a float this is a NaN of either sign, which every thread races to replace. */
        return edge_value(test->type, EDGE_VALUES - 1 - next_random(seed) % 2);
    default:
        return 0;
    }
}

struct step subject_step(unsigned offset, bits operand, bits expected) {
    struct step step = {.offset = offset, .kind = STEP_SUBJECT, .swapped = 2};
    memcpy(&step.operand, &operand, sizeof operand);
    memcpy(&step.expected, &expected, sizeof expected);
    return step;
}
