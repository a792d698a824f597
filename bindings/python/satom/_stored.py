"""What the pickles of sketches and maps share.

A pickle's state is a dict of Python's own types, with the version of its format under "format".
"""

from typing import Any

from ._arguments import device_named


def check_format(state: dict[str, Any], kind: str, newest: int) -> None:
    if state["format"] > newest:
        raise ValueError(
            f"this {kind} was pickled in format {state['format']}, and this version of satom reads "
            f"formats up to {newest}: upgrade satom"
        )


def device_or_cpu(name: str) -> str:
    """A result may well be sent to a process that lacks the GPU on which it was made."""
    try:
        device_named(name)
    except RuntimeError:
        return "cpu"
    return name
