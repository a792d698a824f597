cat > count.cl <<'END'
# sample: __kernel void count
END
# sample: satom library --emit header
ptxas -arch=sm_80 count.ptx

cp "$CHECKOUT/tests/compiler/legalize/ordered.ll" kernel.ll
# sample: llvm-link-22 --only-needed
ptxas -arch=sm_80 kernel.ptx
