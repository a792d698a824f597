/* Single PTX instructions: one for each row of rules.h, and the fence. */
#ifndef SATOM_DETAIL_PTX_INSTRUCTIONS_H
#define SATOM_DETAIL_PTX_INSTRUCTIONS_H

#include <satom/detail/frontend/cxx_traits.h>
#include <satom/detail/ptx/target.h>

namespace satom::ptx {

using detail::to_word;
using detail::word_of;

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

/* The forms of operands. A WORD travels in one register of class `c`. */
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

/* The compiler folds these wherever it knows the pointer's space. */
#ifdef __CUDACC_VER_MAJOR__
template <int Space>
SATOM_DEVICE_INLINE bool points_to(const void *p) {
    return Space == SATOM_GLOBAL ? __isGlobal(p) : __isShared(p);
}

template <int Space>
SATOM_DEVICE_INLINE satom_u64 address_in(const void *p) {
    return Space == SATOM_GLOBAL   ? __cvta_generic_to_global(p)
           : Space == SATOM_SHARED ? __cvta_generic_to_shared(p)
                                   : (satom_u64)p;
}
#else
template <int Space>
SATOM_DEVICE_INLINE bool points_to(const void *p) {
    return Space == SATOM_GLOBAL ? __nvvm_isspacep_global(p) : __nvvm_isspacep_shared(p);
}

template <int Space>
SATOM_DEVICE_INLINE satom_u64 address_in(const void *p) {
    return Space == SATOM_GLOBAL   ? (satom_u64)(const __attribute__((address_space(1))) void *)p
           : Space == SATOM_SHARED ? (satom_u64)(const __attribute__((address_space(3))) void *)p
                                   : (satom_u64)p;
}
#endif

template <int Order, int Scope>
SATOM_DEVICE_INLINE void fence() {
    constexpr int order = satom_fence_qualifier({sm, version}, Order);
    [[maybe_unused]] constexpr int scope = satom_effective_scope({sm, version}, Scope);
    [[maybe_unused]] constexpr int space = SATOM_GENERIC;
    if constexpr (order == 0 || Scope == SATOM_THREAD) {
        asm volatile("" ::: "memory");
    } else if constexpr (has<SATOM_FEATURE_MEMORY_MODEL>) {
        SATOM_ASM("fence", "%1%2%3", ";", (), "n"(0))
    } else {
#define SATOM_ROW(row_scope, text)                                                                 \
    if constexpr (scope == (row_scope))                                                            \
        asm volatile(text ";" ::: "memory");
        SATOM_MEMBARS(SATOM_ROW)
#undef SATOM_ROW
    }
}

/* What qualifies the instructions of one operation. Order is 0 before sm_70. */
template <int Order, int Scope, int Space, bool SeqCst = false>
struct qualifiers {
    static constexpr int order = Order, scope = Scope, space = Space;
    static constexpr bool seq_cst = SeqCst;
    using relaxed = qualifiers<Order ? SATOM_RELAXED : 0, Scope, Space>;
};

/* A two-way fence is slow, and a generic address needs it only outside global memory. */
template <int Order, class Qualifiers>
SATOM_DEVICE_INLINE void repair_after([[maybe_unused]] satom_u64 at) {
    if constexpr (Qualifiers::space == SATOM_GENERIC && !has<SATOM_FEATURE_ONE_WAY_FENCES>)
        if (points_to<SATOM_GLOBAL>((const void *)at))
            return;
    fence<Order, Qualifiers::scope>();
}

/* The native instruction, at an address in the qualifiers' space. Gives the old value, if it has
 * one. */
template <int Op, int Type, class Qualifiers, bool HasResult = true>
SATOM_DEVICE_INLINE satom_bits instruction(satom_u64 at, satom_bits operand = {},
                                           satom_bits expected = {}) {
    static_assert(satom_instruction_needs(Op, Type).sm != 0, "rules.h has no such instruction");
    constexpr int key = satom_instruction_key(Op, Type);
    constexpr bool is_volatile =
        !Qualifiers::order && (Op == SATOM_OP_LOAD || Op == SATOM_OP_STORE);
    constexpr int order = is_volatile ? volatile_order : Qualifiers::order;
    [[maybe_unused]] constexpr int scope =
        is_volatile || !has<SATOM_FEATURE_SCOPED_ATOM> ? 0 : Qualifiers::scope;
    constexpr int space = satom_instruction_space({sm, version}, Op, Type, Qualifiers::space);

    /* PTX has no 8-bit registers. */
    constexpr int register_bytes = SATOM_BYTES(Type) == 1 ? 2 : SATOM_BYTES(Type);
    [[maybe_unused]] const auto a = to_word<register_bytes>(operand);
    [[maybe_unused]] const auto b = to_word<register_bytes>(expected);
    word_of<register_bytes> old{};

    constexpr satom_repair repair = satom_repair_for({sm, version}, Op, Type, Qualifiers::order,
                                                     Qualifiers::scope, Qualifiers::space);
    if constexpr (repair.fence_before != 0)
        fence<repair.fence_before, Qualifiers::scope>();
    else if constexpr (satom_optimizer_fence(Qualifiers::order) != 0)
        fence<satom_optimizer_fence(Qualifiers::order), SATOM_BLOCK>();
#define SATOM_ROW(op, type, text, row_sm, row_ptx)                                                 \
    if constexpr (key == SATOM_INSTRUCTION_KEY(SATOM_OP_##op, SATOM_##type)) {                     \
        SATOM_SHAPE_##type(SATOM_FORM_##op, text)                                                  \
    }
    SATOM_INSTRUCTIONS(SATOM_ROW)
#undef SATOM_ROW
    if constexpr (repair.fence_after != 0)
        repair_after<repair.fence_after, Qualifiers>(at);
    return detail::to_bits(old);
}

} // namespace satom::ptx

#endif
