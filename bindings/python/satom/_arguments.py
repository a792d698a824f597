"""Checks of the arguments that are not arrays."""

import operator
import re
from collections.abc import Mapping
from typing import Any

from . import _native


def integer(name: str, given: Any, least: int, greatest: int) -> int:
    try:
        value = operator.index(given)
    except TypeError:
        raise TypeError(f"`{name}` is {given!r}, and must be an integer") from None
    if not least <= value <= greatest:
        raise ValueError(f"`{name}` is {value}, and must be from {least} to {greatest}")
    return value


def choice(name: str, given: object, choices: Mapping[str, int]) -> int:
    if isinstance(given, str) and given in choices:
        return choices[given]
    raise ValueError(f"`{name}` is {given!r}, and must be one of {', '.join(map(repr, choices))}")


def text(name: str, given: object) -> str:
    """A string for C, which would stop reading at a NUL."""
    if not isinstance(given, str):
        raise TypeError(f"`{name}` is of type {type(given).__name__}, and must be a str")
    if "\0" in given:
        raise ValueError(f"`{name}` holds a NUL character")
    return given


def as_bytes(name: str, given: Any) -> bytes:
    try:
        return given if type(given) is bytes else bytes(memoryview(given))
    except TypeError:
        raise TypeError(f"`{name}` is of type {type(given).__name__}, and must be bytes") from None


def device_named(given: object) -> int:
    """The CUDA ordinal, or CPU, for a name or for the `device` of any library's array."""
    name = re.sub(r"^<CUDA Device (\d+)>$", r"cuda:\1", text("device", str(given)))
    try:
        return _native.device_named("cpu" if name == "cpu:0" else name)
    except ValueError as error:
        raise ValueError(f"`device`: {error}") from None


def device_name(device: int) -> str:
    return "cpu" if device == _native.CPU else f"cuda:{device}"


def check_device(name: str, device: int, home: str, of_home: int, remedy: str = "") -> None:
    if device != of_home:
        raise ValueError(
            f"`{name}` is on {device_name(device)}, but {home} is on {device_name(of_home)}{remedy}"
        )
