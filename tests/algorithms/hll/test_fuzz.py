"""libFuzzer on the readers of saved sketches, starting from real ones of every mode."""

import numpy as np
import pytest
from support import toolchain

datasketches = pytest.importorskip("datasketches")


def seeds(cpu):
    yield cpu.save(cpu.sketch("spark", 5, np.arange(100)))
    widths = datasketches.HLL_4, datasketches.HLL_6, datasketches.HLL_8
    for precision, count in [(4, 0), (4, 3), (8, 12), (4, 1000), (6, 50)]:
        for width in widths:
            sketch = datasketches.hll_sketch(precision, width)
            for item in range(count):
                sketch.update(item)
            yield from (sketch.serialize_compact(), sketch.serialize_updatable())

    # A rank that overflows HLL_4.
    ours, ranks = cpu.sketch("datasketches", 4), np.array([1] * 15 + [40], np.uint32)
    cpu.call("copy", cpu.view(ours).registers, ranks.ctypes.data, ranks.nbytes)
    union = datasketches.hll_union(4)
    union.update(datasketches.hll_sketch.deserialize(cpu.save(ours)))
    narrow = union.get_result(datasketches.HLL_4)
    yield from (narrow.serialize_compact(), narrow.serialize_updatable())


@pytest.mark.slow
@pytest.mark.parametrize("runs", [40_000, pytest.param(500_000, marks=pytest.mark.full)])
def test_saved_sketches(cpu, tmp_path, runs):
    source, fuzzer, corpus = toolchain.ROOT / "src", tmp_path / "fuzzer", tmp_path / "corpus"
    files = [
        source / "algorithms/hll" / name for name in ("datasketches.c", "spark.c", "estimate.c")
    ]
    files += [source / "runtime/status.c", toolchain.ROOT / "tests/algorithms/hll/fuzz_formats.c"]
    flags = ["-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    clang = toolchain.system_tool("clang-22", "clang-22")
    toolchain.run(clang, *flags, f"-I{toolchain.INCLUDE}", f"-I{source}", *files, "-o", fuzzer)

    corpus.mkdir()
    for number, saved in enumerate(seeds(cpu)):
        (corpus / str(number)).write_bytes(saved)
    result = toolchain.attempt(fuzzer, corpus, "-seed=1", f"-runs={runs}", cwd=tmp_path)
    assert result.returncode == 0 and f"Done {runs} runs" in result.stderr, result.stderr[-4000:]
