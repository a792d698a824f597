/* CUDA's legacy intrinsics. Where the compiler does not know a pointer's space, they need no test
 * for it, and no spelling in PTX can do the same. */
#ifndef SATOM_DETAIL_PTX_INTRINSICS_H
#define SATOM_DETAIL_PTX_INTRINSICS_H

#include <satom/detail/frontend/cxx_traits.h>
#include <satom/detail/ptx/target.h>

namespace satom::ptx {

/* clang's lose the space at block scope, and its later versions change their order. */
#ifdef __CUDACC_VER_MAJOR__
template <int Op, int Type>
constexpr bool has_intrinsic =
    Op != SATOM_OP_LOAD && Op != SATOM_OP_STORE && Op != SATOM_OP_ADD_EXACT &&
    (SATOM_BYTES(Type) == 4 || SATOM_BYTES(Type) == 8) &&
    SATOM_COMPONENTS(satom_instruction_type(Op, Type)) == 1 &&
    satom_has_instruction({sm, version}, Op, Type) &&
    satom_instruction_space({sm, version}, Op, Type, SATOM_SHARED) == SATOM_SHARED;
#else
template <int Op, int Type>
constexpr bool has_intrinsic = false;
#endif

template <int Type>
SATOM_DEVICE_INLINE auto as_intrinsic_type(satom_bits bits) {
    if constexpr (Type == SATOM_F32)
        return detail::from_bits<float>(bits);
    else if constexpr (Type == SATOM_F64)
        return detail::from_bits<double>(bits);
    else if constexpr (Type == SATOM_I32)
        return detail::from_bits<int>(bits);
    else if constexpr (Type == SATOM_I64)
        return detail::from_bits<long long>(bits);
    else
        return detail::to_word<SATOM_BYTES(Type)>(bits);
}

/* Relaxed. There is none for a cluster, which therefore takes the instruction. */
template <int Op, int Type, int Scope>
SATOM_DEVICE_INLINE satom_bits intrinsic(void *p, satom_bits operand, satom_bits expected) {
    constexpr int type = satom_instruction_type(Op, Type);
    auto a = as_intrinsic_type<type>(operand);
    [[maybe_unused]] const auto b = as_intrinsic_type<type>(expected);
    const auto cell = static_cast<decltype(a) *>(p);
#define SATOM_ROW(op, name, ...)                                                                   \
    if constexpr (Op == SATOM_OP_##op) {                                                           \
        if constexpr (Scope == SATOM_DEVICE || !has<SATOM_FEATURE_SCOPED_ATOM>)                    \
            a = name(cell, __VA_ARGS__);                                                           \
        else if constexpr (Scope == SATOM_BLOCK)                                                   \
            a = name##_block(cell, __VA_ARGS__);                                                   \
        else                                                                                       \
            a = name##_system(cell, __VA_ARGS__);                                                  \
    }
    SATOM_ROW(EXCHANGE, atomicExch, a)
    SATOM_ROW(CAS, atomicCAS, b, a)
    SATOM_ROW(ADD, atomicAdd, a)
    SATOM_ROW(MIN, atomicMin, a)
    SATOM_ROW(MAX, atomicMax, a)
    SATOM_ROW(AND, atomicAnd, a)
    SATOM_ROW(OR, atomicOr, a)
    SATOM_ROW(XOR, atomicXor, a)
    SATOM_ROW(INC, atomicInc, a)
    SATOM_ROW(DEC, atomicDec, a)
#undef SATOM_ROW
    return detail::to_bits(a);
}

} // namespace satom::ptx

#endif
