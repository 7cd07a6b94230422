"""Pushes a room's changes to this process's students, so that none of them has to poll.

One thread compares each student's page with the room, and runs the fragment of those that differ.
It runs a few at a time, questions before figures, so that a vote never queues behind a whole class.
"""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NoReturn
from weakref import WeakSet

from catlr import CatlrError, classroom
from catlr.classroom.errors import AccessError
from catlr.classroom.identifiers import hash_token
from catlr.classroom.records import PRESENCE_TIMEOUT, RoomSnapshot
from catlr.ui.session import get_cache, get_session
from catlr.ui.streamlit_compat import FragmentHandle, has_server, is_connected

IDLE_INTERVAL = 0.1  # seconds between comparisons while every page is current
RETRY_INTERVAL = 2  # seconds until a page that stayed out of date runs again
RUN_TIMEOUT = 0.25  # seconds of waiting for one batch
HEARTBEAT_INTERVAL = PRESENCE_TIMEOUT / 3
QUESTION_BATCH_SIZE, FIGURE_BATCH_SIZE = 8, 2
NOT_A_MEMBER = "not a member"  # the version for a student who was removed, or whose room closed


@dataclass(eq=False)
class Subscription:
    """One student's page. Its session holds the only strong reference."""

    code: str
    token_hash: str
    fragment: FragmentHandle
    version: object = None  # of the room, as the page shows it
    has_pending_figure: bool = False
    is_drawing_figure: bool = False  # a pending one, which may take long and may be interrupted
    requested_version: object = None
    request_time: float = 0
    run_finished: threading.Event = field(default_factory=threading.Event)

    def can_run(self) -> bool:
        return self.fragment.find_session(interrupts=self.is_drawing_figure) is not None

    def request_run(self, version: object) -> None:
        self.requested_version, self.request_time = version, time.monotonic()
        self.run_finished.clear()
        self.fragment.request_run(interrupts=self.is_drawing_figure)


_subscriptions: WeakSet[Subscription] = WeakSet()
_lock = threading.Lock()
_writing_threads: set[int] = set()
_write_finished = threading.Condition()


def get_version(room: RoomSnapshot | None, error: str) -> object:
    """Return a value that changes when a student's page must change."""
    return error, room and (room.position, room.revealed, room.challenge)


@contextmanager
def subscribe_fragment() -> Iterator[Subscription]:
    """Run the current fragment again whenever the yielded `version` is not the room's."""
    state, objects = get_session().classroom, get_cache().objects
    subscription: Subscription | None = objects.get("subscription")
    token_hash, fragment = hash_token(state.token), FragmentHandle()
    if not subscription or subscription.token_hash != token_hash:
        subscription = objects["subscription"] = Subscription(state.code, token_hash, fragment)
    subscription.fragment = fragment
    if has_server():
        with _lock:
            _subscriptions.add(subscription)
            _start_thread()
    try:
        yield subscription
    finally:
        subscription.run_finished.set()


def unsubscribe() -> None:
    """Stop the current session's pushes and heartbeats."""
    if subscription := get_cache().objects.pop("subscription", None):
        with _lock:
            _subscriptions.discard(subscription)


@contextmanager
def pause_broadcast() -> Iterator[None]:
    """Delay the next batch until the block has ended, by at most RUN_TIMEOUT.

    A transaction releases the GIL at each statement. Among running pages it would wait for the GIL
    each time, while holding the connection that every other vote needs.
    """
    _writing_threads.add(threading.get_ident())
    try:
        yield
    finally:
        with _write_finished:
            _writing_threads.discard(threading.get_ident())
            _write_finished.notify()


@cache
def _start_thread() -> None:
    threading.Thread(target=_broadcast_forever, name="catlr-broadcast", daemon=True).start()


def _broadcast_forever() -> NoReturn:
    heartbeat_time = time.monotonic()
    while True:
        try:
            if time.monotonic() - heartbeat_time > HEARTBEAT_INTERVAL:
                heartbeat_time = time.monotonic()
                _send_heartbeats()
            with _write_finished:
                _write_finished.wait_for(lambda: not _writing_threads, RUN_TIMEOUT)
            if batch := _select_batch():
                _run_batch(batch)
                continue
        except Exception:  # every room in the process depends on this thread
            logging.getLogger(__name__).exception("The classroom broadcast failed.")
        time.sleep(IDLE_INTERVAL)


def _list_connected() -> list[Subscription]:
    with _lock:
        subscriptions = list(_subscriptions)
    return [each for each in subscriptions if is_connected(each.fragment.session_id)]


def _send_heartbeats() -> None:
    if token_hashes := {subscription.token_hash for subscription in _list_connected()}:
        with suppress(CatlrError):
            classroom.record_heartbeats(token_hashes)


def _select_batch() -> list[tuple[Subscription, object]]:
    """Return the next pages to run, each with the room's version: the outdated, or else figures."""
    rooms: dict[str, list[Subscription]] = defaultdict(list)
    for subscription in _list_connected():
        rooms[subscription.code].append(subscription)
    outdated, incomplete = [], []
    for code, subscriptions in rooms.items():
        if not any(subscription.can_run() for subscription in subscriptions):
            continue  # such as when all are on other pages
        try:
            room, error = classroom.poll_snapshot(code)
        except AccessError:
            room, error = None, ""
        room_version = get_version(room, error)
        # One page computes a slow figure for the room, while the others stay responsive.
        is_computing = any(subscription.is_drawing_figure for subscription in subscriptions)
        for subscription in subscriptions:
            is_member = error or (room and subscription.token_hash in room.token_hashes)
            version = room_version if is_member else NOT_A_MEMBER
            if version != subscription.version:
                outdated.append((subscription, version))
            elif subscription.has_pending_figure and not is_computing:
                incomplete.append((subscription, ("figure", version)))
    return _select_runnable(outdated, QUESTION_BATCH_SIZE) or _select_runnable(
        incomplete, FIGURE_BATCH_SIZE
    )


def _select_runnable(
    requests: Iterable[tuple[Subscription, object]], count: int
) -> list[tuple[Subscription, object]]:
    retry_time = time.monotonic() - RETRY_INTERVAL
    runnable = (
        (each, version)
        for each, version in requests
        if (version != each.requested_version or each.request_time < retry_time) and each.can_run()
    )
    return list(islice(runnable, count))


def _run_batch(batch: list[tuple[Subscription, object]]) -> None:
    """Start each page's fragment, and wait until they have finished, or for RUN_TIMEOUT."""
    start_time = time.monotonic()
    for each, version in batch:
        each.request_run(version)
    for each, _ in batch:
        each.run_finished.wait(max(0, start_time + RUN_TIMEOUT - time.monotonic()))
