/* The words in which one kernel is CUDA, HIP and OpenCL C. docs/kernels.md is the reference.
 *
 *     SATOM_KERNEL void scale(SATOM_GLOBAL_PTR(float) x, float factor) {
 *         x[satom_global_index(0)] *= factor;
 *     }
 *
 * Source given to satom_kernel_define sees this header unasked. The rest of a portable kernel is C,
 * with the maths functions under their plain names, such as sqrt for float and double alike. Take
 * 64-bit integers from <stdint.h>, since OpenCL C has no `long long`.
 *
 * SATOM_KERNEL                    starts a kernel, which returns void
 * SATOM_FUNCTION                  starts a function that kernels call
 * SATOM_GLOBAL_PTR(type)          a pointer into a buffer, as a kernel's pointer parameters are
 * SATOM_SHARED_PTR(type)          a pointer into a shared array; a plain `type *` is to a local
 * SATOM_SHARED_ARRAY(type, a[n])  declares an uninitialised array that a block's threads share; it
 *                                 must stand in a kernel's outermost braces
 * satom_barrier()                 waits for all of the block's threads, and shows each what the
 *                                 others wrote to shared and global memory
 *
 * These take an axis, which is 0, 1 or 2 for x, y or z. The first four give an unsigned int, and
 * the last two an unsigned integer of 64 bits.
 *
 * satom_thread_index(axis)        the thread's place in its block
 * satom_block_index(axis)         the block's place in the grid
 * satom_block_size(axis)          threads in a block
 * satom_grid_size(axis)           blocks in the grid
 * satom_global_index(axis)        the thread's place in the grid
 * satom_global_size(axis)         threads in the grid
 *
 * On PoCL even a `noinline` function is inlined, unless the source first says `#undef noinline`.
 * Such a function must not be static if it is given a pointer to shared memory. */
#ifndef SATOM_PORTABLE_H
#define SATOM_PORTABLE_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#define SATOM_KERNEL __kernel
/* In PoCL 3.1, a function that is not inlined may get its own copy of a shared array. */
#define SATOM_FUNCTION static inline __attribute__((always_inline))
#define SATOM_GLOBAL_PTR(type) __global type *
#define SATOM_SHARED_PTR(type) __local type *

/* Unless an array's address escapes, PoCL 3.1 may give each thread a copy of its own. As an
 * expression, the declarator is the element past the end. */
/* clang-format off */
#define SATOM_SHARED_ARRAY(type, declarator)                                                       \
    __local type declarator;                                                                       \
    _Pragma("clang diagnostic push")                                                               \
    _Pragma("clang diagnostic ignored \"-Warray-bounds\"")                                         \
    { __attribute__((unused)) volatile size_t satom_escape = (size_t)&declarator; }                \
    _Pragma("clang diagnostic pop")                                                                \
    (void)0
/* clang-format on */

#define satom_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* PoCL 7.1 can miscompile a variable axis, and a choice among the three calls too. */
#define SATOM_ALONG_AXIS(name, opencl, cuda)                                                       \
    SATOM_FUNCTION unsigned name(int axis) {                                                       \
        return (unsigned)((axis == 0) * opencl(0) + (axis == 1) * opencl(1) +                      \
                          (axis == 2) * opencl(2));                                                \
    }

#elif defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

/* With C linkage, a kernel could not be named `norm` or `round`. */
#define SATOM_KERNEL __global__
#define SATOM_FUNCTION __device__ inline
#define SATOM_GLOBAL_PTR(type) type *
#define SATOM_SHARED_PTR(type) type *
#define SATOM_SHARED_ARRAY(type, declarator) __shared__ type declarator

#define satom_barrier() __syncthreads()

#define SATOM_ALONG_AXIS(name, opencl, cuda)                                                       \
    SATOM_FUNCTION unsigned name(int axis) {                                                       \
        return axis == 0 ? cuda.x : axis == 1 ? cuda.y : cuda.z;                                   \
    }

#endif

#ifdef SATOM_ALONG_AXIS
SATOM_ALONG_AXIS(satom_thread_index, get_local_id, threadIdx)
SATOM_ALONG_AXIS(satom_block_index, get_group_id, blockIdx)
SATOM_ALONG_AXIS(satom_block_size, get_local_size, blockDim)
SATOM_ALONG_AXIS(satom_grid_size, get_num_groups, gridDim)
#undef SATOM_ALONG_AXIS

SATOM_FUNCTION unsigned long satom_global_index(int axis) {
    return (unsigned long)satom_block_index(axis) * satom_block_size(axis) +
           satom_thread_index(axis);
}

SATOM_FUNCTION unsigned long satom_global_size(int axis) {
    return (unsigned long)satom_grid_size(axis) * satom_block_size(axis);
}
#endif

#endif
