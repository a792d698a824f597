/* Fences, and the release that LLVM 22 gets wrong. */
#ifndef SATOM_DETAIL_AMDGPU_FENCES_H
#define SATOM_DETAIL_AMDGPU_FENCES_H

#include <satom/detail/amdgpu/target.h>
#include <satom/detail/core/compiler.h>

namespace satom::amdgpu {

/* On gfx90a and gfx942 a release writes the L2 cache back, and must wait for that. LLVM 22 drops
 * the wait unless some other access is outstanding (llvm-project pull request 178316). There a
 * release is a fence and a wait of our own, apart from the access that follows. */
#ifdef __GFX9__
template <int Order, int Scope>
constexpr bool releases_apart = Order >= SATOM_RELEASE && Scope > SATOM_BLOCK;
#else
template <int Order, int Scope>
constexpr bool releases_apart = false;
#endif

template <int Order, int Scope>
SATOM_DEVICE_INLINE void fence() {
    if constexpr (releases_apart<Order, Scope>) {
        __scoped_atomic_thread_fence(__ATOMIC_RELEASE, clang_scope<Scope>);
        asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
        /* In machine code, seq_cst is acq_rel. */
        fence<SATOM_READ_PART(Order), Scope>();
    } else if constexpr (Order != SATOM_RELAXED) {
        __scoped_atomic_thread_fence(clang_order<Order>, clang_scope<Scope>);
    }
}

} // namespace satom::amdgpu

#endif
