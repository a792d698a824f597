; Signed 128-bit comparisons are outside satom's matrix, and need sm_90.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @min_i128(ptr %cell, ptr %operand) {
  %value = load i128, ptr %operand
  %old = atomicrmw min ptr %cell, i128 %value seq_cst
  ret void
}
