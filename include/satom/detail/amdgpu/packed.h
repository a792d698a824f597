/* Adds of pairs of 16-bit floats. Only AMD's own builtins reach them, relaxed and at device scope.
 * The GPUs that have those (gfx942, gfx12) keep that scope atomic in every memory. */
#ifndef SATOM_DETAIL_AMDGPU_PACKED_H
#define SATOM_DETAIL_AMDGPU_PACKED_H

#include <satom/detail/core/compiler.h>
#include <satom/names.h>

namespace satom::amdgpu {

template <int Order, int Scope>
constexpr bool has_packed_add = __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16) &&
                                Order == SATOM_RELAXED && Scope != SATOM_SYSTEM;

/* A flat address serves every space, and the compiler narrows it where it knows the space. */
template <int Type>
SATOM_DEVICE_INLINE satom_u32 packed_add(satom_u32 *p, satom_u32 operand) {
    typedef _Float16 halves __attribute__((ext_vector_type(2)));
    typedef short brains __attribute__((ext_vector_type(2)));
    if constexpr (Type == SATOM_F16X2)
        return __builtin_bit_cast(satom_u32, __builtin_amdgcn_flat_atomic_fadd_v2f16(
                                                 (halves *)p, __builtin_bit_cast(halves, operand)));
    else
        return __builtin_bit_cast(satom_u32, __builtin_amdgcn_flat_atomic_fadd_v2bf16(
                                                 (brains *)p, __builtin_bit_cast(brains, operand)));
}

} // namespace satom::amdgpu

#endif
