"""satom.lower."""

from typing import Literal, TypeAlias

from . import _native
from ._arguments import text

Registers: TypeAlias = str | tuple[str, str] | None


def lower(
    op: str,
    type: str | None = None,
    arch: str | int | None = None,
    *,
    ptx: str | float | None = None,
    order: str = "seq_cst",
    failure: str | None = None,
    scope: str = "device",
    space: str = "generic",
    no_result: bool = False,
    native_only: bool = False,
    emit: Literal["ptx", "module", "cuda", "llvm", "json"] = "ptx",
    name: str | None = None,
    opaque_pointers: bool = False,
    address: str | None = None,
    value: Registers = None,
    expected: Registers = None,
    result: Registers = None,
) -> str:
    """The code for one atomic operation, exactly as the command `satom lower` prints it.

    Args:
        op: "load", "store", "exchange", "cas", "fence", "add", "max" and so on.
        type: "i8" to "u128", "f16", "bf16", "f32", "f64", or a vector such as "f16x2". A fence has
            none.
        arch: the target, such as "sm_90" or 90. It is required.
        ptx: the PTX ISA version to keep to, such as "8.3".
        order: "relaxed", "acquire", "release", "acq_rel" or "seq_cst".
        failure: the order of a failed cas. By default it is `order`, less its release.
        scope: "thread", "block", "cluster", "device" or "system".
        space: "generic", "global" or "shared".
        no_result: asks for the arithmetic that gives no old value, and never acquires.
        native_only: refuses rather than emulates.
        emit: PTX statements, a PTX file, a CUDA function, an LLVM IR function, or the plan as JSON.
        name: of the kernel or function.
        opaque_pointers: writes `ptr` in LLVM IR, and not `i8*`.
        address, value, expected, result: the registers of the PTX statements. A 16-byte cell takes
            a pair, with the low half first.

    Raises:
        ValueError: the request makes no sense, or the target cannot serve it. The message says why.
    """
    if arch is None:
        raise TypeError('`arch` is required, as in arch="sm_90"')
    if (type is None) != (text("op", op).lower() == "fence"):
        raise TypeError("`type` is required for every operation but a fence, which has none")
    given: dict[str, object] = {
        "op": op,
        "type": type,
        "arch": str(arch),
        "ptx": None if ptx is None else str(ptx),
        "order": order,
        "failure": failure,
        "scope": scope,
        "space": space,
        "emit": emit,
        "name": name,
        "address": address,
    }
    for key, registers in {"value": value, "expected": expected, "result": result}.items():
        if isinstance(registers, tuple | list) and len(registers) == 2:
            given[key], given[f"{key}_high"] = registers
        else:
            given[key] = registers
    words = {key: text(key, word) for key, word in given.items() if word is not None}
    return _native.lower(words, bool(no_result), bool(native_only), bool(opaque_pointers))
