; Left to itself, llc 22 aborts on this module before sm_70, and from there on drops the add's order.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @forward(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %word = load atomic i64, ptr addrspace(1) %from syncscope("device") seq_cst, align 8
  store atomic i64 %word, ptr addrspace(1) %to syncscope("device") seq_cst, align 8
  ret void
}

define ptx_kernel void @forward_to_host(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %word = load atomic i64, ptr addrspace(1) %from seq_cst, align 8
  store atomic i64 %word, ptr addrspace(1) %to seq_cst, align 8
  ret void
}

define ptx_kernel void @count(ptr addrspace(1) %total) "denormal-fp-math-f32"="preserve-sign" {
  %before = atomicrmw fadd ptr addrspace(1) %total, float 1.0 syncscope("device") seq_cst
  ret void
}
