/* Words and fences on the atomics of OpenCL C 1.1, which are relaxed and at device scope. */
#ifndef SATOM_DETAIL_OPENCL_LEGACY_H
#define SATOM_DETAIL_OPENCL_LEGACY_H

#include <satom/detail/opencl/target.h>

/* NVIDIA's compiler does not tell its target, and every target has membar. mem_fence acquires and
 * releases within a work-group, and where it is all there is, the rest is refused. */
SATOM_INLINE void satom_opencl_hardware_fence(int order, int scope) {
#if defined(SATOM_OPENCL_NVIDIA)
    if (scope == SATOM_BLOCK)
        __asm__ volatile("membar.cta;" ::: "memory");
    else
        __asm__ volatile("membar.gl;" ::: "memory");
#elif defined(SATOM_OPENCL_CPU)
    __atomic_thread_fence(order == SATOM_SEQ_CST ? __ATOMIC_SEQ_CST : __ATOMIC_ACQ_REL);
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
#endif
}

#ifdef SATOM_OPENCL_NVIDIA
/* The hardware's add, which flushes subnormals. */
SATOM_INLINE satom_u32 satom_opencl_add_f32(__global void *cell, satom_u32 operand) {
    satom_u32 old;
    __asm__ volatile("atom.global.add.f32 %0, [%1], %2;"
                     : "=r"(old)
                     : "l"((satom_u64)cell), "r"(operand)
                     : "memory");
    return old;
}
#endif

/* OpenCL C 1.x has no atomic load, but on these processors a volatile one is. */
#if defined(SATOM_OPENCL_NVIDIA) || defined(SATOM_OPENCL_CPU)
#define SATOM_OPENCL_LOAD(prefix, cell) *(cell)
#else
#define SATOM_OPENCL_LOAD(prefix, cell) prefix##_or(cell, 0)
#endif

/* The operations that OpenCL has, on one width in one space. Each gives the old value. Their names
 * start with `prefix`: atomic for 4 bytes and atom for 8. */
#define SATOM_OPENCL_WORD(Space, Word, Signed, prefix)                                             \
    SATOM_OVERLOADED Word satom_opencl_word(int op, int is_signed, Space Word *word, Word operand, \
                                            Word expected, int order, int scope) {                 \
        typedef Word __attribute__((may_alias)) AnyWord;                                           \
        volatile Space Word *cell = word;                                                          \
        volatile Space Signed *signed_cell = (volatile Space Signed *)word;                        \
        switch (op) {                                                                              \
        case SATOM_OP_LOAD:                                                                        \
            return SATOM_OPENCL_LOAD(prefix, (volatile Space AnyWord *)word);                      \
        case SATOM_OP_STORE:                                                                       \
        case SATOM_OP_EXCHANGE:                                                                    \
            return prefix##_xchg(cell, operand);                                                   \
        case SATOM_OP_CAS:                                                                         \
            return prefix##_cmpxchg(cell, expected, operand);                                      \
        case SATOM_OP_ADD:                                                                         \
            return prefix##_add(cell, operand);                                                    \
        case SATOM_OP_SUB:                                                                         \
            return prefix##_sub(cell, operand);                                                    \
        case SATOM_OP_AND:                                                                         \
            return prefix##_and(cell, operand);                                                    \
        case SATOM_OP_OR:                                                                          \
            return prefix##_or(cell, operand);                                                     \
        case SATOM_OP_XOR:                                                                         \
            return prefix##_xor(cell, operand);                                                    \
        case SATOM_OP_MIN:                                                                         \
            return is_signed ? (Word)prefix##_min(signed_cell, (Signed)operand)                    \
                             : prefix##_min(cell, operand);                                        \
        case SATOM_OP_MAX:                                                                         \
            return is_signed ? (Word)prefix##_max(signed_cell, (Signed)operand)                    \
                             : prefix##_max(cell, operand);                                        \
        default: /* see satom_is_native() */                                                       \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    }

#endif
