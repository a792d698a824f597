from collections.abc import Sequence
from typing import Any

VERSION: str
CPU: int
TYPES: dict[str, int]
MAX_BINS: int
SCATTER_OPS: dict[str, int]
PROFILES: dict[str, int]
MIN_PRECISION: int
MAX_PRECISION: int
INSERT: int
ASSIGN: int
MAP_OPS: dict[str, int]

def device_named(name: str, /) -> int: ...

class Stream:
    def __init__(self, device: int, handle: int, owner: object) -> None: ...
    def wait(self) -> None: ...

class Resident:
    @property
    def stream(self) -> Stream: ...
    def move_to(self, stream: Stream, /) -> None: ...

def describe(
    exported: object, /
) -> tuple[int, int, int, tuple[int, ...], int, bool, bool] | None: ...
def pack_strings(name: str, items: list[Any], /) -> tuple[bytes, bytes]: ...
def repeat(stream: Stream, to: int, source: int, length: int, count: int, /) -> None: ...
def round_to_bfloat16(to: int, source: int, count: int, /) -> None: ...

class Buffer:
    def __init__(self, device: int, length: int, /) -> None: ...
    @property
    def address(self) -> int: ...

def extremes(stream: Stream, type: int, samples: int, count: int, /) -> tuple[float, float]: ...
def even_histogram(
    stream: Stream,
    type: int,
    samples: int,
    count: int,
    counts: int,
    bins: int,
    low: float,
    high: float,
    float_type: int,
    /,
) -> None: ...
def edge_histogram(
    stream: Stream,
    type: int,
    samples: int,
    count: int,
    counts: int,
    bins: int,
    edge_type: int,
    edges: int,
    /,
) -> None: ...
def scatter(
    stream: Stream,
    op: int,
    reproducible: bool,
    type: int,
    out: int,
    cells: int,
    width: int,
    index_type: int,
    index: int,
    count: int,
    values: int,
    /,
) -> None: ...

class Sketch(Resident):
    def __init__(self, stream: Stream, profile: int, precision_or_data: int | bytes, /) -> None: ...
    @property
    def precision(self) -> int: ...
    def add(self, type: int, items: int, count: int, /) -> None: ...
    def add_strings(self, offsets: int, count: int, characters: int, length: int, /) -> None: ...
    def merge(self, other: Sketch, /) -> None: ...
    def estimate(self) -> float: ...
    def save(self) -> bytes: ...

class Table(Resident):
    def __init__(
        self, stream: Stream, key_type: int, value_type: int, capacity: int, /
    ) -> None: ...
    def write(self, op: int, keys: int, values: int, count: int, /) -> None: ...
    def find(self, keys: int, count: int, values: int, found: int, /) -> None: ...
    def contains(self, keys: int, count: int, found: int, /) -> None: ...
    def erase(self, keys: int, count: int, /) -> None: ...
    def size(self) -> int: ...
    def entries(self, room: int, keys: int, values: int = 0) -> None: ...

class Program:
    def __init__(self, device: int, name: str, source: str, flags: tuple[str, ...], /) -> None: ...
    @property
    def warnings(self) -> str: ...
    def signature(self) -> list[tuple[bool, int, bool, int]]: ...
    def launch(
        self,
        stream: Stream,
        grid: Sequence[int],
        block: Sequence[int],
        shared_bytes: int,
        arguments: list[int | bytes],
        /,
    ) -> None: ...

def lower(
    words: dict[str, str], no_result: bool, native_only: bool, opaque_pointers: bool, /
) -> str: ...
