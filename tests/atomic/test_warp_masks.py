"""The cause of a hang under divergence, looked for in SASS. No GPU is needed.

Before a warp instruction, BRA.DIV tests whether all the lanes of its mask are here. Where ptxas
takes the mask to be uniform, it reads one lane's copy with R2UR. That is sound only while the lanes
that made the mask cannot have merged with others, so only within a basic block.
"""

import re

import pytest
from atomic import divergence, sources
from support import compilers

CONTROL_FLOW = re.compile(r"(@\S+ )?(BRA(?!\.DIV)|BSYNC|CALL|RET|YIELD)")

# The other paths have masks of their own.
PATHS = ["branches", "loops", "locks", "turns"]

KEPT_MASK = """
static __device__ __noinline__ void wait_together(unsigned *cell) {
    const unsigned lanes = __activemask();
    for (unsigned seen = 1; __ballot_sync(lanes, seen != 0);)
        seen = atomicCAS(cell, __shfl_sync(lanes, seen, __ffs(lanes) - 1), threadIdx.x);
}

extern "C" __global__ void kept(unsigned *cell) {
    while (atomicCAS(cell, 0, threadIdx.x) != 0)
        wait_together(cell);
}
"""


def writes(instruction, register):
    return re.match(rf"(@\S+ )?\S+ (U?P\w, )?{register},", instruction)


def stale_masks(code):
    """The tests that read one lane's copy of a mask from an earlier block."""
    stale, block = [], []
    for instruction in code:
        if test := re.search(r"BRA\.DIV (UR\d+)", instruction):
            source = next((earlier for earlier in reversed(block) if writes(earlier, test[1])), "")
            copied = re.search(r"R2UR UR\d+, (R\d+)", source)
            if not source or (copied and not any(writes(earlier, copied[1]) for earlier in block)):
                stale.append(instruction)
        block = [] if CONTROL_FLOW.match(instruction) else [*block, instruction]
    return stale


def sass_of(text, front_end, sm, final_sm, folder):
    version = 13 if front_end.endswith("13") else 12
    ptx = compilers.compile_ptx(front_end, sm, text, folder / "kernels")
    return compilers.disassemble(compilers.assemble(ptx, final_sm, version), version)


@pytest.mark.slow
def test_a_mask_that_is_kept_across_a_loop_is_found(tmp_path):
    assert stale_masks(sass_of(KEPT_MASK, "nvcc-13", 90, 90, tmp_path)["kept"])


@pytest.mark.parametrize(
    ("front_end", "sm", "final_sm", "stride"),
    [
        ("nvcc-13", 75, 90, 7),
        pytest.param("nvcc-12", 90, 90, 3, marks=pytest.mark.slow),
        pytest.param("nvrtc-13", 80, 80, 3, marks=pytest.mark.slow),
        pytest.param("clang-cuda", 90, 120, 3, marks=pytest.mark.slow),
    ],
)
def test_the_header_keeps_no_uniform_mask(front_end, sm, final_sm, stride, tmp_path):
    cases = [each for each in divergence.sample(sm, False, front_end) if each[1] in PATHS]
    kernels = sass_of(
        sources.divergent_subjects(cases[::stride]), front_end, sm, final_sm, tmp_path
    )
    assert any("BRA.DIV" in line for code in kernels.values() for line in code)
    assert {name: stale for name, code in kernels.items() if (stale := stale_masks(code))} == {}
