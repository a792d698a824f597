/* The relaxed rows with CUDA's intrinsics, and with volatile for loads and stores. */
#include "rows.cuh"

namespace {

template <int Bytes>
using word = std::conditional_t<
    Bytes == 1, unsigned char,
    std::conditional_t<
        Bytes == 2, unsigned short,
        std::conditional_t<Bytes == 4, unsigned,
                           std::conditional_t<Bytes == 8, unsigned long long, u128>>>>;

template <class To, class From>
__device__ To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

struct with_intrinsics {
    static constexpr const char *name = "intrinsic";
    static constexpr bool serves_shared_memory = true;

    template <int Op, class T>
    static constexpr bool exists() {
        constexpr bool plain_integer = is_integer<T> && (sizeof(T) == 4 || sizeof(T) == 8);
        return Op == SATOM_OP_ADD                        ? plain_integer || !is_integer<T>
               : Op == SATOM_OP_MIN || Op == SATOM_OP_OR ? plain_integer
               : Op == SATOM_OP_EXCHANGE                 ? sizeof(T) >= 4
               : Op == SATOM_OP_CAS                      ? sizeof(T) >= 2
                                                         : Op != SATOM_OP_MUL && sizeof(T) <= 8;
    }

    template <int Op, class T, int Order>
    static constexpr bool has = Order == SATOM_RELAXED && exists<Op, T>();

    template <int Op, int Order, int Scope, bool Used, class T>
    static __device__ T run(T *cell, T value) {
        using Word = word<sizeof(T)>;
        [[maybe_unused]] Word *const at = reinterpret_cast<Word *>(cell);
        [[maybe_unused]] Word bits = same_bits<Word>(value);
        if constexpr (Op == SATOM_OP_MIN)
            bits = same_bits<Word>(atomicMin(cell, value));
        else if constexpr (Op == SATOM_OP_ADD && !is_integer<T>)
            bits = same_bits<Word>(atomicAdd(cell, value));
        else if constexpr (Op == SATOM_OP_ADD)
            bits = atomicAdd(at, bits);
        else if constexpr (Op == SATOM_OP_OR)
            bits = atomicOr(at, bits);
        else if constexpr (Op == SATOM_OP_EXCHANGE)
            bits = atomicExch(at, bits);
        else if constexpr (Op == SATOM_OP_CAS)
            bits = atomicCAS(at, bits, same_bits<Word>(flipped(value)));
        else if constexpr (Op == SATOM_OP_LOAD)
            bits = *static_cast<volatile Word *>(at);
        else
            *static_cast<volatile Word *>(at) = bits;
        return same_bits<T>(bits);
    }
};

const entrant<with_intrinsics> entry;

} // namespace
