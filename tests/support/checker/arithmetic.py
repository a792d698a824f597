"""What PTX's register instructions compute.

The check only needs each branch to go the right way for a few small values, so floats ignore
rounding modes and the flushing of subnormals.
"""

import functools
import math
import operator
import re
import struct
from typing import NamedTuple


class Type(NamedTuple):
    kind: str  # b, u, s, f or bf
    bits: int  # of one component
    count: int = 1

    @property
    def is_float(self):
        return self.kind in ("f", "bf")

    def decode(self, raw):
        raw &= (1 << self.bits) - 1
        if self.kind == "bf":
            return F32.decode(raw << 16)
        if self.kind == "f":
            return struct.unpack(FORMATS[self.bits], raw.to_bytes(self.bits // 8, "little"))[0]
        return raw - (raw >> self.bits - 1 << self.bits) if self.kind == "s" else raw

    def encode(self, value):
        """A signed result stays negative, which extends it to any wider register."""
        if self.kind == "bf":
            return F32.encode(value) >> 16
        if self.kind == "f":
            return int.from_bytes(struct.pack(FORMATS[self.bits], value), "little")
        return self.decode(int(value))


FORMATS = {16: "<e", 32: "<f", 64: "<d"}
F32 = Type("f", 32)


@functools.cache
def types_in(modifiers):
    words = ("b1" if word == "pred" else word for word in modifiers)
    found = (re.fullmatch(r"(bf|[busf])(\d+)(?:x(\d))?", word) for word in words)
    return [Type(match[1], int(match[2]), int(match[3] or 1)) for match in found if match]


def split(raw, bits, count):
    return [raw >> bits * i & (1 << bits) - 1 for i in range(count)]


def join(parts, bits):
    return sum((part & (1 << bits) - 1) << bits * i for i, part in enumerate(parts))


def extreme(pick):
    def of_numbers(*values):
        return pick([value for value in values if not math.isnan(value)] or values)

    return of_numbers


ON_VALUES = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "fma": lambda a, b, c: a * b + c,
    "neg": operator.neg,
    "abs": abs,
    "min": extreme(min),
    "max": extreme(max),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "popc": int.bit_count,
    "shl": lambda a, b: a << min(b % 2**32, 128),
    "shr": lambda a, b: a >> b % 2**32,
    "bfe": lambda a, start, length: a >> start & (1 << length) - 1,
    "bfi": lambda a, b, start, length: b ^ (a << start ^ b) & (1 << length) - 1 << start,
    "exch": lambda old, new: new,
    "inc": lambda old, bound: 0 if old >= bound else old + 1,
    "dec": lambda old, bound: bound if old == 0 or old > bound else old - 1,
}
UNSIGNED_COMPARISONS = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}


def compare(test, a, b):
    if math.isnan(a) or math.isnan(b):
        return test == "nan" or test.endswith("u")
    if test in ("nan", "num"):
        return test == "num"
    return getattr(operator, UNSIGNED_COMPARISONS.get(test, test[:2]))(a, b)


def permute(low, high, selector):
    source = split(join((low, high), 32), 8, 8)
    picks = split(selector, 4, 4)
    return join([-(source[p & 7] >> 7) if p & 8 else source[p] for p in picks], 8)


def compute(name, modifiers, inputs):
    """The bits of an instruction's result, from those of its inputs."""
    result_type, *_, type = types_in(modifiers) * 2
    if name in ("mov", "cvta"):
        return inputs[0]
    if name == "selp":
        return inputs[0] if inputs[2] else inputs[1]
    if name == "prmt":
        return permute(*inputs)
    if name == "shf" and "wrap" in modifiers:
        shift = 32 - inputs[2] % 32 if "l" in modifiers else inputs[2] % 32
        return type.encode(join(inputs[:2], 32) >> shift)
    if name == "cvt":
        return result_type.encode(type.decode(inputs[0]))
    if name == "setp":
        holds = int(compare(modifiers[0], type.decode(inputs[0]), type.decode(inputs[1])))
        return ON_VALUES[modifiers[1]](holds, inputs[2]) if inputs[2:] else holds
    if name not in ON_VALUES or {"hi", "sat", "NaN"} & set(modifiers):
        raise NotImplementedError(f"teach {__file__} to run {name}.{'.'.join(modifiers)}")
    if "wide" in modifiers:
        return ON_VALUES[name](*map(type.decode, inputs[:2]), *inputs[2:])
    components = zip(*(split(raw, type.bits, type.count) for raw in inputs), strict=True)
    return join([type.encode(ON_VALUES[name](*map(type.decode, c))) for c in components], type.bits)
