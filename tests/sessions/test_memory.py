import gc

import pytest

from catlr.errors import LimitError
from catlr.io.limits import MB
from catlr.sessions import memory
from catlr.sessions.state import SessionState


@pytest.fixture(autouse=True)
def set_quota_of_100_mb(monkeypatch):
    monkeypatch.setattr(memory, "_reservations", type(memory._reservations)())
    monkeypatch.setattr(memory, "_eviction_callbacks", set())
    monkeypatch.setenv("CATLR_MEMORY_MB", "100")
    monkeypatch.setenv("CATLR_VISITOR_MB", "80")


def test_quota_is_shared_and_released_with_its_owner():
    first, second = SessionState(), SessionState()
    memory.reserve_memory(first, "images", 60 * MB)
    with pytest.raises(LimitError, match="120 MB"):
        memory.reserve_memory(second, "images", 60 * MB)
    del first
    gc.collect()
    memory.reserve_memory(second, "images", 60 * MB)
    memory.reserve_memory(second, "images", 70 * MB)
    assert memory.get_reserved_bytes() == 70 * MB


def test_eviction_stops_as_soon_as_the_reservation_fits():
    idle, active = [SessionState() for _ in range(3)], SessionState()
    for session in idle:
        memory.reserve_memory(session, "images", 30 * MB)
    memory.register_eviction_callback(
        lambda: (memory.reserve_memory(each, "images", 0) for each in idle)
    )
    memory.reserve_memory(active, "images", 60 * MB)
    assert memory.get_reserved_bytes() == 90 * MB


def test_one_visitor_cannot_take_the_whole_quota():
    session = SessionState()
    memory.reserve_memory(session, "images", 60 * MB)
    with pytest.raises(LimitError, match=r"90 MB.*CATLR_VISITOR_MB"):
        memory.reserve_memory(session, "upload", 30 * MB)
    assert memory.get_reserved_bytes() == 60 * MB


def test_temporary_memory_is_released_after_an_error():
    owner = SessionState()
    with pytest.raises(KeyError), memory.reserve_temporarily(owner, "solve", MB):
        assert memory.get_reserved_bytes() == MB
        raise KeyError
    assert memory.get_reserved_bytes() == 0
