"""`make bench` gives FILTER the meaning that the manual does. Stand-ins replace the reports."""

import shutil
import sys

import pytest
from support import manual, toolchain


@pytest.mark.parametrize(
    ("wanted", "calls"),
    [("", "lower: map:"), ("Map", "map:"), ("U8 (.*", "lower:u8 (.* map:u8 (.*")],
)
def test_the_filter_is_an_area_or_plain_text(wanted, calls, tmp_path):
    for area in ("lower", "map"):
        (tmp_path / area).mkdir()
        (tmp_path / area / "report.py").write_text(f"import sys; print('{area}:' + sys.argv[2])")
    runner = shutil.copy(toolchain.ROOT / "bench/run.py", tmp_path)
    assert " ".join(toolchain.run(sys.executable, runner, "bin", wanted).splitlines()) == calls


def test_the_page_lists_every_area():
    reports = list(toolchain.ROOT.glob("bench/*/report.py"))
    assert reports
    for report in reports:
        assert f"| `{report.parent.name}` |" in manual.prose("benchmarks")
