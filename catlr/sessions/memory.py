"""The memory quota for the images and matrices of all sessions, and each visitor's share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from weakref import WeakKeyDictionary

from catlr.errors import LimitError
from catlr.io import limits

# owner -> purpose -> bytes. An owner's reservations are released when it is garbage-collected.
_reservations: WeakKeyDictionary[object, dict[str, int]] = WeakKeyDictionary()
_eviction_callbacks: set[Callable[[], Iterator[None]]] = set()
_lock = threading.RLock()


def register_eviction_callback(callback: Callable[[], Iterator[None]]) -> None:
    """Iterate over `callback()`, each step of which frees memory, until a reservation fits."""
    _eviction_callbacks.add(callback)


def get_reserved_bytes() -> int:
    """Return the total of all owners' reservations."""
    return sum(sum(sizes.values()) for sizes in list(_reservations.values()))


def reserve_memory(owner: object, purpose: str, size: int, is_forced: bool = False) -> None:
    """Reserve `size` bytes, replacing the earlier reservation of `owner` for `purpose`.

    Raises LimitError, and keeps the earlier reservation, if the owner's share or the quota would
    be exceeded, unless `is_forced`.
    """
    with _lock:
        sizes = _reservations.setdefault(owner, {})
        increase = size - sizes.get(purpose, 0)
        if increase > 0 and not is_forced:
            limits.VISITOR_MEMORY.check(sum(sizes.values()) + increase, "Your work would take")
            _check_quota(increase)
        sizes[purpose] = size


@contextmanager
def reserve_temporarily(owner: object, purpose: str, size: int) -> Iterator[None]:
    """Reserve `size` bytes for the duration of the block. Raises LimitError like reserve_memory."""
    reserve_memory(owner, purpose, size)
    try:
        yield
    finally:
        reserve_memory(owner, purpose, 0)


def _check_quota(increase: int) -> None:
    steps = chain.from_iterable(callback() for callback in _eviction_callbacks)
    for _ in chain([None], steps):
        if get_reserved_bytes() + increase <= limits.TOTAL_MEMORY.value * limits.MB:
            return
    try:
        total = get_reserved_bytes() + increase
        limits.TOTAL_MEMORY.check(total, "All visitors' images would then take")
    except LimitError as error:
        raise LimitError(f"{error} Use fewer images, or try again later.") from None
