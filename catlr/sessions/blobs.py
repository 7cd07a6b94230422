"""A page's access to the saved work that only the browser holds: it asks, and runs again."""

from collections.abc import Iterable

from catlr.errors import LimitError
from catlr.sessions.caches import get_session_cache
from catlr.sessions.memory import reserve_memory
from catlr.sessions.serialization import Blob
from catlr.sessions.state import SessionState


class NotLoadedError(Exception):
    """The browser has been asked for something. Its answer starts another script run."""


def require_records(session: SessionState, project_id: str = "") -> None:
    """Raise NotLoadedError until the records have arrived, with the images of `project_id`."""
    cache = get_session_cache(session)
    cache.requested_scopes.add(project_id)
    if project_id not in cache.loaded_scopes:
        raise NotLoadedError


def read_blobs(session: SessionState, blobs: Iterable[Blob | None]) -> dict[Blob, bytes]:
    """Return the contents of `blobs`, ignoring None. One that the browser has lost is empty.

    Raises:
        NotLoadedError: Some have not arrived yet.
        LimitError: There was no memory for them. The next call asks for them again.
    """
    cache = get_session_cache(session)
    found = {
        blob: next(iter(blob.new_contents), cache.blobs.get(blob.key)) for blob in blobs if blob
    }
    cache.used_keys.update(blob.key for blob in found)
    contents = {blob: data for blob, data in found.items() if data is not None}
    if len(contents) == len(found):
        return contents
    if message := cache.limit_message:
        cache.limit_message = ""
        raise LimitError(message)
    for blob in found.keys() - contents.keys():
        cache.incoming.setdefault(blob.key, bytearray())
    raise NotLoadedError


def read_blob(session: SessionState, blob: Blob) -> bytes:
    """Like `read_blobs`, for one."""
    return read_blobs(session, [blob])[blob]


def reserve_blob_memory(session: SessionState, extra_bytes: int = 0) -> None:
    """Reserve the session's blobs and `extra_bytes`, if need be by dropping other pages' blobs.

    Raises LimitError.
    """
    cache = get_session_cache(session)
    try:
        reserve_memory(session, "blobs", cache.count_blob_bytes() + extra_bytes)
    except LimitError:
        drop_blobs(session, cache.used_keys)
        reserve_memory(session, "blobs", cache.count_blob_bytes() + extra_bytes)


def drop_blobs(session: SessionState, kept_keys: Iterable[str] = ()) -> None:
    """Free the blobs that the browser has saved, except `kept_keys`, and all derived data."""
    cache = get_session_cache(session)
    cache.retain_blobs(cache.unsaved_keys.union(kept_keys))
    cache.project_data = cache.job = cache.stopped_run = None
    cache.examples, cache.uploaded_images, cache.ambiguities = {}, {}, {}
    reserve_memory(session, "matrices", 0)
    reserve_memory(session, "blobs", cache.count_blob_bytes(), is_forced=True)
