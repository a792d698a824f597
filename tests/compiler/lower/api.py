"""<satom/lower.h> through ctypes, in the words of support/matrix.py."""

import ctypes
import functools
import json
from ctypes import c_char, c_char_p, c_int, c_size_t

from support import matrix, toolchain

OPS, TYPES, ORDERS, SCOPES, SPACES, FORMATS = range(6)
OK, REFUSED = 0, 1
MAX_TEXT = 16384

NAMED_SPACES = ["global", "shared", "generic"]
REQUEST_INTS = "sm ptx op type order failure_order scope space no_result native_only"


class Request(ctypes.Structure):
    _fields_ = [("size", c_size_t), *((name, c_int) for name in REQUEST_INTS.split())]


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        *((name, c_int) for name in ("format", "explain", "opaque_pointers")),
        *((name, c_char_p) for name in ("name", "address")),
        *((name, c_char_p * 2) for name in ("value", "expected", "result")),
    ]


class Refused(Exception):
    """The request is sound, but the target cannot serve it."""


@functools.cache
def library():
    return ctypes.CDLL(str(toolchain.built("lib/libsatom-lower.so")))


@functools.cache
def constant(vocabulary, word):
    value = c_int()
    assert library().satom_lower_parse(vocabulary, word.encode(), ctypes.byref(value), None) == OK
    return value.value


def registers(case, low, high):
    """Those of the two that a value of the case's type takes."""
    return (low, high) if case.type and matrix.size_of(case.type) == 16 else (low,)


def render(case, sm, emit="ptx", ptx=0, native_only=False, **options):
    """`options` are members of satom_lower_options; registers come as tuples."""
    request = Request(
        size=ctypes.sizeof(Request),
        sm=sm,
        ptx=ptx,
        op=constant(OPS, case.op),
        type=constant(TYPES, case.type) if case.type else 0,
        order=constant(ORDERS, case.order),
        failure_order=constant(ORDERS, case.failure) if case.op == "cas" else 0,
        scope=constant(SCOPES, case.scope),
        space=constant(SPACES, case.space),
        no_result=case.form == "store",
        native_only=native_only,
    )
    chosen = Options(size=ctypes.sizeof(Options), format=constant(FORMATS, emit))
    for key, value in options.items():
        if isinstance(value, tuple):
            value = (c_char_p * 2)(*(name.encode() for name in value))
        setattr(chosen, key, value.encode() if isinstance(value, str) else value)
    text, error = (c_char * MAX_TEXT)(), (c_char * 512)()
    status = library().satom_lower_render(
        ctypes.byref(request), ctypes.byref(chosen), text, c_size_t(MAX_TEXT), None, error
    )
    if status == REFUSED:
        raise Refused(error.value.decode())
    assert status == OK, error.value.decode()
    return text.value.decode()


def plan(case, sm, **options):
    return json.loads(render(case, sm, "json", **options))
