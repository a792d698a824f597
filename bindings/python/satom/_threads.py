"""satom.set_num_threads and satom.get_num_threads."""

from . import _native
from ._arguments import integer

_MAX_THREADS = 1024


def set_num_threads(threads: int | None) -> None:
    """Sets the most threads that one call on the CPU uses, for the whole process.

    Args:
        threads: from 1 to 1024. None restores the default, which is OMP_NUM_THREADS or the cores
            that the process may run on.
    """
    _native.set_num_threads(0 if threads is None else integer("threads", threads, 1, _MAX_THREADS))


def get_num_threads() -> int:
    """The most threads that one call on the CPU uses."""
    return _native.get_num_threads()
