/* What the OpenCL device and language version at hand can do. */
#ifndef SATOM_DETAIL_OPENCL_TARGET_H
#define SATOM_DETAIL_OPENCL_TARGET_H

#include <satom/detail/core/compiler.h>
#include <satom/detail/opencl/rules.h>

#ifndef __ENDIAN_LITTLE__
#error "satom: only little-endian devices are supported"
#endif

#define SATOM_OVERLOADED __attribute__((overloadable)) SATOM_INLINE

/* clang compiling straight for a CPU, as in PoCL: memory is flat, and C's fences are at hand. */
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(SATOM_OPENCL_NVIDIA)
#define SATOM_OPENCL_CPU
#endif

/* Whether to use the atomics of OpenCL C 2.0, which take an order and a scope, or those of 1.1.
 * PoCL 3.1 accepts -cl-std=CL2.0, but cannot compile the former under it. */
#if defined(SATOM_OPENCL_NVIDIA)
#define SATOM_OPENCL_SCOPED 0
#elif __OPENCL_C_VERSION__ == 200 && !defined(SATOM_OPENCL_CPU)
#define SATOM_OPENCL_SCOPED 1
#elif __OPENCL_C_VERSION__ >= 300 && defined(__opencl_c_atomic_scope_device)
#define SATOM_OPENCL_SCOPED 1
#else
#define SATOM_OPENCL_SCOPED 0
#endif

/* The mem_fence of OpenCL C 1.x promises nothing between work-groups, so there an order needs the
 * processor's own fence. OpenCL C 3.0 always has fences that acquire and release. */
#if SATOM_OPENCL_SCOPED && __OPENCL_C_VERSION__ >= 300 && !defined(__opencl_c_atomic_order_seq_cst)
#define SATOM_OPENCL_ORDERS SATOM_OPENCL_HAS_ACQ_REL
#elif SATOM_OPENCL_SCOPED || defined(SATOM_OPENCL_NVIDIA) || defined(SATOM_OPENCL_CPU)
#define SATOM_OPENCL_ORDERS (SATOM_OPENCL_HAS_ACQ_REL | SATOM_OPENCL_HAS_SEQ_CST)
#else
#define SATOM_OPENCL_ORDERS 0
#endif

#if SATOM_OPENCL_SCOPED &&                                                                         \
    (__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_all_devices))
#define SATOM_OPENCL_SCOPES SATOM_OPENCL_HAS_SYSTEM
#else
#define SATOM_OPENCL_SCOPES 0
#endif

#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define SATOM_OPENCL_WORDS SATOM_OPENCL_HAS_WORD_64
#else
#define SATOM_OPENCL_WORDS 0
#endif

#define SATOM_OPENCL_FEATURES (SATOM_OPENCL_ORDERS | SATOM_OPENCL_SCOPES | SATOM_OPENCL_WORDS)

#endif
