"""The programs in examples/python."""

import re

import numpy as np
import pytest
from support import toolchain

EXAMPLES = toolchain.ROOT / "examples/python"


@pytest.mark.slow
def test_two_dask_workers_give_the_single_process_result(satom, run_python, tmp_path):
    pytest.importorskip("distributed")
    values = np.random.default_rng(4).integers(0, 50_000, 200_001)
    np.save(tmp_path / "values.npy", values)
    printed = run_python(EXAMPLES / "dask_distinct.py", tmp_path / "values.npy")
    sketch = satom.HyperLogLog()
    sketch.add(values)
    assert printed.splitlines() == [
        "200001 values in 8 partitions, on 2 workers",
        f"estimated: {sketch.estimate()}",
        f"exact: {len(np.unique(values))}",
    ]


@pytest.mark.gpu
def test_atomics_in_a_cupy_kernel(run_python):
    pytest.importorskip("cupy")
    found = re.findall(r"(satom|CuPy): (.*)", run_python(EXAMPLES / "cupy_kernel.py"))
    assert [name for name, _ in found] == ["satom", "CuPy"]
    assert found[0][1] == found[1][1]
