"""PyTorch."""

import functools
from typing import Any

import torch
from torch.autograd.graph import increment_version
from torch.utils.dlpack import to_dlpack

from .._dtypes import BY_NAME, DType
from .._native import CPU, Operand, describe
from .library import Array, Library, Shape

_DTYPES = {dtype: getattr(torch, name) for name, dtype in BY_NAME.items()}

# Private, but the code that PyTorch's compiler generates uses it: torch.empty takes microseconds.
_empty_strided_cuda = getattr(torch._C._dynamo.guards, "_empty_strided_cuda", None)


@functools.cache
def _device(device: int) -> Any:
    return torch.device("cpu") if device == CPU else torch.device("cuda", device)


class PyTorch(Library):
    empty_is_result = True

    def operand(self, name: str, given: Any, wanted: DType | None = None) -> Operand | None:
        tensor = given.resolve_neg() if given.is_neg() else given
        # Tensor.__dlpack__ is several times slower, and refuses any GPU but the current one.
        return describe(name, self, tensor, to_dlpack(tensor), 0)

    def stream(self, device: int) -> tuple[int, object]:
        # That code uses this too, in place of current_stream().
        return torch._C._cuda_getCurrentRawStream(device), None

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.detach().to(_DTYPES[dtype], copy=True, memory_format=torch.contiguous_format)

    def empty(self, shape: Shape, dtype: DType, device: int) -> tuple[Any, int]:
        on_current_gpu = device != CPU and device == torch._C._cuda_getDevice()
        if on_current_gpu and len(shape) == 1 and _empty_strided_cuda:
            tensor = _empty_strided_cuda(shape, (1,), _DTYPES[dtype])
        else:
            tensor = torch.empty(size=shape, dtype=_DTYPES[dtype], device=_device(device))
        return tensor, tensor.data_ptr()

    def check_target(self, name: str, array: Array) -> None:
        self.check_no_gradient(name, array)

    def check_no_gradient(self, name: str, array: Array) -> None:
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"`{name}` requires a gradient, which satom does not compute: "
                "use detach() or torch.no_grad()"
            )

    def write_back(self, target: Array, written: Array) -> None:
        if written is not target:
            target.copy_(written)
        # Autograd can then refuse a backward pass that needs the old values.
        increment_version(target)


LIBRARY = PyTorch()
