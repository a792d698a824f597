/* The GPU target that this pass of the compiler builds for. */
#ifndef SATOM_DETAIL_PTX_TARGET_H
#define SATOM_DETAIL_PTX_TARGET_H

#include <satom/rules.h>

/* No compiler tells its PTX version, but each CUDA release writes its own, and clang follows the
 * toolkit that it finds. Define SATOM_PTX_VERSION, as in 83 for 8.3, where that does not hold. */
#if defined(__CUDACC_VER_MAJOR__)
#define SATOM_CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#elif defined(CUDA_VERSION)
#define SATOM_CUDA_VERSION CUDA_VERSION
#else
#define SATOM_CUDA_VERSION 0
#endif

#ifndef SATOM_PTX_VERSION
#define SATOM_PTX_VERSION                                                                          \
    (SATOM_CUDA_VERSION >= 12080   ? 87                                                            \
     : SATOM_CUDA_VERSION >= 12040 ? 84                                                            \
     : SATOM_CUDA_VERSION >= 12000 ? 80 + (SATOM_CUDA_VERSION - 12000) / 10                        \
     : SATOM_CUDA_VERSION >= 11000 ? 70                                                            \
                                   : 0)
#endif

#if __CUDA_ARCH__ < 500
#error "satom: the GPU target is too old; compile for sm_50 or later"
#endif

extern "C++" {
namespace satom::ptx {

constexpr int sm = __CUDA_ARCH__ / 10;
constexpr int compiler_version = SATOM_PTX_VERSION;
constexpr int version = compiler_version > satom_lowest_ptx(sm) ? compiler_version
                                                                : satom_lowest_ptx(sm);

template <int Feature>
constexpr bool has = satom_has({sm, version}, Feature);

} // namespace satom::ptx
}

#endif
