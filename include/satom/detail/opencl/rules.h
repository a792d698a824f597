/* What satom refuses in OpenCL, given what a device and its -cl-std have. This is plain C, so that
 * a host can ask before it compiles. */
#ifndef SATOM_DETAIL_OPENCL_RULES_H
#define SATOM_DETAIL_OPENCL_RULES_H

#include <satom/names.h>

#define SATOM_OPENCL_HAS_WORD_64 1
#define SATOM_OPENCL_HAS_ACQ_REL 2 /* between work-groups; within one, every device has it */
#define SATOM_OPENCL_HAS_SEQ_CST 4
#define SATOM_OPENCL_HAS_SYSTEM 8

/* A vector of over 4 bytes is added to by components. */
#define SATOM_OPENCL_IN_PARTS(op, type)                                                            \
    (SATOM_IS_ARITHMETIC(op) && SATOM_COMPONENTS(type) > 1 && SATOM_BYTES(type) > 4)
#define SATOM_OPENCL_ATOMIC_BYTES(op, type)                                                        \
    SATOM_BYTES(SATOM_OPENCL_IN_PARTS(op, type) ? SATOM_COMPONENT_TYPE(type) : (type))

/* X(call, refused, message) for each refusal; the first that holds is the one to report. None
 * applies at SATOM_THREAD. A fence has type 0, and a compare-exchange its SATOM_JOIN order. */
/* clang-format off */
#define SATOM_OPENCL_REFUSALS(X, call, op, type, order, scope, features)                           \
    X(call, SATOM_OPENCL_ATOMIC_BYTES(op, type) == 16,                                             \
      "OpenCL has no 16-byte atomics; use a type of up to 8 bytes")                                \
    X(call, SATOM_OPENCL_ATOMIC_BYTES(op, type) == 8 && !((features) & SATOM_OPENCL_HAS_WORD_64),  \
      "this device has no 8-byte atomics (cl_khr_int64_base_atomics and "                          \
      "cl_khr_int64_extended_atomics); use a type of up to 4 bytes")                               \
    X(call, (scope) == SATOM_SYSTEM && !((features) & SATOM_OPENCL_HAS_SYSTEM),                    \
      "this OpenCL device has no atomics at system scope (memory_scope_all_svm_devices) under "    \
      "this -cl-std; use SATOM_DEVICE")                                                            \
    X(call, (order) != SATOM_RELAXED && ((scope) != SATOM_BLOCK || (order) == SATOM_SEQ_CST) &&    \
                !((features) & SATOM_OPENCL_HAS_ACQ_REL),                                          \
      "under this -cl-std the device has no seq_cst, and orders nothing between work-groups; "     \
      "build with -cl-std=CL2.0 or -cl-std=CL3.0 if it has one, or use SATOM_RELAXED")             \
    X(call, (order) == SATOM_SEQ_CST && !((features) & SATOM_OPENCL_HAS_SEQ_CST),                  \
      "this device has no seq_cst order (__opencl_c_atomic_order_seq_cst); use SATOM_ACQ_REL or "  \
      "a weaker order")
/* clang-format on */

#endif
