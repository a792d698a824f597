/* 16-byte accesses on the CPU, all seq_cst. The compilers' own go through libatomic, which may
 * take a lock. */
#ifndef SATOM_DETAIL_HOST_WIDE_H
#define SATOM_DETAIL_HOST_WIDE_H

#include <satom/detail/core/apply.h>

#if defined(__SANITIZE_THREAD__)
#define SATOM_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SATOM_THREAD_SANITIZER
#endif
#endif

#if defined(__aarch64__) && !defined(SATOM_THREAD_SANITIZER)

/* A pair is read atomically only if the store after it succeeds, so a mismatch stores it back.
 * gcc 12's builtin leaves that out. */
SATOM_HOST_INLINE satom_bits satom_host_wide_cas(void *cell, satom_bits expected,
                                                 satom_bits desired) {
    satom_bits found, next;
    satom_u32 interrupted;
    __asm__ volatile("1: ldaxp %[lo], %[hi], %[cell]\n"
                     "   cmp   %[lo], %[expected_lo]\n"
                     "   ccmp  %[hi], %[expected_hi], #0, eq\n"
                     "   csel  %[next_lo], %[desired_lo], %[lo], eq\n"
                     "   csel  %[next_hi], %[desired_hi], %[hi], eq\n"
                     "   stlxp %w[interrupted], %[next_lo], %[next_hi], %[cell]\n"
                     "   cbnz  %w[interrupted], 1b"
                     : [lo] "=&r"(found.lo), [hi] "=&r"(found.hi), [next_lo] "=&r"(next.lo),
                       [next_hi] "=&r"(next.hi), [interrupted] "=&r"(interrupted),
                       [cell] "+Q"(*(satom_bits *)cell)
                     : [expected_lo] "r"(expected.lo), [expected_hi] "r"(expected.hi),
                       [desired_lo] "r"(desired.lo), [desired_hi] "r"(desired.hi)
                     : "cc", "memory");
    return found;
}

#elif defined(__x86_64__) && !defined(SATOM_THREAD_SANITIZER)

SATOM_HOST_INLINE satom_bits satom_host_wide_cas(void *cell, satom_bits expected,
                                                 satom_bits desired) {
    __asm__ volatile("lock cmpxchg16b %2"
                     : "+a"(expected.lo), "+d"(expected.hi), "+m"(*(satom_bits *)cell)
                     : "b"(desired.lo), "c"(desired.hi)
                     : "cc", "memory");
    return expected;
}

#elif defined(SATOM_THREAD_SANITIZER) || defined(__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16)

/* ThreadSanitizer cannot see into assembly, but it knows this builtin. */
SATOM_HOST_INLINE satom_bits satom_host_wide_cas(void *cell, satom_bits expected,
                                                 satom_bits desired) {
    const __uint128_t found = __sync_val_compare_and_swap(
        (__uint128_t *)cell, (__uint128_t)expected.hi << 64 | expected.lo,
        (__uint128_t)desired.hi << 64 | desired.lo);
    return satom_make_bits((satom_u64)found, (satom_u64)(found >> 64));
}

#else
#error "satom: this processor has no 16-byte compare-exchange; build for x86-64 or aarch64"
#endif

SATOM_HOST_INLINE satom_bits satom_host_wide_load(const void *cell) {
#if defined(__x86_64__) && !defined(SATOM_THREAD_SANITIZER)
    /* Intel and AMD both promise that this load is atomic on a processor with AVX. */
    if (__builtin_cpu_supports("avx")) {
        satom_u64 lo, hi;
        __asm__ volatile("vmovdqa %2, %%xmm0\n"
                         "vmovq %%xmm0, %0\n"
                         "vpextrq $1, %%xmm0, %1"
                         : "=r"(lo), "=r"(hi)
                         : "m"(*(const satom_bits *)cell)
                         : "xmm0", "memory");
        return satom_make_bits(lo, hi);
    }
#endif
    return satom_host_wide_cas((void *)cell, satom_make_bits(0, 0), satom_make_bits(0, 0));
}

#endif
