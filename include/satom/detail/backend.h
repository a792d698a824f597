/* Chooses the back end for this pass of the compiler. The front ends know it only by these calls:
 *
 *     C and OpenCL C    satom_backend_access(), satom_backend_fence()
 *     C++ and CUDA      satom::backend::access<>(), satom::backend::fence<>()
 *
 * PTX needs orders and scopes as template arguments, and so has the second pair alone. Any other
 * back end defines the first pair, on its own primitives and core/emulation.h. */
#ifndef SATOM_DETAIL_BACKEND_H
#define SATOM_DETAIL_BACKEND_H

#if defined(__OPENCL_C_VERSION__)
#include <satom/detail/opencl/backend.h>
#elif defined(__CUDA_ARCH__)
/* Host functions are parsed in CUDA's device pass too, where they get PTX and are then dropped. */
#include <satom/detail/ptx/backend.h>
#else
#include <satom/detail/host/backend.h>
#endif

#if defined(__cplusplus) && defined(__CUDA_ARCH__)
namespace satom {
namespace backend = ptx;
}
#elif defined(__cplusplus)
namespace satom::backend {

template <class Call, int Op, int Type, bool HasResult, int Order, int Failure, int ScopeAndSpace>
SATOM_INLINE satom_bits access(void *p, satom_bits operand, satom_bits expected) {
    return satom_backend_access(Op, Type, p, operand, expected, Order, Failure,
                                SATOM_SCOPE_PART(ScopeAndSpace));
}

template <int Order, int Scope>
SATOM_INLINE void fence() {
    satom_backend_fence(Order, Scope);
}

} // namespace satom::backend
#endif

#endif
