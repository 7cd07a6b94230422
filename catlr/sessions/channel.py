"""The server's end of the exchange with a browser's workspace. The other is frontend/sync.js.

Each side sends the records that it changed, and chunks of the blobs that the other lacks.
docs/architecture.md has the sequence.
"""

import base64
import re
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from catlr.errors import LimitError
from catlr.io.limits import MB
from catlr.sessions.blobs import reserve_blob_memory
from catlr.sessions.caches import get_session_cache
from catlr.sessions.memory import reserve_memory
from catlr.sessions.records import list_records, set_record
from catlr.sessions.serialization import MALFORMED_DATA_ERRORS, decode_value, encode_value
from catlr.sessions.state import SessionState

MAX_REPLY_BYTES = 6 * MB  # of chunks
MAX_RECORD_BYTES = 32 * MB  # of all records; an image takes about 500 bytes
# Up to this, replies repeat the unacknowledged changes, which is cheaper than another script run.
MAX_UNACKNOWLEDGED_BYTES = 4000
BLOB_REFERENCE = re.compile(r'"\$blob":"([\w-]+)"')


@dataclass(frozen=True)
class Chunk:
    key: str
    size: int  # of the whole blob
    offset: int
    data: str  # base64


@dataclass(frozen=True)
class Message:
    """What the browser sends, and repeats until a reply acknowledges its `id`."""

    id: int
    channel: str
    saved_sequence: int = 0  # of the latest reply whose changes it has saved
    scopes: list[str] = field(default_factory=list)  # those whose records it has sent
    records: dict[str, str | None] = field(default_factory=dict)  # JSON by key; None: deleted
    chunks: list[Chunk] = field(default_factory=list)
    requests: dict[str, int] = field(default_factory=dict)  # the offset to send, by blob key
    storage_error: Literal["", "full", "refused", "newer"] = ""


class StoreChannel:
    """The state of the exchange for one session."""

    def __init__(self, session: SessionState) -> None:
        self.id = secrets.token_hex(8)  # a new id tells the browser that the server lost its state
        self.session, self._cache = session, get_session_cache(session)
        self.storage_error = ""
        self.message_id = 0  # of the latest message
        self.lock = threading.RLock()  # an interrupted script run may overlap with the next one
        self._sequence = 0  # of the latest reply
        self._records: dict[str, tuple[object, str]] = {}  # by key: (value, JSON)
        self._changes: dict[str, tuple[int, str | None]] = {}  # unacknowledged: (sequence, JSON)
        self._outgoing: dict[str, int] = {}  # the offset to send next, by blob key

    def receive_message(self, data: object) -> None:
        """Apply a message from the browser. A malformed, repeated or stale one is ignored."""
        with self.lock, suppress(*MALFORMED_DATA_ERRORS):
            message: Message = decode_value(data, Message)
            if message.channel != self.id or message.id <= self.message_id:
                return
            self.message_id, self.storage_error = message.id, message.storage_error
            self._collect_changes()
            changes = self._changes.items()
            self._changes = {key: item for key, item in changes if item[0] > message.saved_sequence}
            self._cache.unsaved_keys &= _find_references(t for _, t in self._changes.values())
            self._outgoing |= message.requests
            self._receive_records(message.records)
            self._cache.loaded_scopes.update(message.scopes)
            self._receive_chunks(message.chunks)
            self._drop_unreferenced_blobs()

    def build_reply(self) -> dict[str, Any]:
        """Return the data for the browser: its unacknowledged changes, chunks and requests."""
        with self.lock:
            self._collect_changes()
            self._sequence += 1
            cache = self._cache
            unacknowledged_bytes = sum(
                len(key) + len(t or "") for key, (_, t) in self._changes.items()
            )
            unacknowledged_bytes += sum(len(cache.blobs.get(key, "")) for key in cache.unsaved_keys)
            return {
                "channel": self.id,
                "sequence": self._sequence,
                "messageId": self.message_id,
                "storageError": self.storage_error,
                "scopes": sorted(cache.requested_scopes - cache.loaded_scopes),
                "changes": dict(self._changes),
                "newBlobs": list(cache.unsaved_keys),
                "needsAcknowledgement": unacknowledged_bytes > MAX_UNACKNOWLEDGED_BYTES,
                "chunks": self._build_chunks(),
                "requests": {key: len(data) for key, data in list(cache.incoming.items())},
            }

    def _collect_changes(self) -> None:
        """Compare the session with `_records`, and queue the differences for the next reply."""
        values, changes = dict(list_records(self.session)), dict[str, str | None]()
        new_blobs: dict[str, bytes] = {}
        for key in self._records.keys() - values.keys():
            changes[key] = None
            del self._records[key]
        for key, value in values.items():
            old_value, old_text = self._records.get(key, (None, ""))
            if value is not old_value:
                text = encode_value(value, new_blobs)
                self._records[key] = value, text
                if text != old_text:
                    changes[key] = text
        self._changes |= {key: (self._sequence + 1, text) for key, text in changes.items()}
        self._cache.blobs |= new_blobs
        self._cache.unsaved_keys |= new_blobs.keys()
        self._outgoing |= dict.fromkeys(new_blobs, 0)
        if changes:
            self._drop_unreferenced_blobs()

    def _receive_records(self, records: dict[str, str | None]) -> None:
        size = sum(len(key) + len(text) for key, (_, text) in self._records.items())
        invalid_keys = []
        for key, text in records.items():
            if key in self._changes:  # this session's change will be saved after that one
                continue
            try:
                if text and (size := size + len(key) + len(text)) > MAX_RECORD_BYTES:
                    raise ValueError(f"the records exceed {MAX_RECORD_BYTES} bytes")
                value = set_record(self.session, SessionState, key, text)
            except MALFORMED_DATA_ERRORS:
                invalid_keys += [key] if text else []
            else:
                self._records.pop(key, None)
                self._records |= {key: (value, text)} if text else {}
        if invalid_keys:
            self.session.notices.append(
                f"Saved records that are not valid: {len(invalid_keys):,}. They stay in this "
                "browser, and the rest of your work is not affected."
            )

    def _receive_chunks(self, chunks: list[Chunk]) -> None:
        cache = self._cache
        try:
            reserve_blob_memory(self.session, sum(max(0, c.size - c.offset) for c in chunks))
        except LimitError as error:
            if chunks:
                cache.limit_message, cache.incoming = str(error), {}
            return
        for chunk in chunks:
            data = cache.incoming.setdefault(chunk.key, bytearray())
            if chunk.offset == len(data):
                data += base64.b64decode(chunk.data)[: max(0, chunk.size - chunk.offset)]
            if len(data) >= chunk.size:
                cache.blobs.setdefault(chunk.key, bytes(cache.incoming.pop(chunk.key)))

    def _build_chunks(self) -> list[dict[str, Any]]:
        chunks, capacity = [], MAX_REPLY_BYTES
        for key, offset in self._outgoing.items():
            if capacity and (blob := self._cache.blobs.get(key)) is not None:
                data = blob[offset : offset + capacity]
                chunks.append(vars(Chunk(key, len(blob), offset, base64.b64encode(data).decode())))
                capacity -= len(data)
        self._outgoing = {}  # the browser requests whatever it still lacks
        return chunks

    def _drop_unreferenced_blobs(self) -> None:
        self._cache.retain_blobs(_find_references(text for _, text in self._records.values()))
        # What a session has made is kept whatever the quota, until the browser has saved it.
        reserve_memory(self.session, "blobs", self._cache.count_blob_bytes(), is_forced=True)


def _find_references(texts: Iterable[str | None]) -> set[str]:
    return set(BLOB_REFERENCE.findall("".join(filter(None, texts))))
