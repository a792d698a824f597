/* What one thread can check of the contract, in C, C++, CUDA, HIP and OpenCL C: conversions,
 * the types outside the matrix, and faults that users of other tools have met. */
#ifndef CONTRACT_SERIAL_H
#define CONTRACT_SERIAL_H

#include <satom/atomic.h>

/* OpenCL C has these headers built in, and wants to be told the cells' address space. */
#ifndef __OPENCL_C_VERSION__
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#define SPACE
typedef long long large_integer;
#else
typedef long large_integer;
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define CONTRACT static inline __host__ __device__
#else
#define CONTRACT static inline
#endif

#if (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900) || defined(__OPENCL_C_VERSION__) ||            \
    defined(SATOM_AMDGPU)
#define HAS_WIDE_CELLS 0
#else
#define HAS_WIDE_CELLS 1
#endif

/* Each check gives the line of its first failure, or 0. */
#define EXPECT(condition)                                                                          \
    if (!(condition))                                                                              \
    return __LINE__

#define SC SATOM_SEQ_CST
#define DEV SATOM_DEVICE

enum colour { RED, GREEN, BLUE };

/* Zeroed before each check. */
struct cells {
    satom_u128 wide;
    double real;
    large_integer large;
    SPACE int *pointer;
    int numbers[4];
    float single;
    signed char bytes[5];
    bool flag;
    satom_f16x2 halves;
    satom_bf16x2 brains;
    enum colour colour;
    char letter;
    long signed_long;
    unsigned long unsigned_long;
    volatile unsigned changing;
};

CONTRACT int check_float_order(SPACE struct cells *c) {
    c->single = -1;
    EXPECT(satom_fetch_max(&c->single, 511, SC, DEV) == -1 && c->single == 511);
    c->single = 3;
    EXPECT(satom_fetch_min(&c->single, -2, SC, DEV) == 3 && c->single == -2);
    c->real = NAN;
    EXPECT(isnan(satom_fetch_max(&c->real, 3, SC, DEV)) && c->real == 3);
    EXPECT(satom_fetch_max(&c->real, NAN, SC, DEV) == 3 && c->real == 3);
    EXPECT(satom_fetch_maximum(&c->real, NAN, SC, DEV) == 3 && isnan(c->real));
    EXPECT(isnan(satom_fetch_maximum(&c->real, 3, SC, DEV)) && isnan(c->real));
    return 0;
}

CONTRACT int check_narrow_and_wide(SPACE struct cells *c) {
    for (int i = 0; i < 5; ++i)
        c->bytes[i] = 9;
    satom_store_min(&c->bytes[4], 1, SC, DEV);
    EXPECT(c->bytes[3] == 9 && c->bytes[4] == 1 && !c->flag);

    c->halves.x = satom_to_f16(1), c->halves.y = satom_to_f16(7);
    c->brains.x = satom_to_bf16(1), c->brains.y = satom_to_bf16(7);
    satom_store_max(&c->halves.x, 2.5, SC, DEV);
    satom_store_max(&c->brains.x, 2.5F, SC, DEV);
    EXPECT(c->halves.x.bits == 0x4100 && satom_from_f16(c->halves.y) == 7);
    EXPECT(c->brains.x.bits == 0x4020 && satom_from_bf16(c->brains.y) == 7);

    c->large = 1024000;
    EXPECT(satom_fetch_min(&c->large, -5, SC, DEV) == 1024000);
    EXPECT(satom_fetch_max(&c->large, (large_integer)1 << 40, SC, DEV) == -5 &&
           c->large == (large_integer)1 << 40);

    satom_store_add_exact(&c->single, satom_f32_value(1), SATOM_RELAXED, DEV);
    EXPECT(satom_f32_bits(c->single) == 1);
#if HAS_WIDE_CELLS
    c->wide.lo = ~0ULL;
    EXPECT(satom_fetch_add(&c->wide, 1, SC, DEV).lo == ~0ULL && c->wide.lo == 0 && c->wide.hi == 1);
    satom_store_add(&c->wide, -1, SC, DEV);
    EXPECT(c->wide.lo == ~0ULL && c->wide.hi == 0);
    satom_store_add(&c->wide, 0xffffffffU, SC, DEV);
    EXPECT(c->wide.lo == 0xfffffffe && c->wide.hi == 1);
#endif
    return 0;
}

CONTRACT int check_conversions(SPACE struct cells *c) {
    const struct {
#ifdef __OPENCL_C_VERSION__ /* which has no bit-fields */
        unsigned field;
#else
        unsigned field : 3;
#endif
    } packed = {5};
    const short minus_three = -3;
    satom_store_add(&c->real, minus_three, SC, DEV);
    satom_store_add(&c->real, 0.5F, SC, DEV);
    EXPECT(c->real == -2.5);
    satom_store_sub(&c->large, 0x80000000U, SC, DEV);
    satom_store_add(&c->large, packed.field, SC, DEV);
    satom_store_add(&c->large, BLUE, SC, DEV);
    EXPECT(c->large == 7 - ((large_integer)1 << 31));
    satom_store(&c->flag, 256, SC, DEV);
    EXPECT(satom_exchange(&c->flag, false, SC, DEV) == true && !c->flag);

    /* Just above a tie: rounding to float first would lose that, and then round down. */
    satom_store(&c->halves.x, 1 + 0x1p-11 + 0x1p-40, SC, DEV);
    satom_store(&c->halves.y, -1 - 0x3p-11 + 0x1p-40, SC, DEV);
    satom_store(&c->brains.x, 1 + 0x1p-8 + 0x1p-40, SC, DEV);
    satom_store(&c->brains.y, -1e300, SC, DEV);
    EXPECT(c->halves.x.bits == 0x3c01 && c->halves.y.bits == 0xbc01);
    EXPECT(c->brains.x.bits == 0x3f81 && c->brains.y.bits == 0xff80);
    return 0;
}

CONTRACT int check_other_types(SPACE struct cells *c) {
    SPACE int *expected = NULL;
    EXPECT(satom_compare_exchange(&c->pointer, &expected, c->numbers, SC, SC, DEV) && !expected);
    EXPECT(!satom_compare_exchange(&c->pointer, &expected, NULL, SC, SATOM_ACQUIRE, DEV));
    EXPECT(expected == c->numbers && satom_exchange(&c->pointer, NULL, SC, DEV) == c->numbers);
    EXPECT(satom_exchange(&c->colour, GREEN, SC, DEV) == RED && c->colour == GREEN);

    satom_store_min(&c->letter, (char)-1, SC, DEV);
    EXPECT(c->letter == ((char)-1 < 0 ? (char)-1 : 0));
    satom_store_min(&c->signed_long, -1, SC, DEV);
    satom_store_min(&c->unsigned_long, -1, SC, DEV);
    EXPECT(c->signed_long == -1 && c->unsigned_long == 0);

    satom_store_inc(&c->changing, 9, SC, DEV);
    const volatile SPACE unsigned *view = &c->changing;
    EXPECT(satom_load(view, SATOM_ACQUIRE, DEV) == 1);
    satom_store_add(c->numbers, c->changing, SC, DEV);
    EXPECT(c->numbers[0] == 1 && sizeof satom_load(&c->letter, SC, DEV) == 1);
    return 0;
}

CONTRACT int check_evaluation(SPACE struct cells *c) {
    SPACE int *p = c->numbers;
    int v = 1, wanted[2] = {0, 0}, *e = wanted, before, after;
    satom_fetch_add(p++, v++, SC, DEV);
    satom_store(p++, v++, SC, DEV);
    satom_compare_exchange(p++, e++, v++, SC, SC, DEV);
    satom_update(p++, before, after, before + 4, SC, DEV);
    EXPECT(p == c->numbers + 4 && v == 4 && e == wanted + 1 && before == 0 && after == 4);
    v = satom_load(--p, SC, DEV);
    EXPECT(v == 4 && p == c->numbers + 3);

    satom_store_mul(&c->numbers[satom_load(c->numbers, SC, DEV)],
                    satom_fetch_add(&c->numbers[2], satom_load(p, SC, DEV), SC, DEV), SC, DEV);
    EXPECT(c->numbers[1] == 6 && c->numbers[2] == 7);

    int results[2] = {0, 0}, *r = results;
    satom_update(p, before, *r++, before + 1, SATOM_ACQUIRE | SATOM_RELEASE, DEV);
    EXPECT(r == results + 1 && results[0] == 5 && (SATOM_ACQUIRE | SATOM_RELEASE) == SATOM_ACQ_REL);

    /* The product rounds to 1 before it is added, unless the two are fused. */
    c->changing = 1;
    const double near_one = 1 + 0x1p-30 * c->changing;
    c->real = -1;
    satom_store_add(&c->real, near_one * (2 - near_one), SATOM_RELAXED, SATOM_THREAD);
    EXPECT(c->real == 0);

    short mine = 5;
    satom_fence(SC, SATOM_THREAD);
    EXPECT(satom_fetch_mul(&mine, 3, SC, SATOM_THREAD) == 5 && mine == 15);
    return 0;
}

#ifdef __cplusplus
struct alignas(8) no_default {
    SATOM_INLINE constexpr no_default(int a, int b) : first(a), second(b) {}
    int first, second;
};

template <int Order>
CONTRACT int check_classes(SPACE struct cells *c) {
    auto *cell = reinterpret_cast<no_default *>(&c->wide);
    no_default expected(0, 1);
    constexpr int scope = DEV;
    EXPECT(!satom_compare_exchange(cell, &expected, no_default(2, 3), Order, Order, scope));
    EXPECT(satom_compare_exchange(cell, &expected, no_default(4, 5), Order, Order, scope));
    EXPECT(satom_load(cell, Order, scope).second == 5);
    satom_store(&c->pointer, nullptr, Order, scope);
    return 0;
}
#endif

#define RUN_CHECK(check)                                                                           \
    for (size_t i = 0; i < sizeof *c; ++i)                                                         \
        ((SPACE unsigned char *)c)[i] = 0;                                                         \
    line = line ? line : check(c)

CONTRACT int check_serial(SPACE struct cells *c) {
    int line = 0;
    RUN_CHECK(check_float_order);
    RUN_CHECK(check_narrow_and_wide);
    RUN_CHECK(check_conversions);
    RUN_CHECK(check_other_types);
    RUN_CHECK(check_evaluation);
#ifdef __cplusplus
    RUN_CHECK(check_classes<SC>);
#endif
    return line;
}

#endif
