"""The browser's end of the workspace exchange, for clients that are not a browser."""

import base64
import itertools
import json
import re
import time

CHUNK_BYTES = 4_000_000
SCOPED_KEY = re.compile(r"projects/([^/]+)/(?:images|features)/")

_upload_numbers = itertools.count()


class BrowserStore:
    """A profile's records and blobs, which any number of tabs may share."""

    def __init__(self):
        self.records, self.blobs = {}, {}

    def add_upload(self, target, files, project_id="", class_id=0):
        """Queue `files`, a dict of name to bytes, as the file intake for `target` does."""
        upload_id = f"{time.time_ns() // 1_000_000}-{next(_upload_numbers):06}"
        self.blobs[upload_id] = b"".join(files.values())
        upload = {
            "target": target,
            "project_id": project_id,
            "class_id": class_id,
            "selection": upload_id,
            "time": time.time(),
            "files": [{"name": n, "size": len(d), "length": len(d)} for n, d in files.items()],
            "contents": {"$blob": upload_id},
        }
        self.records[f"uploads/{upload_id}"] = json.dumps(upload, separators=(",", ":"))


class StoreClient:
    """One tab's exchange with its session, as in frontend/sync.js."""

    def __init__(self, store=None, chunk_bytes=CHUNK_BYTES):
        self.store, self.chunk_bytes, self.reply = store or BrowserStore(), chunk_bytes, None
        self.sent_keys = []  # of every blob that went to the server

    def read_component(self, component):
        """Receive any reply in a component's proto. Return its id if it takes the messages."""
        [data] = json.loads(component.json)
        if reply := data.get("reply"):
            self.receive_reply(reply)
        return component.id if data.get("isSender") else None

    def receive_reply(self, reply):
        """Save the changes in `reply`, if all their blobs have arrived."""
        if not self.reply or reply["channel"] != self.reply["channel"]:
            self._records, self._scopes, self._incoming, self._requests = {}, {""}, {}, {}
            self._saved_sequence = self._message_id = 0
        elif reply["sequence"] <= self.reply["sequence"]:
            return
        self.reply, store = reply, self.store
        for chunk in reply["chunks"]:
            data = self._incoming.setdefault(chunk["key"], bytearray())
            if chunk["offset"] == len(data):
                data += base64.b64decode(chunk["data"])
            if len(data) == chunk["size"]:
                store.blobs[chunk["key"]] = bytes(self._incoming.pop(chunk["key"]))
        missing_keys = set(reply["newBlobs"]) - store.blobs.keys()
        self._requests = {key: len(self._incoming.get(key, "")) for key in missing_keys}
        if missing_keys:
            return
        for key, (sequence, text) in reply["changes"].items():
            if sequence > self._saved_sequence:
                for records in (store.records, self._records):
                    records.pop(key, None)
                    records.update({key: text} if text else {})
        self._saved_sequence = reply["sequence"]

    def build_message(self):
        """Return the next message, or None if the server needs none."""
        reply = self.reply
        if reply["messageId"] < self._message_id:
            return None
        self._scopes.update(reply["scopes"])
        records = {
            key: text
            for key, text in self.store.records.items()
            if key in self._records or not (m := SCOPED_KEY.match(key)) or m[1] in self._scopes
        }
        keys = sorted(records.keys() | self._records.keys())
        changes = {
            key: records.get(key) for key in keys if records.get(key) != self._records.get(key)
        }
        is_awaited = reply["scopes"] or reply["requests"] or self._requests
        if not (changes or is_awaited or reply["needsAcknowledgement"]):
            return None
        self._records, self._message_id = records, self._message_id + 1
        return {
            "id": self._message_id,
            "channel": reply["channel"],
            "saved_sequence": self._saved_sequence,
            "scopes": list(self._scopes),
            "records": changes,
            "chunks": list(self._build_chunks(reply["requests"])),
            "requests": self._requests,
        }

    def _build_chunks(self, requests):
        capacity = self.chunk_bytes
        for key, offset in requests.items():
            if capacity:
                blob = self.store.blobs.get(key, b"")
                data = blob[offset : offset + capacity]
                capacity -= len(data)
                self.sent_keys.append(key)
                text = base64.b64encode(data).decode()
                yield {"key": key, "size": len(blob), "offset": offset, "data": text}
