"""The array libraries: each one's arrays become operands that the native module can use."""

from .capture import refuse_capture
from .library import Array, Shape
from .operands import LossError, array_operand, converted
from .targets import read_target, write
from .unplaced import UNPLACED

__all__ = [
    "UNPLACED",
    "Array",
    "LossError",
    "Shape",
    "array_operand",
    "converted",
    "read_target",
    "refuse_capture",
    "write",
]
