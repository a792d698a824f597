/* The rows of the header's benchmark, with the functions that `satom lower` writes. generate.py
 * includes this, and enters each of them with LOWERED. */
#ifndef BENCH_WITH_LOWERING_CUH
#define BENCH_WITH_LOWERING_CUH

#include "../../atomic/rows.cuh"

template <int Op, int Type, int Order, bool Used>
struct lowered;

template <class To, class From>
__device__ To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* Calls a function of any of the four shapes, whose cell has the bits of a T. */
template <class T, class Result, class Cell, class... Values>
__device__ __forceinline__ T call(Result (*function)(Cell *, Values...), T *cell, T value) {
    using Value = std::remove_const_t<Cell>;
    Cell *const at = reinterpret_cast<Cell *>(cell);
    const Value operand = same_bits<Value>(value);
    if constexpr (std::is_void_v<Result>) {
        function(at, operand);
        return value;
    } else if constexpr (sizeof...(Values) == 0) {
        return same_bits<T>(function(at));
    } else if constexpr (sizeof...(Values) == 1) {
        return same_bits<T>(function(at, operand));
    } else {
        return same_bits<T>(function(at, operand, same_bits<Value>(flipped(value))));
    }
}

#define LOWERED(op, type, order, used, function)                                                   \
    template <>                                                                                    \
    struct lowered<op, type, order, used> {                                                        \
        template <class T>                                                                         \
        static __device__ __forceinline__ T run(T *cell, T value) {                                \
            return call(function, cell, value);                                                    \
        }                                                                                          \
    };

template <class T>
constexpr int type_of = 0;
#define TYPE_OF(T, type)                                                                           \
    template <>                                                                                    \
    constexpr int type_of<T> = type;
BENCH_TYPES(TYPE_OF)

struct with_lowering {
    static constexpr const char *name = "lowered";
    static constexpr bool serves_shared_memory = false;

    template <int Op, class T, int Order>
    static constexpr bool has = true;

    template <int Op, int Order, int Scope, bool Used, class T>
    static __device__ T run(T *cell, T value) {
        return lowered<Op, type_of<T>, Order, Used>::run(cell, value);
    }
};

#endif
