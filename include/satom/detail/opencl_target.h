/* What the OpenCL device and language version at hand can do, and what satom refuses there. */
#ifndef SATOM_DETAIL_OPENCL_TARGET_H
#define SATOM_DETAIL_OPENCL_TARGET_H

#include "../names.h"
#include "compiler.h"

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

/* The strongest order. The mem_fence of OpenCL C 1.x promises nothing between work-groups, so there
 * an order needs the processor's own fence. */
#if SATOM_OPENCL_SCOPED && __OPENCL_C_VERSION__ >= 300 && !defined(__opencl_c_atomic_order_seq_cst)
#define SATOM_OPENCL_STRONGEST SATOM_ACQ_REL
#elif SATOM_OPENCL_SCOPED || defined(SATOM_OPENCL_NVIDIA) || defined(SATOM_OPENCL_CPU)
#define SATOM_OPENCL_STRONGEST SATOM_SEQ_CST
#else
#define SATOM_OPENCL_STRONGEST SATOM_RELAXED
#endif

#if SATOM_OPENCL_SCOPED &&                                                                         \
    (__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_all_devices))
#define SATOM_OPENCL_WIDEST SATOM_SYSTEM
#else
#define SATOM_OPENCL_WIDEST SATOM_DEVICE
#endif

#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define SATOM_OPENCL_WORD_BYTES 8
#else
#define SATOM_OPENCL_WORD_BYTES 4
#endif

/* A vector of over 4 bytes is added to by components. */
#define SATOM_OPENCL_IN_PARTS(op, type)                                                            \
    (SATOM_IS_ARITHMETIC(op) && SATOM_COMPONENTS(type) > 1 && SATOM_BYTES(type) > 4)
#define SATOM_OPENCL_UNIT_BYTES(op, type)                                                          \
    SATOM_BYTES(SATOM_OPENCL_IN_PARTS(op, type) ? SATOM_COMPONENT_TYPE(type) : (type))

/* clang-format off */
#define SATOM_OPENCL_REFUSALS(X, call, bytes, order, scope)                                        \
    X(call, (scope) != SATOM_THREAD && (bytes) == 16,                                              \
      "OpenCL has no 16-byte atomics; use a type of up to 8 bytes")                                \
    X(call, (scope) != SATOM_THREAD && (bytes) == 8 && SATOM_OPENCL_WORD_BYTES < 8,                \
      "this device has no 8-byte atomics (cl_khr_int64_base_atomics and "                          \
      "cl_khr_int64_extended_atomics); use a type of up to 4 bytes")                               \
    X(call, (scope) > SATOM_OPENCL_WIDEST,                                                         \
      "this device and -cl-std have no atomics at system scope "                                   \
      "(memory_scope_all_svm_devices); use SATOM_DEVICE")                                          \
    X(call, (scope) != SATOM_THREAD && (order) > SATOM_OPENCL_STRONGEST && !SATOM_OPENCL_SCOPED,   \
      "this device and -cl-std have only relaxed atomics; build with -cl-std=CL2.0 or "            \
      "-cl-std=CL3.0 if the device has it, or use SATOM_RELAXED")                                  \
    X(call, (scope) != SATOM_THREAD && (order) > SATOM_OPENCL_STRONGEST && SATOM_OPENCL_SCOPED,    \
      "this device has no seq_cst order (__opencl_c_atomic_order_seq_cst); use SATOM_ACQ_REL or "  \
      "a weaker order")
/* clang-format on */

#endif
