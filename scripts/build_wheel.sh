#!/usr/bin/env bash
# build_wheel.sh TOOLS FOLDER: builds the manylinux wheel with the tools that `make wheel` fetches.
set -euo pipefail
tools=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export PATH="$tools/wheel/bin:$PATH"
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CUDACXX="$tools/cuda-13/bin/nvcc" CUDAHOSTCXX="$tools/wheel/bin/$CXX"
# Machine code for each family of GPUs from sm_75 on, and PTX for later ones.
export CUDAARCHS="75-real;80-real;90-real;100-real;110-real;120"
# This compiler's own libraries are newer than those of the systems that the wheel is for. Its specs
# would also write its folder into the module's run-time path.
"$CC" -dumpspecs > "$scratch/specs"
export LDFLAGS="-static-libstdc++ -static-libgcc -specs=$scratch/specs"

python -m build --wheel -Cwheel.py-api=cp312 --outdir "$scratch"
auditwheel repair --only-plat --plat manylinux_2_28_x86_64 --wheel-dir "$2" "$scratch"/*.whl
