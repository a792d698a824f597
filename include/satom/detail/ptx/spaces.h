/* Which state space a generic pointer is in, and its address there. */
#ifndef SATOM_DETAIL_PTX_SPACES_H
#define SATOM_DETAIL_PTX_SPACES_H

#include <satom/detail/core/compiler.h>
#include <satom/names.h>

namespace satom::ptx {

/* The compiler folds these wherever it knows the pointer's space. */
#ifdef __CUDACC_VER_MAJOR__
template <int Space>
SATOM_DEVICE_INLINE bool points_to(const void *p) {
    return Space == SATOM_GLOBAL ? __isGlobal(p) : __isShared(p);
}

template <int Space>
SATOM_DEVICE_INLINE satom_u64 address_in(const void *p) {
    return Space == SATOM_GLOBAL   ? __cvta_generic_to_global(p)
           : Space == SATOM_SHARED ? __cvta_generic_to_shared(p)
                                   : (satom_u64)p;
}
#else
template <int Space>
SATOM_DEVICE_INLINE bool points_to(const void *p) {
    return Space == SATOM_GLOBAL ? __nvvm_isspacep_global(p) : __nvvm_isspacep_shared(p);
}

template <int Space>
SATOM_DEVICE_INLINE satom_u64 address_in(const void *p) {
    return Space == SATOM_GLOBAL   ? (satom_u64)(const __attribute__((address_space(1))) void *)p
           : Space == SATOM_SHARED ? (satom_u64)(const __attribute__((address_space(3))) void *)p
                                   : (satom_u64)p;
}
#endif

} // namespace satom::ptx

#endif
