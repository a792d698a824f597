"""report.py PROGRAMS FILTER: histogram, scatter and HyperLogLog beside their peers."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FINDS_A_GPU = "import sys, torch; sys.exit(not torch.cuda.is_available())"


def python_with_a_gpu() -> str | None:
    """PyTorch is too large to be one of the pinned tools, so the system's Python may supply it."""
    for python in (sys.executable, "python3"):
        if subprocess.call([python, "-c", FINDS_A_GPU], stderr=subprocess.DEVNULL) == 0:
            return python
    return None


def main(programs: str, wanted: str) -> int:
    arguments = [str(Path(programs).resolve().parent / "lib"), wanted]
    environment = os.environ | {"PYTHONPATH": str(HERE.parents[1] / "tests")}
    status = subprocess.call([sys.executable, HERE / "cpu_rates.py", *arguments], env=environment)
    if python := python_with_a_gpu():
        return (
            subprocess.call([python, HERE / "gpu_rates.py", *arguments], env=environment) or status
        )
    print(
        "\nThe GPU rows of the bulk calls were left out: they need a GPU, and PyTorch in python3."
    )
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else ""))
