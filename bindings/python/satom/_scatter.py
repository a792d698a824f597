"""satom.scatter."""

import math
from typing import Literal

from . import _native
from ._arguments import choice
from ._arrays import Array, LossError, converted, read_target, refuse_capture, write
from ._columns import read, read_values
from ._dtypes import BOOL, INT32
from ._entry import entry_point
from ._native import Operand


def _read_index(given: Array) -> Operand:
    try:
        index = read("index", given)
    except LossError as error:
        raise IndexError(str(error)) from None
    dtype = index.dtype
    if (dtype.is_float or dtype is BOOL) and index.size:
        raise TypeError(f"`index` holds {dtype.name}, and must hold integers")
    return converted(index, INT32) if dtype.itemsize < 4 or dtype.is_float else index


def _check_range(index: Operand, cells: int) -> None:
    """For rows of no length, which libsatom does not take."""
    for end in index.extremes() if index.size else ():
        if not 0 <= end < cells:
            raise IndexError(f"index {end} is out of range for {cells} cells")


@entry_point
def scatter(
    out: Array,
    index: Array,
    values: Array,
    op: Literal["add", "min", "max", "mul", "assign", "argmin", "argmax"] = "add",
    reproducible: bool = False,
) -> Array | None:
    """Does `out[index[i]] = op(out[index[i]], values[i])` for every i, in place.

    On a GPU it waits for its work, to learn whether an index was bad.

    Args:
        out: the cells, along its first axis. A cell is a number, or a row of any shape.
        index: integers, of any shape. Negative ones do not wrap.
        values: a cell's worth for each index, or what broadcasts to that. Nulls are skipped.
        op: "add", "mul", "min", "max", "assign", "argmin" or "argmax". Integers wrap, a NaN loses
            to a number, and the last position wins in "assign". The last two store each cell's
            least or greatest value, whatever the cell held.
        reproducible: makes a float sum's bits the same for any order, thread count and device.

    Returns:
        For "argmin" and "argmax", an int64 array in the shape of `out`: each winner's flat position
        in `index`, the lowest on a tie, or -1 for a cell that got no value. Otherwise None.

    Raises:
        IndexError: an index is out of range. Its value was skipped, and the others were applied.
    """
    operation = choice("op", op, _native.SCATTER_OPS)
    target = read_target("out", out)
    refuse_capture("a scatter, which waits to report a bad index,", target.device)
    dtype, shape = target.dtype, target.shape
    row = shape[1:]
    if not shape:
        raise ValueError("`out` has no axes, and must have one for its cells")
    if isinstance(index, tuple) and 1 < len(index) <= len(shape):
        raise TypeError(
            "`index` is a tuple, which NumPy reads as an index for each axis, but here it picks "
            "rows of `out`: pass a list of rows, or out.reshape(-1) and flat indices"
        )
    if dtype is BOOL and op == "add":
        raise TypeError('`out` holds bool, which has no sums: use "max" for a logical or')
    if reproducible and dtype.is_float and op == "mul":
        raise ValueError("`reproducible` cannot be had for a product of floats")
    where = _read_index(index)
    what = read_values(values, dtype, where.shape + row, True)
    what.library.check_no_gradient("values", values)
    if 0 in row:
        _check_range(where, shape[0])
    width, exact = math.prod(row), bool(reproducible)
    return write(
        [(out, target)], lambda cells: _native.scatter(operation, exact, cells, width, where, what)
    )
