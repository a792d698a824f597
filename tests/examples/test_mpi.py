"""The MPI example on local ranks, against one process and against NumPy."""

import os

import numpy as np
import pytest
from support import manual, toolchain

# Open MPI, kept to shared memory and the loopback interface, on few cores and perhaps as root.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own
}


def launch(ranks, folder, flavour="release"):
    mpirun = toolchain.system_tool("mpirun", "openmpi-bin")
    toolchain.system_tool("mpicc", "libopenmpi-dev")
    program = toolchain.built("bin/example-mpi", flavour)
    command = [mpirun, "--oversubscribe", "--bind-to", "none", "-n", ranks, program, folder]
    return toolchain.attempt(*command, env=os.environ | SETTINGS, timeout=300)


def summarise(ranks, folder, flavour="release"):
    """What the example prints, and each rank's rows of customer and total."""
    result = launch(ranks, folder, flavour)
    assert result.returncode == 0, result.stderr
    files = [folder / f"totals-{rank}.csv" for rank in range(ranks)]
    return result.stdout, [np.loadtxt(file, np.int64, delimiter=",") for file in files]


def in_order(shards):
    rows = np.concatenate(shards)
    return rows[rows[:, 0].argsort()]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return summarise(1, tmp_path_factory.mktemp("alone"))


def test_one_process_agrees_with_numpy(alone):
    printed, shards = alone
    squares = np.arange(1_000_003, dtype=np.int64) ** 2
    customers, cents = squares % 999983 % 200_000, squares % 99991 % 10_000
    distinct = np.unique(customers)
    totals = np.bincount(customers, cents)[distinct]
    assert np.array_equal(in_order(shards), np.column_stack([distinct, totals]))

    *bins, last = (line.replace(",", "").split() for line in printed.splitlines())
    assert [int(words[3]) for words in bins] == list(np.histogram(cents, 5, (0, 10_000))[0])
    assert int(last[1]) == len(distinct)
    assert int(last[-1]) == pytest.approx(len(distinct), rel=0.03)


@pytest.mark.parametrize(("ranks", "flavour"), [(2, "release"), (3, "address")])
def test_ranks_agree_with_one_process(ranks, flavour, alone, tmp_path):
    printed, shards = summarise(ranks, tmp_path, flavour)
    assert printed == alone[0] == manual.sample("several-machines", "mpirun").output
    assert np.array_equal(in_order(shards), in_order(alone[1]))
    assert max(map(len, shards)) < 1.1 * min(map(len, shards))


def test_a_missing_folder_ends_the_job(tmp_path):
    result = launch(2, tmp_path / "missing")
    assert result.returncode != 0
    assert "No such file or directory" in result.stderr
