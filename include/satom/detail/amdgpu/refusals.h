/* How a request that AMD's GPUs cannot serve becomes a compile error. */
#ifndef SATOM_DETAIL_AMDGPU_REFUSALS_H
#define SATOM_DETAIL_AMDGPU_REFUSALS_H

/* A member of each type in frontend/cxx_calls.h. clang instantiates the templates of host functions
 * for the GPU too, so the error waits until it generates code for the call. */
#define SATOM_CALL_REFUSALS(name)                                                                  \
    static __attribute__((device, noinline,                                                        \
                          error(name ": an AMD GPU has no 16-byte atomic access; use a type of "   \
                                     "up to 8 bytes"))) void                                       \
    refuse_wide_cell() {                                                                           \
        asm volatile("");                                                                          \
    }

#endif
