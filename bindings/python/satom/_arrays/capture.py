"""Refuses what a CUDA graph could not replay."""

import sys

from .._native import CPU


def _is_capturing() -> bool:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    # Asking must not start CUDA in a library that has not used it.
    if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return True
    stream = cupy.cuda.get_current_stream() if cupy else None
    # The default stream cannot be captured.
    return bool(stream and stream.ptr and stream.is_capturing())


def refuse_capture(what: str, device: int) -> None:
    """Raises while any library's current stream is being captured, and leaves that capture valid.

    The call's own stream may be another, and its work would then be missing from the graph.
    """
    if device != CPU and _is_capturing():
        raise RuntimeError(
            f"{what} cannot be captured in a CUDA graph: make the call outside the stream's capture"
        )
