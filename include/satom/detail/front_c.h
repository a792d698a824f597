/* The C front end: checks a call, and turns its values into bits and back.
 *
 * The caller's expressions are never expanded where a name of ours is in scope, so calls nest
 * without capture and without -Wshadow warnings. */
#ifndef SATOM_DETAIL_FRONT_C_H
#define SATOM_DETAIL_FRONT_C_H

#include "host.h"
#include "misuse.h"

/* The type of an expression's value: without qualifiers, and with arrays decayed. */
#define SATOM_VALUE_TYPE(x) __typeof__((void)0, (x))
#define SATOM_SOME(Type) (*(Type *)0)
#define SATOM_SAME_TYPE __builtin_types_compatible_p

/* __builtin_classify_type gives 1 to 4 for the integers, 5 for a pointer and 8 for a float. */
#define SATOM_C_IS_INTEGER(Type) (__builtin_classify_type(SATOM_SOME(Type)) <= 4)
#define SATOM_C_IS_POINTER(Type) (__builtin_classify_type(SATOM_SOME(Type)) == 5)
#define SATOM_C_IS_FLOAT(Type) (__builtin_classify_type(SATOM_SOME(Type)) == 8)

/* void, if the type is no pointer. */
#define SATOM_C_POINTEE(Type)                                                                      \
    __typeof__(*__builtin_choose_expr(SATOM_C_IS_POINTER(Type), SATOM_SOME(Type), (void *)0))
#define SATOM_C_POINTER_CONVERTS(To, From)                                                         \
    (SATOM_C_IS_POINTER(To) && SATOM_C_IS_POINTER(From) &&                                         \
     (SATOM_SAME_TYPE(SATOM_C_POINTEE(To), SATOM_C_POINTEE(From)) ||                               \
      SATOM_SAME_TYPE(SATOM_C_POINTEE(To), void) || SATOM_SAME_TYPE(SATOM_C_POINTEE(From), void)))

#define SATOM_C_INTEGER(Type)                                                                      \
    Type:                                                                                          \
    SATOM_TYPE((Type) - 1 > 0 ? SATOM_KIND_UNSIGNED : SATOM_KIND_SIGNED, (int)sizeof(Type), 1)

/* clang-format off */
#define SATOM_C_TYPE(Type)                                                                         \
    _Generic(SATOM_SOME(Type),                                                                     \
        SATOM_C_INTEGER(char), SATOM_C_INTEGER(long), SATOM_C_INTEGER(unsigned long),              \
        signed char: SATOM_I8, short: SATOM_I16, int: SATOM_I32, long long: SATOM_I64,             \
        satom_u8: SATOM_U8, satom_u16: SATOM_U16, satom_u32: SATOM_U32, satom_u64: SATOM_U64,      \
        satom_u128: SATOM_U128, __uint128_t: SATOM_U128,                                           \
        satom_f16: SATOM_F16, satom_bf16: SATOM_BF16, float: SATOM_F32, double: SATOM_F64,         \
        satom_f16x2: SATOM_F16X2, satom_bf16x2: SATOM_BF16X2, satom_f32x2: SATOM_F32X2,            \
        satom_f32x4: SATOM_F32X4, satom_f64x2: SATOM_F64X2,                                        \
        _Bool: SATOM_TYPE(SATOM_KIND_OPAQUE, 1, 1),                                                \
        default: SATOM_C_IS_POINTER(Type) ? SATOM_TYPE(SATOM_KIND_OPAQUE, (int)sizeof(void *), 1)  \
                                          : SATOM_NO_TYPE)

/* Only a constant makes the product a null pointer constant, which takes the other arm's type. */
#define SATOM_C_CONSTANT(x)                                                                        \
    __builtin_choose_expr(_Generic(1 ? (void *)((long)(x) * 0) : (int *)0, int *: 1, default: 0),  \
                          (int)(x), SATOM_NO_CONSTANT)
/* clang-format on */

#define SATOM_C_REPORT(call, fault, message)                                                       \
    _Static_assert((int)satom_fault != SATOM_FAULT_##fault, #call ": " message);

#define SATOM_C_CHECK_ORDERS(call, access, earlier_fault, order, failure, scope)                   \
    enum {                                                                                         \
        satom_order = SATOM_C_CONSTANT(order),                                                     \
        satom_failure = SATOM_C_CONSTANT(failure),                                                 \
        satom_scope = SATOM_C_CONSTANT(scope),                                                     \
        satom_fault = (int)(earlier_fault) != SATOM_NO_FAULT                                       \
                          ? (int)(earlier_fault)                                                   \
                          : SATOM_ORDER_FAULT(access, satom_order, satom_failure, satom_scope)     \
    };                                                                                             \
    SATOM_FAULTS(SATOM_C_REPORT, call)

/* A block that compiles to nothing. A call without an operand or an expected value passes 0. */
#define SATOM_C_CHECK(call, op, has_result, p, v, e, order, failure, scope)                        \
    {                                                                                              \
        typedef struct {                                                                           \
            SATOM_VALUE_TYPE(p) pointer;                                                           \
            SATOM_VALUE_TYPE(v) operand;                                                           \
            SATOM_VALUE_TYPE(e) expected;                                                          \
        } satom_given;                                                                             \
        typedef __typeof__(SATOM_SOME(satom_given).pointer) satom_pointer;                         \
        typedef __typeof__(SATOM_SOME(satom_given).operand) satom_operand;                         \
        typedef __typeof__(SATOM_SOME(satom_given).expected) satom_expected;                       \
        typedef SATOM_C_POINTEE(satom_pointer) satom_pointee;                                      \
        typedef __typeof__(*__builtin_choose_expr(SATOM_SAME_TYPE(satom_pointee, void),            \
                                                  (satom_given *)0,                                \
                                                  (satom_pointee *)0)) satom_cell;                 \
        typedef SATOM_VALUE_TYPE(SATOM_SOME(satom_cell)) satom_value;                              \
        enum {                                                                                     \
            satom_cell_type =                                                                      \
                SATOM_SAME_TYPE(satom_cell, satom_value) ? SATOM_C_TYPE(satom_value) : 0,          \
            satom_cell_fault = SATOM_CELL_FAULT(                                                   \
                op, (int)satom_cell_type, SATOM_C_IS_POINTER(satom_pointer), _Alignof(satom_cell), \
                SATOM_SAME_TYPE(satom_cell *, const satom_value *) ||                              \
                    SATOM_SAME_TYPE(satom_cell *, const volatile satom_value *)),                  \
            satom_converts =                                                                       \
                (op) == SATOM_OP_LOAD || SATOM_SAME_TYPE(satom_operand, satom_value) ||            \
                (SATOM_SAME_TYPE(satom_value, _Bool) && SATOM_C_IS_INTEGER(satom_operand)) ||      \
                SATOM_C_POINTER_CONVERTS(satom_value, satom_operand) ||                            \
                SATOM_NUMBER_CONVERTS(satom_cell_type, SATOM_C_IS_INTEGER(satom_operand),          \
                                      SATOM_C_IS_FLOAT(satom_operand)),                            \
            satom_value_fault =                                                                    \
                (int)satom_cell_fault != SATOM_NO_FAULT ? (int)satom_cell_fault                    \
                : (op) == SATOM_OP_CAS && !SATOM_SAME_TYPE(satom_expected, satom_value *)          \
                    ? SATOM_FAULT_EXPECTED                                                         \
                : satom_converts ? SATOM_NO_FAULT                                                  \
                                 : SATOM_FAULT_OPERAND                                             \
        };                                                                                         \
        SATOM_C_CHECK_ORDERS(call, SATOM_ACCESS(op, has_result), satom_value_fault, order,         \
                             failure, scope)                                                       \
    }

SATOM_HOST_INLINE satom_bits satom_bits_at(const void *value, __SIZE_TYPE__ bytes) {
    satom_bits bits = {0, 0};
    SATOM_MEMCPY(&bits, value, bytes);
    return bits;
}

SATOM_HOST_INLINE satom_u128 satom_to_u128(__uint128_t value) {
    return satom_make_bits((satom_u64)value, (satom_u64)(value >> 64));
}

SATOM_HOST_INLINE int satom_c_compare_exchange(int type, void *cell, void *expected,
                                               satom_bits desired, int order, int failure) {
    const satom_bits wanted = satom_bits_at(expected, (__SIZE_TYPE__)SATOM_BYTES(type));
    const satom_bits found =
        satom_host_access(SATOM_OP_CAS, type, cell, desired, wanted, order, failure);
    if (satom_same_bits(type, found, wanted))
        return 1;
    SATOM_MEMCPY(expected, &found, (__SIZE_TYPE__)SATOM_BYTES(type));
    return 0;
}

/* C converts numbers itself, except to our structs. Every arm of _Generic must compile, so an arm
 * that is not taken gets 0 for an operand that is no number. */
#define SATOM_C_IS_NUMBER(v)                                                                       \
    (SATOM_C_IS_INTEGER(SATOM_VALUE_TYPE(v)) || SATOM_C_IS_FLOAT(SATOM_VALUE_TYPE(v)))
#define SATOM_C_CONVERTER(Cell)                                                                    \
    _Generic(SATOM_SOME(Cell),                                                                     \
        satom_f16: satom_to_f16,                                                                   \
        satom_bf16: satom_to_bf16,                                                                 \
        default: satom_to_u128)
#define SATOM_C_NEEDS_CONVERTER(Cell, v)                                                           \
    (_Generic(SATOM_SOME(Cell), satom_f16: 1, satom_bf16: 1, satom_u128: 1, default: 0) &&         \
     SATOM_C_IS_NUMBER(v))
#define SATOM_C_BITS(Cell, v)                                                                      \
    satom_bits_at((Cell[1]){__builtin_choose_expr(SATOM_C_NEEDS_CONVERTER(Cell, v),                \
                                                  SATOM_C_CONVERTER(Cell)(__builtin_choose_expr(   \
                                                      SATOM_C_NEEDS_CONVERTER(Cell, v), (v), 0)),  \
                                                  (v))},                                           \
                  sizeof(Cell))

#define SATOM_C_CELL(p) SATOM_VALUE_TYPE(*(p))
#define SATOM_C_ACCESS(op, p, operand, order)                                                      \
    satom_host_access(op, SATOM_C_TYPE(SATOM_C_CELL(p)), (void *)(p), operand,                     \
                      satom_make_bits(0, 0), order, SATOM_RELAXED)
#define SATOM_C_VALUE(p, old_bits)                                                                 \
    (union {                                                                                       \
        satom_bits bits;                                                                           \
        SATOM_C_CELL(p) value;                                                                     \
    }){old_bits}                                                                                   \
        .value

#define SATOM_LOAD(call, p, order, scope)                                                          \
    __extension__({                                                                                \
        SATOM_C_CHECK(call, SATOM_OP_LOAD, 1, p, 0, 0, order, SATOM_RELAXED, scope)                \
        SATOM_C_VALUE(p, SATOM_C_ACCESS(SATOM_OP_LOAD, p, satom_make_bits(0, 0), order));          \
    })

#define SATOM_FETCH(call, op, p, v, order, scope)                                                  \
    __extension__({                                                                                \
        SATOM_C_CHECK(call, op, 1, p, v, 0, order, SATOM_RELAXED, scope)                           \
        SATOM_C_VALUE(p, SATOM_C_ACCESS(op, p, SATOM_C_BITS(SATOM_C_CELL(p), v), order));          \
    })

#define SATOM_STORE(call, op, p, v, order, scope)                                                  \
    __extension__({                                                                                \
        SATOM_C_CHECK(call, op, 0, p, v, 0, order, SATOM_RELAXED, scope)                           \
        (void)SATOM_C_ACCESS(op, p, SATOM_C_BITS(SATOM_C_CELL(p), v), order);                      \
    })

#define SATOM_COMPARE_EXCHANGE(call, p, expected, desired, order, failure, scope)                  \
    __extension__({                                                                                \
        SATOM_C_CHECK(call, SATOM_OP_CAS, 1, p, desired, expected, order, failure, scope)          \
        (_Bool) satom_c_compare_exchange(SATOM_C_TYPE(SATOM_C_CELL(p)), (void *)(p), (expected),   \
                                         SATOM_C_BITS(SATOM_C_CELL(p), desired), order, failure);  \
    })

/* *to = v, by the rules for an operand of the cell at p. */
#define SATOM_CONVERT(call, p, to, v)                                                              \
    __extension__({                                                                                \
        SATOM_C_CHECK(call, SATOM_OP_CAS, 1, p, v, to, SATOM_RELAXED, SATOM_RELAXED, SATOM_THREAD) \
        (void)(*(to) = SATOM_C_VALUE(p, SATOM_C_BITS(SATOM_C_CELL(p), v)));                        \
    })

#define SATOM_FENCE(call, order, scope)                                                            \
    __extension__({                                                                                \
        SATOM_C_CHECK_ORDERS(call, SATOM_READ_WRITE, SATOM_NO_FAULT, order, SATOM_RELAXED, scope)  \
        satom_host_fence(order, SATOM_SCOPE_PART(scope));                                          \
    })

#define SATOM_LET(name, value) SATOM_VALUE_TYPE(value) name = (value)

#endif
