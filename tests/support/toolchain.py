"""Finds and runs the programs that tests need. A test whose program is missing skips."""

import ctypes
import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
TOOLS = ROOT / ".tools"
BUILD = Path(os.environ.get("SATOM_BUILD", ROOT / "build"))
# The processes that one test runs on the GPU at once. Each has a context of half a gigabyte and
# takes turns with those of every other worker.
GPU_PROCESSES = 4
flavour = "release"  # set by the fixture of that name


@functools.cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def gpu_sm():
    """The first GPU's compute capability, as in 90."""
    major, minor = ctypes.c_int(), ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDeviceComputeCapability(
        ctypes.byref(major), ctypes.byref(minor), 0
    )
    return 10 * major.value + minor.value


def system_tool(name, package):
    return shutil.which(name) or pytest.skip(f"{name} is missing: install the package {package}")


def fetched(path):
    if not (TOOLS / path).exists():
        pytest.skip(f".tools/{path} is missing: run `make tools`")
    return TOOLS / path


def cuda_tool(name, version):
    """A program of the pinned CUDA 12 or 13."""
    return fetched(f"cuda-{version}/bin/{name}")


def cuda_for(sm):
    """The newest pinned CUDA that knows the target."""
    return 13 if sm >= 75 else 12


def without_nvcc():
    """An environment in which CMake finds no nvcc."""
    folders = [each for each in os.get_exec_path() if not shutil.which("nvcc", path=each)]
    kept = {name: value for name, value in os.environ.items() if not name.startswith("CUDA")}
    return kept | {"PATH": os.pathsep.join(folders)}


def built(path, flavour="release"):
    """A file of the release, address or thread build. Only a build without nvcc may lack it."""
    file = BUILD / flavour / path
    if not file.exists() and not shutil.which("nvcc"):
        pytest.skip(f"{path} was not built: install the CUDA toolkit")
    assert file.exists(), f"{file} was not built"
    return file


def attempt(*command, **options):
    """Runs a command that may fail."""
    options.setdefault("timeout", 3600)
    return subprocess.run([str(w) for w in command], capture_output=True, text=True, **options)


def run(*command, **options):
    """Runs a command that must succeed, and gives its standard output."""
    result = attempt(*command, **options)
    shown = " ".join(map(str, command))
    assert result.returncode == 0, f"{shown}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
    return result.stdout
