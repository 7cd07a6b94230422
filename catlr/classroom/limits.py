"""Limits on rooms, participants and request rates."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from ipaddress import ip_address

from cachetools import TTLCache

from catlr.errors import LimitError
from catlr.io.limits import Limit

ROOM_LIFETIME = Limit("CATLR_ROOM_HOURS", 7 * 24, "hours", scale=1)
ROOM_COUNT = Limit("CATLR_MAX_ROOMS", 500, "rooms", scale=1)
PARTICIPANT_COUNT = Limit("CATLR_MAX_PARTICIPANTS", 300, "students", scale=1)
MAX_RESPONSE_COUNT = 500  # per participant

MAX_CLIENT_COUNT = 10_000  # per rate limit, which bounds its memory


class RateLimit:
    """At most `max_count` distinct events per client, in `window` seconds from the first.

    The client None is unknown, and has no limit: all visitors would share it.
    """

    def __init__(
        self,
        max_count: int,
        window: float,
        message: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.max_count, self.message = max_count, message
        self._events = TTLCache[Hashable, set[Hashable]](MAX_CLIENT_COUNT, window, clock)
        self._lock = threading.Lock()

    def check(self, client: Hashable) -> None:
        """Raise LimitError if `client` has reached the limit."""
        with self._lock:
            if client is not None and len(self._events.get(client, ())) >= self.max_count:
                raise LimitError(self.message)

    def record(self, client: Hashable, event: Hashable = None) -> None:
        """Count an event of `client`. Equal values of `event` count once; None always counts."""
        with self._lock:
            self._events.setdefault(client, set()).add(object() if event is None else event)


def find_client_address(peer: str | None, forwarded_headers: Iterable[str]) -> str | None:
    """Return a visitor's IP address, given the connection's `peer` and its X-Forwarded-For headers.

    Each proxy appends its own peer, and proxies have private addresses. So the last public address
    is the visitor's, and any before it are their own claim. With none, it is the last one appended.
    """
    forwarded = []
    for entry in ",".join(forwarded_headers).split(","):
        with suppress(ValueError):
            forwarded.append(ip_address(entry.strip()))
    if not forwarded or (peer and ip_address(peer).is_global):
        return peer
    return str(next((address for address in forwarded[::-1] if address.is_global), forwarded[-1]))


# A class shares one IP address, so the strict limit is per session, and the one per address counts
# only distinct wrong codes: a search for rooms reaches it, but a class that mistypes does not.
SESSION_JOINS = RateLimit(10, 60, "Too many attempts to join. Wait a minute, then try again.")
ADDRESS_WRONG_CODES = RateLimit(
    300, 60, "Too many wrong codes came from this network. Wait a minute, then try again."
)
ADDRESS_ROOMS = RateLimit(
    50, 24 * 3600, "Too many rooms were opened from this network today. Try again tomorrow."
)
