"""Tells which library an array belongs to."""

import sys
from importlib import import_module

import numpy as np

from .library import Library
from .numpy_arrays import NUMPY

# A library's module, its array class, and our module for it. None is imported unless it is in use.
_OPTIONAL_LIBRARIES = [
    ("torch", "Tensor", "torch_tensors"),
    ("cupy", "ndarray", "cupy_arrays"),
    ("jax", "Array", "jax_arrays"),
]


def array_library_of(given: object) -> Library | None:
    if isinstance(given, getattr(sys.modules.get("torch.fx"), "Proxy", ())):
        raise TypeError("torch.fx.symbolic_trace cannot see into satom: use torch.fx.wrap")
    for module, array_class, ours in _OPTIONAL_LIBRARIES:
        if isinstance(given, getattr(sys.modules.get(module), array_class, ())):
            library: Library = import_module(f".{ours}", __package__).LIBRARY
            return library
    # That is read as a column, whether or not any value is masked.
    is_masked = isinstance(given, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ()))
    return NUMPY if isinstance(given, np.ndarray) and not is_masked else None
