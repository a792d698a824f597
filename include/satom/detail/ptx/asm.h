/* The macros that turn a row of SATOM_INSTRUCTIONS into an asm statement, for instructions.h. */
#ifndef SATOM_DETAIL_PTX_ASM_H
#define SATOM_DETAIL_PTX_ASM_H

#include <satom/detail/ptx/target.h>

namespace satom::ptx {

/* Stands where an order would on a load or store before sm_70. */
constexpr int volatile_order = 1;

/* SATOM_ASM(head, slots, tail, (outputs), inputs...) emits head, the qualifiers for the constants
 * `order`, `scope` and `space` that are in scope, and then tail. `slots` names the three operands
 * after the inputs, because nvcc has no named operands. */
#define SATOM_UNWRAP(...) __VA_ARGS__

#if defined(__CUDACC_VER_MAJOR__) && SATOM_CUDA_VERSION >= 12090

/* The "C" constraint pastes constant text, which keeps the header small for NVRTC. */
template <int Word>
struct qualifier {
    static constexpr char text[] = "";
};
#define SATOM_ROW(word, spelling)                                                                  \
    template <>                                                                                    \
    struct qualifier<word> {                                                                       \
        static constexpr char text[] = spelling;                                                   \
    };
SATOM_ROW(volatile_order, ".volatile")
SATOM_ORDER_QUALIFIERS(SATOM_ROW)
SATOM_SCOPE_QUALIFIERS(SATOM_ROW)
SATOM_SPACE_QUALIFIERS(SATOM_ROW)
#undef SATOM_ROW

#define SATOM_ASM(head, slots, tail, outputs, ...)                                                 \
    asm volatile(head slots tail                                                                   \
                 : SATOM_UNWRAP outputs                                                            \
                 : __VA_ARGS__, "C"(qualifier<order>::text), "C"(qualifier<scope>::text),          \
                   "C"(qualifier<space>::text)                                                     \
                 : "memory");

#else

/* Elsewhere the text must be one literal, so each combination is a statement that spells its own
 * qualifiers. */
/* clang-format off */
#define SATOM_ASM_TEXT(text, outputs, ...)                                                         \
    asm volatile(text : SATOM_UNWRAP outputs : __VA_ARGS__ : "memory");
#define SATOM_ASM_SPACES(head, ...)                                                                \
    if constexpr (space == SATOM_GLOBAL)      { SATOM_ASM_TEXT(head ".global" __VA_ARGS__) }       \
    else if constexpr (space == SATOM_SHARED) { SATOM_ASM_TEXT(head ".shared" __VA_ARGS__) }       \
    else if constexpr (space == SATOM_SHARED_CLUSTER)                                              \
                                      { SATOM_ASM_TEXT(head ".shared::cluster" __VA_ARGS__) }      \
    else                                      { SATOM_ASM_TEXT(head __VA_ARGS__) }
#define SATOM_ASM_SCOPES(head, ...)                                                                \
    if constexpr (scope == SATOM_BLOCK)        { SATOM_ASM_SPACES(head ".cta", __VA_ARGS__) }      \
    else if constexpr (scope == SATOM_CLUSTER) { SATOM_ASM_SPACES(head ".cluster", __VA_ARGS__) }  \
    else if constexpr (scope == SATOM_DEVICE)  { SATOM_ASM_SPACES(head ".gpu", __VA_ARGS__) }      \
    else                                       { SATOM_ASM_SPACES(head ".sys", __VA_ARGS__) }
#if __CUDA_ARCH__ >= 700
#define SATOM_ASM(head, slots, ...)                                                                \
    if constexpr (order == SATOM_RELAXED)      { SATOM_ASM_SCOPES(head ".relaxed", __VA_ARGS__) }  \
    else if constexpr (order == SATOM_ACQUIRE) { SATOM_ASM_SCOPES(head ".acquire", __VA_ARGS__) }  \
    else if constexpr (order == SATOM_RELEASE) { SATOM_ASM_SCOPES(head ".release", __VA_ARGS__) }  \
    else if constexpr (order == SATOM_ACQ_REL) { SATOM_ASM_SCOPES(head ".acq_rel", __VA_ARGS__) }  \
    else                                       { SATOM_ASM_SCOPES(head ".sc", __VA_ARGS__) }
#else
#define SATOM_ASM(head, slots, ...)                                                                \
    if constexpr (order == volatile_order) { SATOM_ASM_SPACES(head ".volatile", __VA_ARGS__) }     \
    else if constexpr (scope == 0)         { SATOM_ASM_SPACES(head, __VA_ARGS__) }                 \
    else                                   { SATOM_ASM_SCOPES(head, __VA_ARGS__) }
#endif
/* clang-format on */

#endif

/* The forms of operands. A WORD travels in one register, whose asm constraint is `c`. The forms use
 * the variables of instruction(): the address `at`, the operand `a`, the expected value `b`, and
 * the result `old`. */
/* clang-format off */
#define SATOM_B128 "{\n\t.reg .b128 old, a, b;\n\t"
#define SATOM_B128_RESULT "\n\tmov.b128 {%0, %1}, old;\n\t}"
#define SATOM_OLD_128 ("=l"(old.lo), "=l"(old.hi))
#define SATOM_HALVES(word) "r"(satom_u32(word)), "r"(satom_u32((word) >> 32))

#define SATOM_LOAD_WORD(text, c) SATOM_ASM("ld", "%2%3%4", text " %0, [%1];", ("=" c(old)), "l"(at))
#define SATOM_LOAD_B128(text)                                                                      \
    SATOM_ASM(SATOM_B128 "ld", "%3%4%5", text " old, [%2];" SATOM_B128_RESULT, SATOM_OLD_128,      \
              "l"(at))

#define SATOM_STORE_WORD(text, c) SATOM_ASM("st", "%2%3%4", text " [%0], %1;", (), "l"(at), c(a))
#define SATOM_STORE_B128(text)                                                                     \
    SATOM_ASM(SATOM_B128 "mov.b128 a, {%1, %2};\n\tst", "%3%4%5", text " [%0], a;\n\t}", (),       \
              "l"(at), "l"(a.lo), "l"(a.hi))

#define SATOM_EXCHANGE_WORD(text, c)                                                               \
    SATOM_ASM("atom", "%3%4%5", text " %0, [%1], %2;", ("=" c(old)), "l"(at), c(a))
#define SATOM_EXCHANGE_B128(text)                                                                  \
    SATOM_ASM(SATOM_B128 "mov.b128 a, {%3, %4};\n\tatom", "%5%6%7",                                \
              text " old, [%2], a;" SATOM_B128_RESULT, SATOM_OLD_128,                              \
              "l"(at), "l"(a.lo), "l"(a.hi))

#define SATOM_CAS_WORD(text, c)                                                                    \
    SATOM_ASM("atom", "%4%5%6", text " %0, [%1], %2, %3;", ("=" c(old)), "l"(at), c(b), c(a))
#define SATOM_CAS_B128(text)                                                                       \
    SATOM_ASM(SATOM_B128 "mov.b128 a, {%3, %4};\n\tmov.b128 b, {%5, %6};\n\tatom", "%7%8%9",       \
              text " old, [%2], b, a;" SATOM_B128_RESULT, SATOM_OLD_128,                           \
              "l"(at), "l"(a.lo), "l"(a.hi), "l"(b.lo), "l"(b.hi))

#define SATOM_ARITHMETIC_WORD(text, c)                                                             \
    if constexpr (HasResult) {                                                                     \
        SATOM_EXCHANGE_WORD(text, c)                                                               \
    } else {                                                                                       \
        SATOM_ASM("red", "%2%3%4", text " [%0], %1;", (), "l"(at), c(a))                           \
    }
#define SATOM_ARITHMETIC_V2(text)                                                                  \
    if constexpr (HasResult) {                                                                     \
        SATOM_ASM("{\n\t.reg .b32 x, y;\n\tatom", "%4%5%6",                                        \
                  text " {x, y}, [%1], {%2, %3};\n\tmov.b64 %0, {x, y};\n\t}", ("=l"(old)),        \
                  "l"(at), SATOM_HALVES(a))                                                        \
    } else {                                                                                       \
        SATOM_ASM("red", "%3%4%5", text " [%0], {%1, %2};", (), "l"(at), SATOM_HALVES(a))          \
    }
#define SATOM_ARITHMETIC_V4(text)                                                                  \
    if constexpr (HasResult) {                                                                     \
        SATOM_ASM("{\n\t.reg .b32 x, y, z, w;\n\tatom", "%7%8%9",                                  \
                  text " {x, y, z, w}, [%2], {%3, %4, %5, %6};"                                    \
                  "\n\tmov.b64 %0, {x, y};\n\tmov.b64 %1, {z, w};\n\t}", SATOM_OLD_128,            \
                  "l"(at), SATOM_HALVES(a.lo), SATOM_HALVES(a.hi))                                 \
    } else {                                                                                       \
        SATOM_ASM("red", "%5%6%7", text " [%0], {%1, %2, %3, %4};", (),                            \
                  "l"(at), SATOM_HALVES(a.lo), SATOM_HALVES(a.hi))                                 \
    }

/* A row's operation and type select its form. */
#define SATOM_FORM_LOAD(shape)     SATOM_LOAD_##shape
#define SATOM_FORM_STORE(shape)    SATOM_STORE_##shape
#define SATOM_FORM_EXCHANGE(shape) SATOM_EXCHANGE_##shape
#define SATOM_FORM_CAS(shape)      SATOM_CAS_##shape
#define SATOM_FORM_ADD(shape)      SATOM_ARITHMETIC_##shape
#define SATOM_FORM_MIN SATOM_FORM_ADD
#define SATOM_FORM_MAX SATOM_FORM_ADD
#define SATOM_FORM_AND SATOM_FORM_ADD
#define SATOM_FORM_OR  SATOM_FORM_ADD
#define SATOM_FORM_XOR SATOM_FORM_ADD
#define SATOM_FORM_INC SATOM_FORM_ADD
#define SATOM_FORM_DEC SATOM_FORM_ADD

#define SATOM_SHAPE_U16(form, text)   form(WORD)(text, "h")
#define SATOM_SHAPE_U32(form, text)   form(WORD)(text, "r")
#define SATOM_SHAPE_U64(form, text)   form(WORD)(text, "l")
#define SATOM_SHAPE_U128(form, text)  form(B128)(text)
#define SATOM_SHAPE_F32X2(form, text) form(V2)(text)
#define SATOM_SHAPE_F32X4(form, text) form(V4)(text)
#define SATOM_SHAPE_U8     SATOM_SHAPE_U16
#define SATOM_SHAPE_F16    SATOM_SHAPE_U16
#define SATOM_SHAPE_BF16   SATOM_SHAPE_U16
#define SATOM_SHAPE_I32    SATOM_SHAPE_U32
#define SATOM_SHAPE_F32    SATOM_SHAPE_U32
#define SATOM_SHAPE_F16X2  SATOM_SHAPE_U32
#define SATOM_SHAPE_BF16X2 SATOM_SHAPE_U32
#define SATOM_SHAPE_I64    SATOM_SHAPE_U64
#define SATOM_SHAPE_F64    SATOM_SHAPE_U64
/* clang-format on */

} // namespace satom::ptx

#endif
