; What LLVM has and satom's matrix has not. Each kernel applies *operand to *cell in every thread.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @usub_sat_i8(ptr %cell, ptr %operand) {
  %value = load i8, ptr %operand
  %old = atomicrmw usub_sat ptr %cell, i8 %value syncscope("device") seq_cst
  ret void
}

define ptx_kernel void @usub_cond_i64(ptr %cell, ptr %operand) {
  %value = load i64, ptr %operand
  %old = atomicrmw usub_cond ptr %cell, i64 %value syncscope("device") acq_rel
  ret void
}

define ptx_kernel void @fmax_v2f16(ptr %cell, ptr %operand) {
  %value = load <2 x half>, ptr %operand
  %old = atomicrmw fmax ptr %cell, <2 x half> %value syncscope("device") release
  ret void
}

define ptx_kernel void @fminimum_v2f32(ptr %cell, ptr %operand) {
  %value = load <2 x float>, ptr %operand
  %old = atomicrmw fminimum ptr %cell, <2 x float> %value syncscope("device") acquire
  ret void
}

define ptx_kernel void @fadd_v4f16(ptr %cell, ptr %operand) {
  %value = load <4 x half>, ptr %operand
  %old = atomicrmw fadd ptr %cell, <4 x half> %value syncscope("device") monotonic
  ret void
}

; Swaps *operand in, and then, where the cell holds it, the pointer one byte further on.
define ptx_kernel void @pointers(ptr %cell, ptr %operand) {
  %value = load atomic ptr, ptr %operand syncscope("device") acquire, align 8
  %old = atomicrmw xchg ptr %cell, ptr %value syncscope("device") acq_rel
  %next = getelementptr i8, ptr %value, i64 1
  %pair = cmpxchg ptr %cell, ptr %value, ptr %next syncscope("device") release monotonic
  ret void
}

; Leaves *cell + *operand in *cell, by way of atomics on a local variable.
define ptx_kernel void @local(ptr %cell, ptr %operand) {
  %variable = alloca i16
  %first = load i16, ptr %cell
  store atomic i16 %first, ptr %variable seq_cst, align 2
  %value = load i16, ptr %operand
  %old = atomicrmw add ptr %variable, i16 %value seq_cst
  %sum = load atomic i16, ptr %variable seq_cst, align 2
  store i16 %sum, ptr %cell
  ret void
}

define ptx_kernel void @fsub_f32(ptr %cell, ptr %operand) {
  %value = load float, ptr %operand
  atomicrmw fsub ptr %cell, float %value syncscope("device") seq_cst
  ret void
}

define internal i16 @add_anywhere(ptr %cell, i16 %value) noinline {
  atomicrmw add ptr %cell, i16 %value syncscope("device") seq_cst
  %sum = load atomic i16, ptr %cell syncscope("device") acquire, align 2
  ret i16 %sum
}

; Leaves *cell + 2 * *operand in *cell. One call's pointer is global, and the other's local.
define ptx_kernel void @local_by_call(ptr %cell, ptr %operand) {
  %variable = alloca i16
  %value = load i16, ptr %operand
  %first = call i16 @add_anywhere(ptr %cell, i16 %value)
  store i16 %first, ptr %variable
  %sum = call i16 @add_anywhere(ptr %variable, i16 %value)
  store i16 %sum, ptr %cell
  ret void
}
