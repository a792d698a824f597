"""Prints a benchmark's rows in the format of datafile.py.

A failed call or a wrong result costs a benchmark one row, and the rest still run.
"""

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import NoReturn

from datafile import Figures

WITH_PEERS = "SATOM_NO_PEERS" not in os.environ
failures: list[str] = []


class Table:
    def __init__(self, title: str, unit: str, contenders: Sequence[str], software: str = ""):
        self.title, self.contenders = title, contenders
        print(f"@ {software}\n# {title}", unit, *contenders, sep="\t")

    def row(self, case: str, variant: str, measure: Callable[[], Figures]) -> None:
        if (
            os.environ.get("SATOM_FILTER", "").lower()
            not in f"{self.title} {case} {variant}".lower()
        ):
            return
        try:
            figures = measure()
        except Exception:
            failures.append(f"{self.title}, {case} {variant}: {traceback.format_exc(-2)}")
            print(failures[-1], file=sys.stderr)
        else:
            cells = (figures.get(name, "") for name in self.contenders)
            print(case, variant, *cells, sep="\t", flush=True)


def finish() -> NoReturn:
    sys.exit(bool(failures))


def leave_out(reason: object) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(77)
