"""JAX. It has no current stream, so a call waits for its arrays first and for its own work last."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp

from .._dtypes import DType
from .._native import CPU, Operand, describe
from .library import Array, Library, Shape

# Many times faster than jnp.zeros itself.
_zeros = jax.jit(jnp.zeros, static_argnums=(0, 1))


@functools.cache
def _device(device: int) -> Any:
    devices = jax.local_devices(backend="cpu" if device == CPU else "cuda")
    return next(found for found in devices if device in (CPU, found.local_hardware_id))


class Jax(Library):
    shares_stream = False

    def operand(self, name: str, given: Any, wanted: DType | None = None) -> Operand | None:
        if isinstance(given, jax.core.Tracer):
            raise TypeError(f"`{name}` is being traced: call satom outside jit, vmap and grad")
        return describe(name, self, given, given.block_until_ready().__dlpack__(), 0)

    @contextmanager
    def on(self, device: int) -> Iterator[None]:
        with jax.default_device(_device(device)), jax.enable_x64(True):
            yield

    def cast(self, array: Array, dtype: DType) -> Array:
        return jnp.array(array, dtype.name, copy=True)

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        # Nobody has seen this array, so it may be written. A 0-d one might be a shared constant.
        with self.on(device):
            flat = _zeros(math.prod(shape), dtype.name).block_until_ready()
        return (flat, shape, device), flat.unsafe_buffer_pointer()

    def result(self, memory: Any) -> Array:
        flat, shape, device = memory
        allowed = jax.dtypes.canonicalize_dtype(flat.dtype)
        if allowed == flat.dtype and len(shape) == 1:
            return flat
        with self.on(device):
            narrow = flat.astype(allowed)
            if allowed != flat.dtype and not jnp.array_equal(narrow, flat, equal_nan=True):
                raise ValueError(
                    f"the {flat.dtype} result does not fit JAX's {allowed}: set jax_enable_x64"
                )
            return narrow.reshape(shape)

    def check_target(self, name: str, array: Array) -> None:
        raise TypeError(
            f"`{name}` is a JAX array, which cannot be changed in place: "
            "pass a NumPy, PyTorch or CuPy array"
        )


LIBRARY = Jax()
