"""generate.py SATOM OUTPUT: writes `satom lower`'s CUDA function for each row of the benchmark."""

import itertools
import subprocess
import sys
from pathlib import Path

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "u128"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ARITHMETIC = ["add", "min", "or", "mul"]


def row(satom: str, op: str, type_: str, order: str, used: bool) -> str:
    name = f"{op}_{type_}_{order}_{'used' if used else 'unused'}"
    options = f"--arch sm_90 --order {order} --scope device --space global --name {name}".split()
    options += ["--no-result"] * (op in ARITHMETIC and not used)
    command = [satom, "lower", op, type_, "--emit", "cuda", *options]
    function = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    constants = ", ".join(f"SATOM_{word.upper()}" for word in (f"op_{op}", type_, order))
    return f"{function}LOWERED({constants}, {str(used).lower()}, {name})\n\n"


def is_timed(op: str, type_: str) -> bool:
    """As has_rows in rows.cuh."""
    return op == "min" if type_.startswith("i") else op != "or" or type_ in INTEGERS


def main(satom: str, output: Path) -> None:
    rows = itertools.product(
        [*ARITHMETIC, "exchange", "cas", "load", "store"],
        INTEGERS + FLOATS,
        ["relaxed", "seq_cst"],
        [False, True],
    )
    functions = "".join(row(satom, *r) for r in rows if is_timed(*r[:2]))
    entry = "const entrant<with_lowering> entry;\n"
    output.write_text(f'#include "with_lowering.cuh"\n\n{functions}{entry}')


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
