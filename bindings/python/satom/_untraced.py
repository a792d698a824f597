"""Keeps PyTorch's compiler out of satom's own Python."""

import functools
import sys
from collections.abc import Callable
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def untraced(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """torch.compile ends its graph at the call, and runs it as it stands.

    It would otherwise replace our NumPy with PyTorch, whose types and arithmetic differ.
    """
    disabled: Callable[_Arguments, _Result] | None = None

    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        nonlocal disabled
        if disabled is None:
            # The compiler takes seconds to import, so that is left to whoever uses it.
            if "torch._dynamo" not in sys.modules:
                return function(*args, **kwargs)
            disabled = sys.modules["torch"].compiler.disable(function)
        return disabled(*args, **kwargs)

    # The compiler counts its recompilations, and names its graph breaks, by code object.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    return functools.wraps(function)(call)
