"""The checker against the verdicts that the Dartagnan project publishes for the PTX model."""

import csv
import os
from pathlib import Path

import pytest
from support.checker.published import Litmus, uses_barriers


def test_the_checker_agrees_with_every_verdict_that_needs_no_barrier():
    if not os.environ.get("SATOM_LITMUS_DIR"):
        pytest.skip("set SATOM_LITMUS_DIR to a folder of PTX litmus files with a verdicts.csv")
    folder = Path(os.environ["SATOM_LITMUS_DIR"])
    published, ours = {}, {}
    for row in csv.DictReader((folder / "verdicts.csv").read_text().splitlines()):
        text = (folder / row["file"]).read_text()
        if not uses_barriers(text):
            published[row["file"]] = row["condition_holds"] == "1"
            ours[row["file"]] = Litmus(text).condition_holds()
    print(f"{len(ours)} verdicts compared")
    assert ours == published
    assert len(ours) >= 78
