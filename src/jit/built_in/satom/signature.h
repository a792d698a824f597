/* Has NVRTC spell out a kernel's parameters. It reports the mangled name of any __device__
 * variable, and that of `codes` holds one number for each parameter, for cuda/compile.c. */
#ifndef SATOM_BUILT_IN_SIGNATURE_H
#define SATOM_BUILT_IN_SIGNATURE_H

#include <satom/names.h>

struct satom_f16;
struct satom_bf16;
struct satom_u128;
struct satom_f16x2;
struct satom_bf16x2;
struct satom_f32x2;
struct satom_f32x4;
struct satom_f64x2;
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace satom_signature {

template <class Parameter, bool = __is_enum(Parameter)>
struct type_of {
    static constexpr int value = 0;
};
template <class Parameter>
struct type_of<Parameter, true> : type_of<__underlying_type(Parameter)> {};

#define SATOM_TYPE_OF(Parameter, type)                                                             \
    template <>                                                                                    \
    struct type_of<Parameter> {                                                                    \
        static constexpr int value = type;                                                         \
    };
SATOM_TYPE_OF(bool, SATOM_TYPE(SATOM_KIND_OPAQUE, 1, 1))
SATOM_TYPE_OF(char, char(-1) < 0 ? SATOM_I8 : SATOM_U8)
SATOM_TYPE_OF(signed char, SATOM_I8)
SATOM_TYPE_OF(unsigned char, SATOM_U8)
SATOM_TYPE_OF(short, SATOM_I16)
SATOM_TYPE_OF(unsigned short, SATOM_U16)
SATOM_TYPE_OF(int, SATOM_I32)
SATOM_TYPE_OF(unsigned, SATOM_U32)
SATOM_TYPE_OF(long, SATOM_I64)
SATOM_TYPE_OF(unsigned long, SATOM_U64)
SATOM_TYPE_OF(long long, SATOM_I64)
SATOM_TYPE_OF(unsigned long long, SATOM_U64)
SATOM_TYPE_OF(satom_u128, SATOM_U128)
SATOM_TYPE_OF(satom_f16, SATOM_F16)
SATOM_TYPE_OF(__half, SATOM_F16)
SATOM_TYPE_OF(satom_bf16, SATOM_BF16)
SATOM_TYPE_OF(__nv_bfloat16, SATOM_BF16)
SATOM_TYPE_OF(float, SATOM_F32)
SATOM_TYPE_OF(double, SATOM_F64)
SATOM_TYPE_OF(satom_f16x2, SATOM_F16X2)
SATOM_TYPE_OF(__half2, SATOM_F16X2)
SATOM_TYPE_OF(satom_bf16x2, SATOM_BF16X2)
SATOM_TYPE_OF(__nv_bfloat162, SATOM_BF16X2)
SATOM_TYPE_OF(satom_f32x2, SATOM_F32X2)
SATOM_TYPE_OF(float2, SATOM_F32X2)
SATOM_TYPE_OF(satom_f32x4, SATOM_F32X4)
SATOM_TYPE_OF(float4, SATOM_F32X4)
SATOM_TYPE_OF(satom_f64x2, SATOM_F64X2)
SATOM_TYPE_OF(double2, SATOM_F64X2)
#undef SATOM_TYPE_OF

/* Bit 0 marks a pointer, and bit 1 one to const. The type starts at bit 2, and the size of a value
 * at bit 32. */
template <class Parameter>
constexpr unsigned long code = sizeof(Parameter) << 32 | type_of<Parameter>::value << 2;
template <class Parameter>
constexpr unsigned long code<Parameter *> = type_of<Parameter>::value << 2 | 1;
template <class Parameter>
constexpr unsigned long code<Parameter &> = code<Parameter *>;
template <class Parameter>
constexpr unsigned long code<const Parameter *> = code<Parameter *> | 2;
template <class Parameter>
constexpr unsigned long code<volatile Parameter *> = code<Parameter *>;
template <class Parameter>
constexpr unsigned long code<const volatile Parameter *> = code<const Parameter *>;

template <unsigned long... Codes>
__device__ char codes;

/* These members and `satom_of` are named after the source, whose macros must not touch them. */
template <class... Parameters>
struct kernel {
    using satom_pointer = void (*)(Parameters...);
    static constexpr char *satom_codes = &codes<code<Parameters>...>;
};

/* Deduction tells a kernel named `min` or `exp` from the maths functions. */
template <class... Parameters>
__device__ kernel<Parameters...> satom_of(void (*)(Parameters...));

} // namespace satom_signature

#endif
