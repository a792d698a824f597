"""run.py PROGRAMS FILTER: prints the report of each area, for the rows that match the filter."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    reports = sorted(Path(__file__).parent.glob("*/report.py"))
    statuses = [subprocess.call([sys.executable, report, *sys.argv[1:]]) for report in reports]
    sys.exit(any(statuses))
