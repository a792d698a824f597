"""No conversion depends on the float mode of the caller, or of an array library's own threads."""

import contextlib
import ctypes
import pickle
import platform
from decimal import Decimal

import numpy as np
import pytest
from bindings.python.kinds import only

LIBM = ctypes.CDLL("libm.so.6")
# As bits of glibc's femode_t, which holds x87's control word and MXCSR, or AArch64's FPCR.
MODES = {
    "x86_64": {"flush": 0x8040 << 32}
    | {name: n << 45 | n << 10 for n, name in enumerate(["down", "up", "to zero"], 1)},
    "aarch64": {"flush": 1 << 24, "up": 1 << 22, "down": 2 << 22, "to zero": 3 << 22},
}[platform.machine()]

TINY = np.float32([1e-44, 2e-44, -1e-44, 0])
TINIER = np.float64([1e-310, 2e-310, -1e-310, 0])
THIRDS = np.float64([1 / 3, 2 / 3, 0.1, -0.1])


def current_mode():
    mode = ctypes.c_uint64()
    LIBM.fegetmode(ctypes.byref(mode))
    return mode.value & ~(0x3F << 32)  # less MXCSR's record of exceptions


@contextlib.contextmanager
def float_mode(name):
    usual = current_mode()
    LIBM.fesetmode(ctypes.byref(ctypes.c_uint64(usual | MODES[name])))
    try:
        yield
        assert current_mode() == usual | MODES[name]
    finally:
        LIBM.fesetmode(ctypes.byref(ctypes.c_uint64(usual)))


def assigned(satom, dtype, values):
    out = np.zeros(4, dtype)
    satom.scatter(out, range(4), values, "assign")
    return out.tobytes()


def stored(satom, dtype, values):
    table = satom.Map("int64", dtype)
    table.insert(range(4), values)
    return pickle.loads(pickle.dumps(table)).find(range(4))[0].tobytes()


def sketched(satom, *items):
    sketch = satom.HyperLogLog()
    for some in items:
        sketch.add(some)
    return sketch.to_bytes()


def zero_set(satom, dtype):
    table = satom.Set(dtype)
    table.insert([0])
    return table


def refusal(call, *arguments):
    with pytest.raises(ValueError, match="cannot all hold exactly") as error:
        call(*arguments)
    return str(error.value)


WIDE_TINY, THIRDS_LIST = TINY.astype(float), THIRDS.tolist()
CALLS = {
    "narrowed values": lambda s: (assigned(s, "f4", THIRDS), assigned(s, "f4", WIDE_TINY)),
    "widened values": lambda s: assigned(s, "f8", TINY),
    "Python's floats": lambda s: (assigned(s, "f4", THIRDS_LIST), assigned(s, "f4", 0.1)),
    "decimals": lambda s: assigned(s, "f8", [Decimal("0.1")] * 4),
    "a map's values": lambda s: [stored(s, to, THIRDS) for to in ("f2", "bfloat16", "f4")],
    "keys sought": lambda s: zero_set(s, "f4").contains(TINIER).tolist(),
    "keys refused": lambda s: refusal(zero_set(s, "i8").insert, TINIER),
    "items": lambda s: sketched(s, THIRDS, TINY),
    "a range": lambda s: s.histogram(TINY, 3, (TINY[2], TINY[1])).tolist(),
    "a column's range": lambda s: s.histogram(np.ma.array(TINIER, mask=[0, 0, 0, 1]), 3).tolist(),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_callers_mode_changes_nothing_and_is_kept(satom, call):
    expected = CALLS[call](satom)
    for mode in MODES:
        with float_mode(mode):
            found = CALLS[call](satom)
        assert found == expected, mode


@only("numpy", "torch-cpu", "jax-cpu")
def test_each_library_converts_as_numpy_does(satom, kind):
    """XLA always flushes on the CPU, and PyTorch rounds to a half by way of float32."""
    just_over_a_tie = np.full(4, 1 + 2**-11 + 2**-40)
    for dtype, values in [("f8", TINY), ("f4", WIDE_TINY), ("f2", just_over_a_tie)]:
        assert assigned(satom, dtype, kind.put(values)) == values.astype(dtype).tobytes()
    keys = kind.put([-1, 1e-310, 0, 1])
    for dtype in ("f2", "f4", "i8"):
        table = zero_set(satom, dtype)
        assert kind.get(table.contains(keys)).tolist() == [False, False, True, False]
        refusal(table.insert, keys)


@only("jax-cpu")
def test_a_result_that_is_narrowed_for_jax_is_not_flushed(satom, kind):
    table = satom.Map("int32", "float64")
    table.insert([0, 1], [WIDE_TINY[0], TINIER[0]])
    with kind.jax.enable_x64(False):
        assert kind.get(table.find(kind.put([0], "int32"))[0]).tobytes() == TINY[0].tobytes()
        with pytest.raises(ValueError, match="float64 result does not fit"):
            table.find(kind.put([1], "int32"))


@pytest.mark.frameworks
def test_pytorchs_threads_may_flush(run_python):
    program = """if True:
        import numpy as np, satom, torch
        tiny = np.full(10**6, 1e-44, "f4")
        wide, index = tiny.astype(float), np.arange(tiny.size)
        keys = np.r_[-1, 1, np.zeros(10**5), 1e-310]
        torch.set_num_threads(2)
        torch.set_flush_denormal(True)
        torch.ones(10**6).sum()  # its threads start in that mode
        for values, expected in (tiny, wide), (wide, tiny):
            out = np.zeros_like(expected)
            satom.scatter(out, index, torch.from_numpy(values), "assign")
            assert out.tobytes() == expected.tobytes()
        table = satom.Set("float32")
        table.insert([0])
        assert not table.contains(torch.from_numpy(keys))[-1]
    """
    run_python("-c", program)
