/* One type for each public macro, which reports errors under its name. The message of a
 * static_assert must be a literal, so a template parameter could not carry that name. */
#ifndef SATOM_DETAIL_FRONTEND_CXX_CALLS_H
#define SATOM_DETAIL_FRONTEND_CXX_CALLS_H

#include <satom/detail/frontend/misuse.h>

#define SATOM_REPORT(call, fault, message)                                                         \
    static_assert(Fault != SATOM_FAULT_##fault, #call ": " message);

/* nvcc and clang instantiate the templates of host functions for the GPU too. A refusal must not
 * reject those, so it waits until code is generated: ptxas quotes our message in its error. */
#if defined(__CUDACC_RTC__)
#define SATOM_REFUSE(call, refusal, message)                                                       \
    static_assert(Method != SATOM_REFUSED_##refusal, #call ": " message);
#elif defined(__CUDA__) && !defined(__NVCC__)
#define SATOM_REFUSE(call, refusal, message)                                                       \
    if constexpr (Method == SATOM_REFUSED_##refusal) {                                             \
        __attribute__((device, error(#call ": " message))) void call##_##refusal();                \
        call##_##refusal();                                                                        \
    }
#else
#define SATOM_REFUSE(call, refusal, message)                                                       \
    if constexpr (Method == SATOM_REFUSED_##refusal)                                               \
        asm volatile("\"" #call ": " message "\"");
#endif

#ifdef __CUDA_ARCH__
#include <satom/detail/core/compiler.h>
#include <satom/rules.h>
#define SATOM_CALL_REFUSALS(call)                                                                  \
    template <int Method>                                                                          \
    static SATOM_DEVICE_INLINE void refuse() {                                                     \
        SATOM_REFUSALS(SATOM_REFUSE, call)                                                         \
    }
#else
#define SATOM_CALL_REFUSALS(call)
#endif

#define SATOM_CALL(call)                                                                           \
    struct call {                                                                                  \
        template <int Fault>                                                                       \
        struct report {                                                                            \
            SATOM_FAULTS(SATOM_REPORT, call)                                                       \
            static constexpr bool made = true;                                                     \
        };                                                                                         \
        SATOM_CALL_REFUSALS(call)                                                                  \
    };
#define SATOM_CALLS(suffix) SATOM_CALL(satom_fetch##suffix) SATOM_CALL(satom_store##suffix)

namespace satom::calls {
SATOM_CALL(satom_load)
SATOM_CALL(satom_store)
SATOM_CALL(satom_exchange)
SATOM_CALL(satom_compare_exchange)
SATOM_CALL(satom_fence)
SATOM_CALL(satom_update)
SATOM_CALLS(_add)
SATOM_CALLS(_sub)
SATOM_CALLS(_mul)
SATOM_CALLS(_min)
SATOM_CALLS(_max)
SATOM_CALLS(_and)
SATOM_CALLS(_or)
SATOM_CALLS(_xor)
SATOM_CALLS(_nand)
SATOM_CALLS(_inc)
SATOM_CALLS(_dec)
SATOM_CALLS(_minimum)
SATOM_CALLS(_maximum)
SATOM_CALLS(_add_exact)
} // namespace satom::calls

#undef SATOM_CALLS
#undef SATOM_CALL
#undef SATOM_CALL_REFUSALS
#undef SATOM_REFUSE
#undef SATOM_REPORT

#endif
