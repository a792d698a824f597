/* What nvcc declares and clang 22's headers lack, for the linter. */
template <class T>
__device__ void __stcs(T *to, T value);
template <class T>
__device__ T __ldca(const T *from);
