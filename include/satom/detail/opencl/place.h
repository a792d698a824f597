/* A pointer into any of OpenCL's address spaces, so that the code above it is written once. */
#ifndef SATOM_DETAIL_OPENCL_PLACE_H
#define SATOM_DETAIL_OPENCL_PLACE_H

#include <satom/detail/core/apply.h>
#include <satom/detail/opencl/target.h>

#define SATOM_PRIVATE_SPACE 0

/* `space` says which pointer is set. Inlining leaves only that one. */
typedef struct satom_place {
    int space;
    __global satom_u8 *in_global;
    __local satom_u8 *in_local;
    __private satom_u8 *in_private;
} satom_place;

/* The 0 ranks the overloads for named spaces above the one for a generic pointer. Without it they
 * tie in clang 7, and clash where such a pointer is private. */
#define SATOM_PLACE_OF(p) satom_place_of(p, 0)

SATOM_OVERLOADED satom_place satom_place_of(const volatile __global void *p, int rank) {
    const satom_place place = {SATOM_GLOBAL, (__global satom_u8 *)p, 0, 0};
    return place;
}

SATOM_OVERLOADED satom_place satom_place_of(const volatile __local void *p, int rank) {
    const satom_place place = {SATOM_SHARED, 0, (__local satom_u8 *)p, 0};
    return place;
}

SATOM_OVERLOADED satom_place satom_place_of(const volatile __private void *p, int rank) {
    const satom_place place = {SATOM_PRIVATE_SPACE, 0, 0, (__private satom_u8 *)p};
    return place;
}

/* A generic pointer. NVIDIA has that space without announcing it, and PoCL 3.1 announces it under
 * -cl-std=CL2.0 without having it, so their overloads compile either way. */
#if defined(SATOM_OPENCL_NVIDIA)

#define SATOM_PTX_POINTS_TO(space, answer, address)                                                \
    __asm__("{ .reg .pred p; isspacep." space " p, %1; selp.u32 %0, 1, 0, p; }"                    \
            : "=r"(answer)                                                                         \
            : "l"(address))

SATOM_OVERLOADED satom_place satom_place_of(const volatile void *p, long rank) {
    satom_u64 address = (satom_u64)p;
    int is_global, is_local;
    SATOM_PTX_POINTS_TO("global", is_global, address);
    SATOM_PTX_POINTS_TO("shared", is_local, address);
    if (is_global) {
        __asm__("cvta.to.global.u64 %0, %0;" : "+l"(address));
        return SATOM_PLACE_OF((__global void *)address);
    }
    if (is_local) {
        __asm__("cvta.to.shared.u64 %0, %0;" : "+l"(address));
        return SATOM_PLACE_OF((__local void *)address);
    }
    return SATOM_PLACE_OF((__private void *)p);
}

#elif defined(SATOM_OPENCL_CPU)

/* Here global memory is all memory. */
SATOM_OVERLOADED satom_place satom_place_of(const volatile void *p, long rank) {
    return SATOM_PLACE_OF((__global void *)(size_t)p);
}

#elif __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)

SATOM_OVERLOADED satom_place satom_place_of(const volatile void *p, long rank) {
    void *any = (void *)p;
    return to_global(any)  ? SATOM_PLACE_OF(to_global(any))
           : to_local(any) ? SATOM_PLACE_OF(to_local(any))
                           : SATOM_PLACE_OF(to_private(any));
}

#endif

SATOM_INLINE satom_place satom_place_plus(satom_place at, int bytes) {
    return at.space == SATOM_GLOBAL   ? SATOM_PLACE_OF(at.in_global + bytes)
           : at.space == SATOM_SHARED ? SATOM_PLACE_OF(at.in_local + bytes)
                                      : SATOM_PLACE_OF(at.in_private + bytes);
}

/* Of a place in global or local memory. */
SATOM_INLINE int satom_offset_in_word(satom_place at) {
    return (int)((at.space == SATOM_GLOBAL ? (size_t)at.in_global : (size_t)at.in_local) & 3);
}

/* Ordinary accesses, of the cell's own width. A memcpy would move single bytes, and under NVIDIA's
 * driver 580 an f16 sum that is stored that way comes out wrong. */
typedef satom_u16 __attribute__((may_alias)) satom_any_u16;
typedef satom_u32 __attribute__((may_alias)) satom_any_u32;
typedef satom_u64 __attribute__((may_alias)) satom_any_u64;

/* The i-th Word at a place, followed by `then`: nothing for a read, or an assignment. */
#define SATOM_WORD_AT(at, Word, i, then)                                                           \
    (at.space == SATOM_GLOBAL   ? (((__global Word *)at.in_global)[i] then)                        \
     : at.space == SATOM_SHARED ? (((__local Word *)at.in_local)[i] then)                          \
                                : (((__private Word *)at.in_private)[i] then))

SATOM_INLINE satom_bits satom_read_place(satom_place at, int bytes) {
    const satom_u64 lo = bytes == 1   ? SATOM_WORD_AT(at, satom_u8, 0, )
                         : bytes == 2 ? SATOM_WORD_AT(at, satom_any_u16, 0, )
                         : bytes == 4 ? SATOM_WORD_AT(at, satom_any_u32, 0, )
                                      : SATOM_WORD_AT(at, satom_any_u64, 0, );
    return satom_make_bits(lo, bytes == 16 ? SATOM_WORD_AT(at, satom_any_u64, 1, ) : 0);
}

SATOM_INLINE void satom_write_place(satom_place at, int bytes, satom_bits bits) {
    if (bytes == 1)
        SATOM_WORD_AT(at, satom_u8, 0, = (satom_u8)bits.lo);
    else if (bytes == 2)
        SATOM_WORD_AT(at, satom_any_u16, 0, = (satom_u16)bits.lo);
    else if (bytes == 4)
        SATOM_WORD_AT(at, satom_any_u32, 0, = (satom_u32)bits.lo);
    else
        SATOM_WORD_AT(at, satom_any_u64, 0, = bits.lo);
    if (bytes == 16)
        SATOM_WORD_AT(at, satom_any_u64, 1, = bits.hi);
}

#endif
