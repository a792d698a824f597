/* The operations that LLVM knows, on clang's scoped builtins. LLVM adds the waits and the cache
 * operations of each order, and makes a CAS loop of what the target or the memory lacks. */
#ifndef SATOM_DETAIL_AMDGPU_INSTRUCTIONS_H
#define SATOM_DETAIL_AMDGPU_INSTRUCTIONS_H

#include <satom/detail/amdgpu/target.h>
#include <satom/detail/frontend/cxx_traits.h>

namespace satom::amdgpu {

/* The type in which LLVM does a scalar's arithmetic. Any other is only bits to it. */
template <int Type>
struct arithmetic {
    using type = detail::word_of<SATOM_BYTES(Type)>;
};
#define SATOM_COMPUTED_AS(code, Number)                                                            \
    template <>                                                                                    \
    struct arithmetic<code> {                                                                      \
        using type = Number;                                                                       \
    };
SATOM_COMPUTED_AS(SATOM_I8, signed char)
SATOM_COMPUTED_AS(SATOM_I16, short)
SATOM_COMPUTED_AS(SATOM_I32, int)
SATOM_COMPUTED_AS(SATOM_I64, long long)
SATOM_COMPUTED_AS(SATOM_F16, _Float16)
SATOM_COMPUTED_AS(SATOM_BF16, __bf16)
SATOM_COMPUTED_AS(SATOM_F32, float)
SATOM_COMPUTED_AS(SATOM_F64, double)
#undef SATOM_COMPUTED_AS

/* LLVM's float extremes are left out, as they let a signalling NaN win. */
template <int Op, int Type>
constexpr bool has_builtin =
    Op == SATOM_OP_EXCHANGE || (Op == SATOM_OP_ADD && SATOM_COMPONENTS(Type) == 1) ||
    (SATOM_IS_INTEGER(Type) &&
     (Op == SATOM_OP_MIN || Op == SATOM_OP_MAX || Op == SATOM_OP_AND || Op == SATOM_OP_OR ||
      Op == SATOM_OP_XOR || Op == SATOM_OP_NAND || Op == SATOM_OP_INC || Op == SATOM_OP_DEC));

/* Not a function, because [[clang::atomic]] reaches only the builtins in its own block's text. */
#define SATOM_UPDATE_BY_BUILTIN                                                                    \
    if constexpr (Op == SATOM_OP_EXCHANGE)                                                         \
        return __scoped_atomic_exchange_n(cell, operand, order, scope);                            \
    else if constexpr (Op == SATOM_OP_ADD)                                                         \
        return __scoped_atomic_fetch_add(cell, operand, order, scope);                             \
    else if constexpr (Op == SATOM_OP_MIN)                                                         \
        return __scoped_atomic_fetch_min(cell, operand, order, scope);                             \
    else if constexpr (Op == SATOM_OP_MAX)                                                         \
        return __scoped_atomic_fetch_max(cell, operand, order, scope);                             \
    else if constexpr (Op == SATOM_OP_AND)                                                         \
        return __scoped_atomic_fetch_and(cell, operand, order, scope);                             \
    else if constexpr (Op == SATOM_OP_OR)                                                          \
        return __scoped_atomic_fetch_or(cell, operand, order, scope);                              \
    else if constexpr (Op == SATOM_OP_XOR)                                                         \
        return __scoped_atomic_fetch_xor(cell, operand, order, scope);                             \
    else if constexpr (Op == SATOM_OP_NAND)                                                        \
        return __scoped_atomic_fetch_nand(cell, operand, order, scope);                            \
    else if constexpr (Op == SATOM_OP_INC)                                                         \
        return __scoped_atomic_fetch_uinc(cell, operand, order, scope);                            \
    else if constexpr (Op == SATOM_OP_DEC)                                                         \
        return __scoped_atomic_fetch_udec(cell, operand, order, scope);

/* Accesses with one order and scope, to one address space. */
template <int Order, int Scope, int Space>
struct instructions {
    static constexpr int order = clang_order<Order>, scope = clang_scope<Scope>;

    template <class Value>
    static SATOM_DEVICE_INLINE auto in_space(Value *p) {
        return (__attribute__((address_space(address_space<Space>))) Value *)p;
    }

    template <class Word>
    static SATOM_DEVICE_INLINE Word load(Word *p) {
        return __scoped_atomic_load_n(in_space(p), order, scope);
    }

    template <class Word>
    static SATOM_DEVICE_INLINE void store(Word *p, Word value) {
        __scoped_atomic_store_n(in_space(p), value, order, scope);
    }

    /* Leaves the word that it found in `seen`. */
    template <int Failure, class Word>
    static SATOM_DEVICE_INLINE bool replace(Word *p, Word &seen, Word next) {
        return __scoped_atomic_compare_exchange_n(in_space(p), &seen, next, false, order,
                                                  clang_order<Failure>, scope);
    }

    /* Unless it is told, clang assumes that no cell is in fine-grained or remote memory, and emits
     * instructions that are not atomic there. */
    template <int Op, class Number>
    static SATOM_DEVICE_INLINE Number update(Number *p, Number operand) {
        const auto cell = in_space(p);
        if constexpr (is_coarse_grained<Scope>) {
            [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] {
                SATOM_UPDATE_BY_BUILTIN
            }
        } else {
            [[clang::atomic(remote_memory, fine_grained_memory, no_ignore_denormal_mode)]] {
                SATOM_UPDATE_BY_BUILTIN
            }
        }
    }
};
#undef SATOM_UPDATE_BY_BUILTIN

} // namespace satom::amdgpu

#endif
