/* What satom needs to know about C++ types. <type_traits> is not at hand under NVRTC. */
#ifndef SATOM_DETAIL_FRONTEND_CXX_TRAITS_H
#define SATOM_DETAIL_FRONTEND_CXX_TRAITS_H

#include <satom/detail/core/apply.h>
#include <satom/detail/frontend/misuse.h>

/* CUDA's and HIP's own, which work wherever the caller has included their definitions. */
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
#ifdef __HIP__
struct hip_bfloat16;
struct __hip_bfloat16;
struct __hip_bfloat162;
template <class Component, unsigned Components>
struct HIP_vector_type;
#endif

namespace satom::detail {

template <class Left, class Right>
constexpr bool same = false;
template <class Both>
constexpr bool same<Both, Both> = true;

template <class Value>
constexpr bool is_plain_data = __is_trivially_copyable(Value);

/* Types without arithmetic can still be loaded, stored and exchanged. */
template <class Value>
struct described {
    static constexpr int bytes = sizeof(Value);
    static constexpr bool fits = bytes <= 16 && (bytes & (bytes - 1)) == 0;
    static constexpr int type =
        fits && is_plain_data<Value> ? SATOM_TYPE(SATOM_KIND_OPAQUE, bytes, 1) : SATOM_NO_TYPE;
};

#define SATOM_DESCRIBE(Value, code)                                                                \
    template <>                                                                                    \
    struct described<Value> {                                                                      \
        static constexpr int type = code;                                                          \
    };
#define SATOM_DESCRIBE_INTEGER(Value)                                                              \
    SATOM_DESCRIBE(Value, SATOM_TYPE((Value) - 1 > 0 ? SATOM_KIND_UNSIGNED : SATOM_KIND_SIGNED,    \
                                     (int)sizeof(Value), 1))
SATOM_DESCRIBE_INTEGER(char)
SATOM_DESCRIBE_INTEGER(signed char)
SATOM_DESCRIBE_INTEGER(unsigned char)
SATOM_DESCRIBE_INTEGER(short)
SATOM_DESCRIBE_INTEGER(unsigned short)
SATOM_DESCRIBE_INTEGER(int)
SATOM_DESCRIBE_INTEGER(unsigned)
SATOM_DESCRIBE_INTEGER(long)
SATOM_DESCRIBE_INTEGER(unsigned long)
SATOM_DESCRIBE_INTEGER(long long)
SATOM_DESCRIBE_INTEGER(unsigned long long)
SATOM_DESCRIBE_INTEGER(wchar_t)
SATOM_DESCRIBE_INTEGER(char16_t)
SATOM_DESCRIBE_INTEGER(char32_t)
#ifdef __cpp_char8_t
SATOM_DESCRIBE_INTEGER(char8_t)
#endif
#ifdef __SIZEOF_INT128__
SATOM_DESCRIBE(__uint128_t, SATOM_U128)
#endif
SATOM_DESCRIBE(satom_u128, SATOM_U128)
SATOM_DESCRIBE(satom_f16, SATOM_F16)
SATOM_DESCRIBE(satom_bf16, SATOM_BF16)
SATOM_DESCRIBE(float, SATOM_F32)
SATOM_DESCRIBE(double, SATOM_F64)
SATOM_DESCRIBE(satom_f16x2, SATOM_F16X2)
SATOM_DESCRIBE(satom_bf16x2, SATOM_BF16X2)
SATOM_DESCRIBE(satom_f32x2, SATOM_F32X2)
SATOM_DESCRIBE(satom_f32x4, SATOM_F32X4)
SATOM_DESCRIBE(satom_f64x2, SATOM_F64X2)
SATOM_DESCRIBE(__half, SATOM_F16)
SATOM_DESCRIBE(__nv_bfloat16, SATOM_BF16)
SATOM_DESCRIBE(__half2, SATOM_F16X2)
SATOM_DESCRIBE(__nv_bfloat162, SATOM_BF16X2)
/* Without CUDA's header, these names are the caller's to use. */
#if defined(__VECTOR_TYPES_H__) || defined(__CUDACC_RTC__)
SATOM_DESCRIBE(float2, SATOM_F32X2)
SATOM_DESCRIBE(float4, SATOM_F32X4)
SATOM_DESCRIBE(double2, SATOM_F64X2)
#endif
#ifdef __HIP__
/* HIP 5.2's vectors are plain data, but define their own assignment. */
template <class Component, unsigned Components>
constexpr bool is_plain_data<HIP_vector_type<Component, Components>> = true;
SATOM_DESCRIBE(_Float16, SATOM_F16)
SATOM_DESCRIBE(__bf16, SATOM_BF16)
SATOM_DESCRIBE(hip_bfloat16, SATOM_BF16)
SATOM_DESCRIBE(__hip_bfloat16, SATOM_BF16)
SATOM_DESCRIBE(__hip_bfloat162, SATOM_BF16X2)
using hip_float2 = HIP_vector_type<float, 2>;
using hip_float4 = HIP_vector_type<float, 4>;
using hip_double2 = HIP_vector_type<double, 2>;
SATOM_DESCRIBE(hip_float2, SATOM_F32X2)
SATOM_DESCRIBE(hip_float4, SATOM_F32X4)
SATOM_DESCRIBE(hip_double2, SATOM_F64X2)
#endif
/* Six of its bytes are padding on x86-64, and a GPU has no such type. */
SATOM_DESCRIBE(long double, SATOM_NO_TYPE)

/* Takes the place of a cell that a wrong call does not have, so that ours is the first error. */
struct no_cell {};
SATOM_DESCRIBE(no_cell, SATOM_NO_TYPE)
#undef SATOM_DESCRIBE_INTEGER
#undef SATOM_DESCRIBE

template <class Value>
struct unqualified {
    using value = Value;
};
template <class Value>
struct unqualified<const Value> : unqualified<Value> {};
template <class Value>
struct unqualified<volatile Value> : unqualified<Value> {};
template <class Value>
struct unqualified<const volatile Value> : unqualified<Value> {};
template <>
struct unqualified<void> : unqualified<no_cell> {};
template <class Value, decltype(sizeof 0) Length>
struct unqualified<Value[Length]> : unqualified<no_cell> {};

/* The cell that a call's first argument points to. */
template <class Pointer>
struct cell_of : unqualified<no_cell> {
    static constexpr bool is_pointer = false, is_const = false;
};
template <class Value>
struct cell_of<Value *> : unqualified<Value> {
    static constexpr bool is_pointer = true, is_const = same<Value, const Value>;
};

template <class Pointer>
using value_of = typename cell_of<Pointer>::value;

/* The arithmetic type that an operand promotes to, if there is one. */
template <class Given, class = void>
struct promoted {
    using type = no_cell;
};
template <class Given>
struct promoted<Given, decltype(void(+*static_cast<const Given *>(nullptr)))> {
    using type = decltype(+*static_cast<const Given *>(nullptr));
};

template <class Given, class = void>
constexpr bool is_integer = false;
template <class Given>
constexpr bool is_integer<Given, decltype(void(1 % *static_cast<const Given *>(nullptr)))> =
    !__is_class(Given);

template <class Given>
constexpr bool is_float = same<Given, float> || same<Given, double> || same<Given, long double>;

/* Copying through an integer of the same size keeps the value in registers. */
template <int Bytes>
struct sized {
    using word = satom_bits;
};
#define SATOM_SIZED(Word)                                                                          \
    template <>                                                                                    \
    struct sized<sizeof(Word)> {                                                                   \
        using word = Word;                                                                         \
    };
SATOM_SIZED(satom_u8)
SATOM_SIZED(satom_u16)
SATOM_SIZED(satom_u32)
SATOM_SIZED(satom_u64)
#undef SATOM_SIZED

template <int Bytes>
using word_of = typename sized<Bytes>::word;

template <class Value>
SATOM_INLINE satom_bits to_bits(Value value) {
    word_of<sizeof(Value)> word;
    SATOM_MEMCPY(&word, (const void *)&value, sizeof word);
    if constexpr (sizeof word == 16)
        return word;
    else
        return {word, 0};
}

/* nvcc 13.0 reads one of these that is passed by value as if it never changed, with ld.global.nc,
 * and so may read it before an acquire. */
#ifdef __CUDA_ARCH__
SATOM_INLINE satom_bits to_bits(const __half2 &pair) {
    return {*(const satom_u32 *)&pair, 0};
}

SATOM_INLINE satom_bits to_bits(const __nv_bfloat162 &pair) {
    return {*(const satom_u32 *)&pair, 0};
}
#endif

template <int Bytes>
SATOM_INLINE word_of<Bytes> to_word(satom_bits bits) {
    if constexpr (sizeof(word_of<Bytes>) == 16)
        return bits;
    else
        return static_cast<word_of<Bytes>>(bits.lo);
}

template <class Value>
SATOM_INLINE Value from_bits(satom_bits bits) {
    /* The type need not have a default constructor. */
    union {
        char unset;
        Value value;
    } storage = {0};
    const auto word = to_word<sizeof(Value)>(bits);
    SATOM_MEMCPY((void *)&storage, &word, sizeof word);
    return storage.value;
}

/* Ordinary accesses to an object of any type, padding included. */
template <int Bytes>
SATOM_INLINE satom_bits read_bits(const void *object) {
    word_of<Bytes> word;
    SATOM_MEMCPY(&word, object, Bytes);
    return to_bits(word);
}

template <int Bytes>
SATOM_INLINE void write_bits(void *object, satom_bits bits) {
    const auto word = to_word<Bytes>(bits);
    SATOM_MEMCPY(object, &word, Bytes);
}

} // namespace satom::detail

#endif
