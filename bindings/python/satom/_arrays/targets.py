"""The arrays that a call writes.

A call works on a dense copy of any other target, and copies all of it back. That would undo what
another thread had written meanwhile, so such a call takes turns with those that overlap it. So do
calls on two mappings of one file, whose addresses do not tell libsatom that they overlap.
"""

import os
import threading
from _thread import LockType
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from .._native import CPU, Operand
from .capture import refuse_capture
from .foreign import FOREIGN
from .library import Array, refuse
from .mappings import map_one_file
from .numpy_arrays import NUMPY
from .operands import array_operand, converted, library_of

# What the caller gave, and what read_target made of it.
Target: TypeAlias = tuple[Array, Operand]

_Result = TypeVar("_Result")

# The calls that are writing or waiting to, oldest first, by the lock that each holds to its end.
# Each has its thread and its targets.
_calls: dict[LockType, tuple[int, Sequence[Target]]] = {}


def _end_other_threads_calls() -> None:
    for lock, (thread, _) in _calls.copy().items():
        if thread != threading.get_ident():
            del _calls[lock]
            # A signal handler may have forked while this thread was waiting for it.
            lock.release()


os.register_at_fork(after_in_child=_end_other_threads_calls)


def _overlaps_itself(cells: Array) -> bool:
    axes = sorted((abs(step), n) for step, n in zip(cells.strides, cells.shape, strict=True))
    reach = cells.itemsize
    for step, length in axes:
        if length > 1 and step < reach:
            if step < cells.itemsize:
                return True
            # The axes interleave. Two cells that share memory differ first along one of them.
            return any(
                np.shares_memory(cells[(*first, slice(1))], cells[(*first, slice(1, None))])
                for first in ((0,) * before for before in range(cells.ndim))
            )
        reach += step * (length - 1)
    return False


def _operand(name: str, given: Array) -> Operand:
    if isinstance(given, np.ndarray):  # also a masked one, which no library claims
        NUMPY.check_target(name, given)
        return NUMPY.operand(name, given) or refuse(name, given)
    if library := library_of(given):
        library.check_target(name, given)
        return array_operand(name, given) or refuse(name, given)
    if hasattr(given, "__cuda_array_interface__"):
        FOREIGN.check_target(name, given)
        return FOREIGN.operand(name, given)
    raise TypeError(
        f"`{name}` is of type {type(given).__name__}, and must be a NumPy, PyTorch, CuPy or Numba "
        "array, as the call writes to it"
    )


def read_target(name: str, given: Array) -> Operand:
    """An operand with the target's type and shape, which only `write` may give to a call."""
    operand = _operand(name, given)
    if _is_copied((given, operand)):
        if operand.size and _overlaps_itself(_footprint((given, operand))):
            raise ValueError(
                f"`{name}` is broadcast or overlaps itself, so its elements share memory: "
                "pass a copy"
            )
        refuse_capture(f"the copy that `{name}` needs", operand.device)
    return operand


def _is_copied(target: Target) -> bool:
    given, operand = target
    return not operand.is_dense or operand.array is not given


def _footprint(target: Target) -> Array:
    given, operand = target
    return operand.library.footprint(given)


def _conflict(a: Target, b: Target, overlap: Callable[[Array, Array], bool]) -> bool:
    return (_is_copied(a) or _is_copied(b)) and overlap(_footprint(a), _footprint(b))


def _wait_for_earlier_calls(own: LockType) -> None:
    calls = _calls.copy()
    own_thread, own_targets = calls[own]
    awaited, is_nested = [], False
    for lock, (thread, targets) in calls.items():
        if lock is own:
            break
        is_nested |= thread == own_thread and lock.locked()
        if any(
            _conflict(a, b, np.may_share_memory) or map_one_file(a[0], b[0])
            for a in own_targets
            for b in targets
        ):
            awaited.append(lock)
    # Those calls may be waiting for the one that this thread has yet to finish.
    if awaited and is_nested:
        raise RuntimeError("a signal handler cannot write to a target that another call is writing")
    for lock in awaited:
        with lock:
            pass


def _write_copies(targets: Sequence[Target], work: Callable[..., _Result]) -> _Result:
    views: dict[object, Target] = {}
    keys = []
    for target in targets:
        # A view that is given twice gets one copy, or one write-back would undo the other.
        cells = _footprint(target)
        keys.append((cells.ctypes.data, cells.shape, cells.strides, target[1].dtype))
        if keys[-1] in views:
            continue
        for other in views.values():
            if _conflict(target, other, np.shares_memory):
                raise ValueError(
                    f"`{other[1].name}` and `{target[1].name}` overlap, and the call writes to a "
                    "copy of one: pass contiguous arrays, or the same view twice"
                )
        views[keys[-1]] = target
    # An operand that is a copy already was made before this call's turn.
    dense = {key: converted(_operand(old.name, given)) for key, (given, old) in views.items()}

    def write_back() -> None:
        for key, (given, operand) in views.items():
            operand.library.write_back(given, dense[key].array)
            if operand.device != CPU:
                # The next call may be on another stream.
                operand.library.wait(operand.device)

    try:
        result = work(*[dense[key] for key in keys])
    except IndexError:
        # The other values were applied. Any other failure drops the copies, so Ctrl-C is prompt.
        write_back()
        raise
    write_back()
    return result


def write(targets: Sequence[Target], work: Callable[..., _Result]) -> _Result:
    """Calls `work` with a dense operand for each target, and leaves its writes in the targets."""
    lock = threading.Lock()
    with lock:
        try:
            _calls[lock] = threading.get_ident(), targets
            if len(_calls) > 1:
                _wait_for_earlier_calls(lock)
            if any(map(_is_copied, targets)):
                return _write_copies(targets, work)
            for given, operand in targets:
                operand.library.write_back(given, given)
            return work(*[operand for _, operand in targets])
        finally:
            _calls.pop(lock, None)
