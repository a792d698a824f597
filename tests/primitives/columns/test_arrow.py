"""Columns from the structs that pyarrow exports."""

import ctypes as c
import datetime
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.columns import new_column
from support.libsatom import SatomError

pytestmark = pytest.mark.frameworks

CUDA, OPENCL = 2, 4


class DeviceArray(c.Structure):
    _fields_ = [
        *((name, c.c_int64) for name in ("length", "nulls", "offset", "n_buffers", "n_children")),
        ("buffers", c.POINTER(c.c_void_p)),
        *((name, c.c_void_p) for name in ("children", "dictionary", "release", "private_data")),
        ("device_id", c.c_int64),
        ("device_type", c.c_int32),
        ("sync_event", c.c_void_p),
        ("reserved", c.c_int64 * 3),
    ]


class Schema(c.Structure):
    _fields_ = [("format", c.c_char_p), ("rest", c.c_void_p * 8)]


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


class Exported:
    def __init__(self, array):
        self.capsules = array.__arrow_c_device_array__()
        get = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
            ("PyCapsule_GetPointer", c.pythonapi)
        )
        self.schema = c.pointer(
            Schema.from_buffer_copy(Schema.from_address(get(self.capsules[0], b"arrow_schema")))
        )
        self.array = DeviceArray.from_buffer_copy(
            c.string_at(get(self.capsules[1], b"arrow_device_array"), c.sizeof(DeviceArray))
        )

    def column(self, device, made=None):
        made = made or new_column()
        device.call("column_from_arrow_device", self.schema, c.byref(self.array), made)
        return made


def moved(array, device):
    """The same array, with its buffers on the device."""
    exported = Exported(array)
    if device.name != "cpu":
        words = (
            b and np.frombuffer(b.to_pybytes() + bytes(-b.size % 8), "u8") for b in array.buffers()
        )
        addresses = [None if each is None else device.put(each) for each in words]
        exported.array.buffers = (c.c_void_p * exported.array.n_buffers)(*addresses)
        exported.array.device_type, exported.array.device_id = CUDA, 0
    return exported


def registers(device, column):
    sketch = device.sketch("spark", 12)
    device.call("hll_add_column", sketch, column)
    return device.registers(sketch)


def arrays_and_their_storage(pa):
    items = [None if i % 7 == 0 else i % 100 for i in range(300)]

    def both(values, type_, dtype):
        return pa.array(values, type_), np.array([x for x in items[3:] if x is not None], dtype)

    for dtype in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"):
        yield both(pa.array(items).cast(pa.from_numpy_dtype(dtype)), None, dtype)
    for type_ in (pa.date32(), pa.time32("s"), pa.time32("ms")):
        yield both(items, type_, "i4")
    for type_ in (pa.date64(), pa.time64("us"), pa.time64("ns")):
        yield both(items, type_, "i8")
    for unit, zone in [("s", None), ("ms", datetime.UTC), ("us", "Asia/Tokyo"), ("ns", None)]:
        yield both(items, pa.timestamp(unit, zone), "i8")
        yield both(items, pa.duration(unit), "i8")
    for type_, dtype in [(pa.decimal32(5, 2), "i4"), (pa.decimal64(12, 2), "i8")]:
        yield both([x if x is None else Decimal(x) / 100 for x in items], type_, dtype)
    yield pa.array([False] * 3 + [True, None]), np.uint8([1])
    small = pa.array(items, pa.int8())
    yield pa.ExtensionArray.from_storage(pa.bool8(), small), np.uint8([0, 1])
    yield both(pa.ExtensionArray.from_storage(pa.opaque(pa.int8(), "a", "b"), small), None, "i1")
    texts = [x if x is None else "é" * (x % 20) + str(x) for x in items]
    for name in ("string", "large_string", "string_view", "binary", "large_binary", "binary_view"):
        yield pa.array(texts, getattr(pa, name)()), [x.encode() for x in texts[3:] if x is not None]


def test_each_format_gives_its_stored_values(pa, device):
    for array, stored in arrays_and_their_storage(pa):
        exported = moved(array[3:], device)
        expected = device.registers(device.sketch("spark", 12, stored))
        assert_array_equal(registers(device, exported.column(device)), expected, str(array.type))


def test_nothing_is_copied_and_a_bitmap_without_nulls_is_dropped(pa, library):
    array = pa.array([None, 1, 2, 3])[1:]
    assert array.null_count == 0
    exported, column = Exported(array), new_column()
    library.call("column_from_arrow", exported.schema, c.byref(exported.array), column)
    assert (column[0].data, column[0].offset, column[0].length) == (
        array.buffers()[1].address,
        1,
        3,
    )
    assert column[0].validity is None


def test_other_arrays_are_refused_with_the_remedy(pa, cpu):
    for array, complaint in [
        (pa.array([1, 1]).dictionary_encode(), "dictionary encoded: decode it first"),
        (pa.RunEndEncodedArray.from_arrays([2], [1]), "run-end encoded: decode it first"),
        (pa.record_batch({"a": [1]}), "a table or a struct: pass one of its children"),
        (pa.array([[1]]), r'format "\+l"'),
        (pa.array([Decimal(1)], pa.decimal128(32, 30)), 'format "d:32,30"'),
        (pa.array([1], pa.decimal256(70, 64)), 'format "d:70,64,256"'),
        (pa.array([None]), 'format "n"'),
        (pa.array([b"ab"], pa.binary(2)), 'format "w:2"'),
    ]:
        with pytest.raises(SatomError, match=f"INVALID_ARGUMENT: .*{complaint}"):
            Exported(array).column(cpu)


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"release": None}, "`array` has been released"),
        ({"n_buffers": 3}, "has 3 buffers"),
        ({"buffers": None}, "`array->buffers` is null"),
        ({"length": -1}, "a length of -1 and an offset of 0"),
        ({"offset": -1}, "a length of 1 and an offset of -1"),
        ({"nulls": 1}, "null count of 1, but no validity"),
        ({"dictionary": 8}, "dictionary encoded"),
        ({"device_type": CUDA, "device_id": 0}, "is on cuda:0, but the stream is on cpu"),
        ({"device_type": OPENCL}, "device type 4"),
        ({"format": None}, "`schema->format` is null"),
        *(
            ({"format": word.encode()}, f'format "{word}"')
            for word in ("", "int64", "float", "bool", "ts", "tsx:", "tD", "d,1,64", "d:5,2,64x")
        ),
    ],
)
def test_a_wrong_struct_is_refused_and_fills_nothing(pa, cpu, members, complaint):
    exported, column = Exported(pa.array([1])), new_column()
    for name, value in members.items():
        setattr(exported.schema.contents if name == "format" else exported.array, name, value)
    with pytest.raises(SatomError, match=f"INVALID_ARGUMENT: .*{complaint}"):
        exported.column(cpu, column)
    assert bytes(column.contents) == bytes(new_column().contents)


@pytest.mark.gpu
def test_the_stream_follows_the_arrays_event(pa, gpu):
    torch = pytest.importorskip("torch")
    exported, ones = moved(pa.array([0] * 4), gpu), torch.zeros(4, dtype=torch.int64, device="cuda")
    expected = gpu.registers(gpu.sketch("spark", 12, np.int64([1])))
    sketch = gpu.sketch("spark", 12)
    ones.clone().add_(1)  # loading its kernel would wait for the device
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        ones.add_(1)
        event = torch.cuda.current_stream().record_event()
    handle = c.c_void_p(event.cuda_event)
    exported.array.buffers[1], exported.array.sync_event = ones.data_ptr(), c.addressof(handle)
    gpu.call("hll_add_column", sketch, exported.column(gpu))
    assert_array_equal(gpu.registers(sketch), expected)
