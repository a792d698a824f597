"""The README's chart shows the figures that the pages hold."""

import sys

from support import toolchain


def test_the_chart_is_current():
    drawn = toolchain.run(sys.executable, toolchain.ROOT / "bench/chart.py")
    kept = (toolchain.ROOT / "docs/speed.svg").read_text()
    assert kept == drawn, "run: python3 bench/chart.py > docs/speed.svg"
