PREFIX=$(dirname "$(command -v satom)")/..
cp "$CHECKOUT/tests/compiler/legalize/ordered.ll" kernel.ll
# sample: -load-pass-plugin
"$CHECKOUT/.tools/cuda-12/bin/ptxas" -arch=sm_61 kernel.ptx
