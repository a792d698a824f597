"""libsatom's C API through ctypes, for the tests and the benchmarks."""

import ctypes as c
import enum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNED, UNSIGNED, FLOAT, BFLOAT = 1, 2, 4, 8
KINDS = {"i": SIGNED, "u": UNSIGNED, "f": FLOAT, "b": BFLOAT}
INTEGERS = [f"{sign}{bits}" for bits in (8, 16, 32, 64) for sign in "iu"]
FLOATS = ["f16", "bf16", "f32", "f64"]
OPERATIONS = ["add", "mul", "min", "max", "assign", "argmin", "argmax"]
PROFILES = {"spark": 1, "datasketches": 2}


def size_of(word: str) -> int:
    return int(word.lstrip("iubf")) // 8


def code_of(word: str) -> int:
    return KINDS[word[0]] << 12 | 1 << 8 | size_of(word)


def dtype_of(word: str) -> np.dtype[Any]:
    """NumPy has no bf16, so those travel as their bits."""
    return np.dtype("u2" if word == "bf16" else f"{word[0]}{size_of(word)}")


def word_of(array: NDArray[Any]) -> str:
    return f"{array.dtype.kind}{8 * array.dtype.itemsize}"


REPRODUCIBLE = 1


class Status(enum.IntEnum):
    OK = 0
    INVALID_ARGUMENT = 1
    OUT_OF_MEMORY = 2
    UNAVAILABLE = 3
    DEVICE_ERROR = 4
    BAD_INDEX = 5
    CORRUPT_DATA = 6
    COMPILE_ERROR = 7
    FULL = 8
    INTERRUPTED = 9
    NOT_CAPTURABLE = 10
    DEVICE_RESET = 11


class SatomError(Exception):
    """Reads as "STATUS: message"."""


class Number(c.Structure):
    class Value(c.Union):
        _fields_ = [("i", c.c_int64), ("u", c.c_uint64), ("f", c.c_double)]

    _fields_ = [("type", c.c_int), ("value", Value)]

    def get(self) -> Any:
        return getattr(self.value, {SIGNED: "i", UNSIGNED: "u"}.get(self.type >> 12, "f"))


def number(value: Any) -> Number:
    if isinstance(value, Number):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return Number(code_of("i64" if value < 0 else "u64"), Number.Value(u=value % 2**64))
    return Number(code_of("f64"), Number.Value(f=float(value)))


class ScatterRequest(c.Structure):
    _fields_ = [
        ("size", c.c_size_t),
        ("op", c.c_int),
        ("flags", c.c_uint),
        ("type", c.c_int),
        ("index_type", c.c_int),
        ("width", c.c_uint64),
        ("cells", c.c_uint64),
        ("out", c.c_void_p),
        ("count", c.c_uint64),
        ("index", c.c_void_p),
        ("values", c.c_void_p),
        ("positions", c.c_void_p),
        ("index_base", c.c_uint64),
    ]


class View(c.Structure):
    _fields_ = [("registers", c.c_void_p), ("precision", c.c_int), ("profile", c.c_int)]


class Library:
    def __init__(self, path: Path):
        self.raw = c.CDLL(str(path))
        self.raw.satom_error_message.restype = c.c_char_p
        self.raw.satom_hll_saved_size.restype = c.c_uint64

    def call(self, name: str, *arguments: Any) -> None:
        """A plain int travels in a whole register, which serves as a pointer, a size or an int."""
        passed = [c.c_uint64(a) if isinstance(a, int) else a for a in arguments]
        status = Status(getattr(self.raw, f"satom_{name}")(*passed))
        if status != Status.OK:
            raise SatomError(f"{status.name}: {self.raw.satom_error_message().decode()}")

    def make(self, name: str, *arguments: Any) -> int:
        """Calls a function whose last parameter receives a pointer."""
        made = c.c_void_p()
        self.call(name, *arguments, c.byref(made))
        return made.value or 0


class Stream:
    """Arrays are plain addresses here."""

    def __init__(self, library: Library, device: str, native: int | None = None):
        self.library = library
        self.device = library.make("device_open", device.encode())
        if native is None:
            self.handle = library.make("stream_create", self.device)
        else:
            self.handle = library.make("stream_wrap", self.device, native)

    def call(self, name: str, *arguments: Any) -> None:
        self.library.call(name, self.handle, *arguments)

    def make(self, name: str, *arguments: Any) -> int:
        return self.library.make(name, self.handle, *arguments)

    def close(self) -> None:
        self.library.raw.satom_stream_destroy(c.c_void_p(self.handle))

    def even_bins(self, word: str, count: int, low: Any, high: Any) -> int:
        return self.make("bins_even", code_of(word), count, number(low), number(high))

    def given_bins(self, word: str, edges: NDArray[Any]) -> int:
        arguments = code_of(word), len(edges) - 1, code_of(word_of(edges)), edges.ctypes.data
        return self.make("bins_from_edges", *arguments)

    def scatter(self, op: str, word: str, index_word: str, **members: int) -> None:
        codes = {"type": code_of(word), "index_type": code_of(index_word)}
        usual = {"size": c.sizeof(ScatterRequest), "op": OPERATIONS.index(op), "width": 1, **codes}
        self.call("scatter", c.byref(ScatterRequest(**usual | members)))

    def estimate(self, sketch: int) -> float:
        estimate = c.c_double()
        self.call("hll_estimate", sketch, c.byref(estimate))
        return estimate.value
