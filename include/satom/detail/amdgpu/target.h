/* What the AMD back end needs of its compiler, and satom's constants in that compiler's terms. */
#ifndef SATOM_DETAIL_AMDGPU_TARGET_H
#define SATOM_DETAIL_AMDGPU_TARGET_H

#include <satom/names.h>

#if !__has_cpp_attribute(clang::atomic) || !__has_builtin(__scoped_atomic_fetch_uinc)
#error "satom: this HIP compiler lacks atomics that AMD GPUs need; use clang 22 or later"
#elif defined(__SPIRV__)
/* SPIR-V numbers the address spaces differently, and fences.h must know the GPU. */
#error "satom: amdgcnspirv is not supported; name each GPU, as in --offload-arch=gfx942"
#endif

namespace satom::amdgpu {

template <int Order>
constexpr int clang_order = Order == SATOM_RELAXED   ? __ATOMIC_RELAXED
                            : Order == SATOM_ACQUIRE ? __ATOMIC_ACQUIRE
                            : Order == SATOM_RELEASE ? __ATOMIC_RELEASE
                            : Order == SATOM_ACQ_REL ? __ATOMIC_ACQ_REL
                                                     : __ATOMIC_SEQ_CST;

/* Not the __HIP_MEMORY_SCOPE_ constants, which number the scopes in another order. */
template <int Scope>
constexpr int clang_scope = Scope == SATOM_THREAD   ? __MEMORY_SCOPE_SINGLE
                            : Scope == SATOM_BLOCK  ? __MEMORY_SCOPE_WRKGRP
                            : Scope == SATOM_SYSTEM ? __MEMORY_SCOPE_SYSTEM
                                                    : __MEMORY_SCOPE_DEVICE;

/* LLVM's address spaces: global, local (the LDS) and flat. */
template <int Space>
constexpr int address_space = Space == SATOM_GLOBAL   ? 1
                              : Space == SATOM_SHARED ? 3
                                                      : 0;

/* Whether the cell is known to be in this GPU's own coarse-grained memory, where every instruction
 * is atomic. A cell that is shared at system scope never is. */
#ifdef SATOM_AMD_COARSE_GRAINED
template <int Scope>
constexpr bool is_coarse_grained = Scope != SATOM_SYSTEM;
#else
template <int Scope>
constexpr bool is_coarse_grained = false;
#endif

} // namespace satom::amdgpu

#endif
