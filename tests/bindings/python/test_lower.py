"""satom.lower against the command."""

import json

import pytest
from support import toolchain


@pytest.mark.parametrize(
    "arguments",
    [
        {"op": "add", "type": "f32", "arch": "sm_90"},
        {"op": "fence", "arch": 70, "order": "release", "scope": "block"},
        {"op": "cas", "type": "u8", "arch": "6.0", "order": "acq_rel", "failure": "relaxed"},
        {"op": "max", "type": "f64", "arch": 80, "order": "relaxed", "no_result": True},
        {"op": "add", "type": "u32", "arch": 90, "ptx": 8.3, "space": "shared", "emit": "json"},
        {"op": "xor", "type": "u64", "arch": 75, "emit": "llvm", "opaque_pointers": True},
        {"op": "load", "type": "i16", "arch": 75, "emit": "cuda", "name": "peek"},
        {"op": "store", "type": "f16", "arch": 75, "emit": "module"},
        {"op": "cas", "type": "u128", "arch": 90, "address": "%a", "value": ("%v0", "%v1")}
        | {"expected": ("%e0", "%e1"), "result": ("%r0", "%r1")},
    ],
    ids=lambda arguments: arguments["op"],
)
def test_the_text_is_the_commands(satom, arguments):
    words = []
    for key, value in arguments.items():
        words += [] if key in ("op", "type") else ["--" + key.replace("_", "-")]
        words += [] if value is True else [",".join(value) if type(value) is tuple else value]
    assert satom.lower(**arguments) == toolchain.run(toolchain.built("bin/satom"), "lower", *words)


def test_the_plan_comes_as_json(satom):
    plan = satom.lower("add", "f32", "sm_90", order="relaxed", emit="json")
    assert "atom.relaxed.gpu.add.f32" in json.dumps(json.loads(plan))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"op": "frob"}, ValueError, "`op`: unknown operation .* the operations are load"),
        ({"order": "consume"}, ValueError, "`order`: unknown order"),
        ({"arch": None}, TypeError, "`arch` is required"),
        ({"type": None}, TypeError, "`type` is required"),
        ({"scope": 3}, TypeError, "`scope` is of type int"),
        ({"name": "a\0b", "emit": "cuda"}, ValueError, "`name` holds a NUL"),
        ({"name": "f(){} g", "emit": "cuda"}, ValueError, "name"),
        ({"type": "u128", "arch": "sm_70"}, ValueError, "add u128 .* on sm_70"),
        ({"op": "mul", "native_only": True}, ValueError, "mul u32"),
    ],
)
def test_refusals(satom, arguments, error, message):
    with pytest.raises(error, match=message):
        satom.lower(**{"op": "add", "type": "u32", "arch": "sm_90"} | arguments)
