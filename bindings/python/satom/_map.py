"""satom.Map and satom.Set."""

from typing import Any, Literal

import numpy as np

from . import _native
from ._arguments import choice, device_name, device_named, integer
from ._arrays import LISTS, Array, read, refuse_capture
from ._dtypes import BY_NAME, DType, dtype_named
from ._stored import check_format, device_or_cpu
from ._untraced import untraced

_PICKLE_FORMAT = 1


class _Table:
    """What a map and a set share. Its columns are the keys and, in a map, the values."""

    @untraced
    def __init__(self, columns: list[DType], capacity: int, device: str) -> None:
        capacity = integer("capacity", capacity, 0, 2**64 - 1)
        self._columns, self._key = columns, columns[0]
        self._device = device_named(device)
        value_code = columns[1].code if len(columns) == 2 else 0
        refuse_capture("making a map or set", self._device)
        self._handle = _native.Table(self._device, self._key.code, value_code, capacity, LISTS)

    @property
    def _table(self) -> _native.Table:
        refuse_capture("a call on a map or set", self._device)
        return self._handle

    @property
    def key_dtype(self) -> str:
        """The name of the keys' type, such as "int64"."""
        return self._key.name

    @property
    def device(self) -> str:
        """Where the entries are: "cpu" or "cuda:N"."""
        return device_name(self._device)

    @untraced
    def contains(self, keys: Array) -> Array:
        """An array of bool, in the shape of `keys`: whether each is present."""
        return self._table.contains(read("keys", keys, self._key))

    @untraced
    def __contains__(self, key: object) -> bool:
        one = read("key", key, self._key)
        if one.shape:
            raise TypeError(f"`key` has shape {one.shape}, and `in` takes one: use contains()")
        return bool(self._table.contains(one))

    @untraced
    def erase(self, keys: Array) -> None:
        """Removes the keys. Those that are absent are ignored."""
        self._table.erase(read("keys", keys, self._key))

    @untraced
    def __len__(self) -> int:
        """The number of keys. On a GPU it waits for the work on them."""
        return self._table.size()

    @untraced
    def _entries(self) -> list[Array]:
        table = self._table
        library = table.last_library
        library.check_not_traced("items()")
        return table.entries(library, self._columns)

    def _words(self) -> list[DType]:
        """The unsigned types that hold the columns' bits."""
        return [BY_NAME[f"uint{8 * dtype.itemsize}"] for dtype in self._columns]

    @untraced
    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _PICKLE_FORMAT,
            "dtypes": [dtype.name for dtype in self._columns],
            "device": self.device,
            "columns": [column.tobytes() for column in self._table.entries(LISTS, self._words())],
        }

    @untraced
    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, type(self).__name__, _PICKLE_FORMAT)
        dtypes = [dtype_named("dtypes", name) for name in state["dtypes"]]
        columns = state["columns"]
        count = len(columns[0]) // dtypes[0].itemsize
        if list(map(len, columns)) != [count * dtype.itemsize for dtype in dtypes]:
            raise ValueError("the pickle is damaged: its keys and values differ in number")
        _Table.__init__(self, dtypes, count, device_or_cpu(state["device"]))
        # A memoryview has no device, so it is sent to the table's.
        arrays = map(np.frombuffer, columns, (word.name for word in self._words()))
        self._table.write(_native.INSERT, *(read("columns", array.data) for array in arrays))

    def __repr__(self) -> str:
        types = " to ".join(dtype.name for dtype in self._columns)
        return f"<satom.{type(self).__name__} of {types} on {self.device}>"


class Map(_Table):
    """A hash map from numbers to numbers, which grows as it needs to.

    Its calls take keys of any shape, and for each key a value, or one number for them all. Keys are
    equal when their bits are, so 0.0 and -0.0 differ. It can be pickled, and threads may share it.

    Args:
        key_dtype: an integer or float type, as NumPy, PyTorch, CuPy or JAX spells it.
        value_dtype: the same.
        capacity: how many entries to make room for at first.
        device: "cpu" or "cuda:N".
    """

    __module__ = "satom"

    def __init__(
        self, key_dtype: object, value_dtype: object, capacity: int = 0, device: str = "cpu"
    ) -> None:
        columns = [dtype_named("key_dtype", key_dtype), dtype_named("value_dtype", value_dtype)]
        super().__init__(columns, capacity, device)

    @property
    def value_dtype(self) -> str:
        """The name of the values' type, such as "float32"."""
        return self._columns[1].name

    @untraced
    def _write_pairs(self, op: int, keys: Array, values: Array) -> None:
        where, what = read("keys", keys, self._key), read("values", values, self._columns[1])
        what.library.check_no_tangent("values", values)
        if what.shape not in (where.shape, ()):
            raise ValueError(f"`values` has shape {what.shape}, but `keys` has {where.shape}")
        self._table.write(op, where, what)

    def insert(self, keys: Array, values: Array) -> None:
        """Adds the keys that are absent. A new key that is repeated gets one of its values."""
        self._write_pairs(_native.INSERT, keys, values)

    def assign(self, keys: Array, values: Array) -> None:
        """Adds or replaces. A key that is repeated gets one of its values."""
        self._write_pairs(_native.ASSIGN, keys, values)

    def apply(self, keys: Array, values: Array, op: Literal["add", "min", "max"] = "add") -> None:
        """Folds all of a key's values into its entry, which is made if it is absent.

        Integers wrap, and a NaN loses to a number in "min" and "max".
        """
        self._write_pairs(choice("op", op, _native.MAP_OPS), keys, values)

    @untraced
    def find(self, keys: Array) -> tuple[Array, Array]:
        """Each key's value, or 0 if it is absent, and whether it is present, shaped as `keys`."""
        return self._table.find(read("keys", keys, self._key), self._columns[1])

    def items(self) -> tuple[Array, Array]:
        """The keys and their values, in no set order.

        They are of the kind of array that was last stored, or NumPy's if there was none.
        """
        keys, values = self._entries()
        return keys, values


class Set(_Table):
    """A hash set of numbers: a Map without values.

    Args:
        key_dtype: an integer or float type, as NumPy, PyTorch, CuPy or JAX spells it.
        capacity: how many keys to make room for at first.
        device: "cpu" or "cuda:N".
    """

    __module__ = "satom"

    def __init__(self, key_dtype: object, capacity: int = 0, device: str = "cpu") -> None:
        super().__init__([dtype_named("key_dtype", key_dtype)], capacity, device)

    @untraced
    def insert(self, keys: Array) -> None:
        """Adds the keys, of any shape."""
        self._table.write(_native.INSERT, read("keys", keys, self._key))

    def items(self) -> Array:
        """The keys, in no set order, in the kind of array that was last stored, or else NumPy's."""
        return self._entries()[0]
