"""run.py PROGRAMS FILTER: prints the report of each area.

FILTER is an area's name, or plain text to find in the names of rows, in any letter case.
"""

import subprocess
import sys
from pathlib import Path


def main(programs: str, wanted: str) -> bool:
    reports = {file.parent.name: file for file in sorted(Path(__file__).parent.glob("*/report.py"))}
    if wanted in reports:
        reports, wanted = {wanted: reports[wanted]}, ""
    commands = ([sys.executable, str(report), programs, wanted] for report in reports.values())
    return any(list(map(subprocess.call, commands)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2].strip().lower()))
