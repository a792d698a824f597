"""report.py PROGRAMS FILTER: the Python package's cost for each call."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(programs: str, wanted: str) -> int:
    package = Path(programs).resolve().parent / "python"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [package, HERE.parent]))}
    # The pinned tools have NumPy alone, so the system's Python is preferred if it has PyTorch.
    for python, modules in [("python3", "satom, torch"), (sys.executable, "satom")]:
        probe = [python, "-c", f"import {modules}"]
        if subprocess.call(probe, env=environment, stderr=subprocess.DEVNULL) == 0:
            return subprocess.call(
                [python, HERE / "overhead.py", programs, wanted], env=environment
            )
    print("\nThe Python rows were left out: the package was not built.")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else ""))
