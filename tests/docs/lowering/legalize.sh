cp "$CHECKOUT/tests/compiler/legalize/ordered.ll" kernel.ll
# sample: satom-legalize kernel.ll
"$CHECKOUT/.tools/cuda-12/bin/ptxas" -arch=sm_61 kernel.ptx
