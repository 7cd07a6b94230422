"""A visitor without a browser that, like a browser, runs fragments and their timers."""

import asyncio
import json
import re
import time
from contextlib import suppress
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from benchmarks.support.client import build_message_states
from harness.store import StoreClient

TIMEOUT = 120  # seconds


class LiveClient:
    """One session. Hundreds share an event loop, and so take little CPU from the server."""

    def __init__(self, store=None):
        """Open a tab of the browser profile `store`, by default a new one."""
        self.errors = []
        self._location, self._widgets, self._elements, self._timers = {}, {}, {}, {}
        self._has_run = asyncio.Condition()
        self._is_idle = False
        self._store_client, self._store_id = StoreClient(store), ""

    async def open_page(self, url, page, **query):
        self._socket = await connect(
            url.replace("http", "ws") + "/_stcore/stream", max_size=None, open_timeout=TIMEOUT
        )
        self._reader = asyncio.create_task(self._receive_messages())
        self._location = {"page_name": page, "query_string": urlencode(query)}
        await self._request_run()

    async def close(self):
        self._reader.cancel()
        self._stop_timers()
        await asyncio.gather(self._reader, self._socket.close(), return_exceptions=True)

    async def click_button(self, label, text_inputs=None):
        """Click `label`, sending `text_inputs`, a dict of label to text, with it."""
        widget_id, fragment_id = self._widgets[label]
        states = [{"id": widget_id, "trigger_value": True}]
        for name, text in (text_inputs or {}).items():
            states.append({"id": self._widgets[name][0], "string_value": text})
        await self._request_run(fragment_id=fragment_id, widget_states={"widgets": states})

    async def press_step_key(self, step):
        """Ask for the lesson's 1-based `step`, as frontend/lesson.js does for a presenting key."""
        component_id = self._widgets["catlr_lesson"][0]
        trigger = {
            "id": f"$$STREAMLIT_INTERNAL_KEY_{component_id}__events",
            "json_trigger_value": json.dumps([{"event": "navigated", "value": step}]),
        }
        states = [{"id": component_id, "json_value": "{}"}, trigger]
        await self._request_run(widget_states={"widgets": states})

    def search_text(self, pattern):
        """Return the match of the regex `pattern` in the page, or None if a run is drawing it."""
        text = b"".join(content for _, content in self._elements.values())
        return re.search(pattern.encode(), text, re.DOTALL) if self._is_idle else None

    async def wait_for_text(self, pattern):
        """Return (the match, the time) once a finished run has shown the regex `pattern`."""
        async with asyncio.timeout(TIMEOUT), self._has_run:
            match = await self._has_run.wait_for(lambda: self.search_text(pattern))
        return match, time.perf_counter()

    async def _request_run(self, **state):
        request = BackMsg(rerun_script=self._location | state)
        with suppress(ConnectionClosed):  # a browser also drops it
            await self._socket.send(request.SerializeToString())

    async def _receive_messages(self):
        async for data in self._socket:
            message = ForwardMsg.FromString(data)
            match message.WhichOneof("type"):
                case "new_session":
                    self._is_idle = False
                    self._remove_elements(message.metadata.run.fragment_ids)
                case "navigation":
                    self._location["page_script_hash"] = message.navigation.page_script_hash
                case "page_info_changed":
                    self._location["query_string"] = message.page_info_changed.query_string
                case "auto_rerun" if message.auto_rerun.fragment_id not in self._timers:
                    timer = asyncio.create_task(self._run_timer(message.auto_rerun))
                    self._timers[message.auto_rerun.fragment_id] = timer
                case "delta" if message.delta.HasField("new_element"):
                    self._record_element(message)
                case "script_finished":
                    self._is_idle = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
                    if self._is_idle and (sent := self._store_client.build_message()):
                        self._is_idle = False
                        states = build_message_states(self._store_id, sent)
                        await self._request_run(widget_states={"widgets": states})
                    async with self._has_run:
                        self._has_run.notify_all()

    def _remove_elements(self, fragment_ids):
        """Forget what a run will draw again: those fragments or, with none, the whole page."""
        if not fragment_ids:
            self._stop_timers()
        for path, (fragment_id, _) in list(self._elements.items()):
            if not fragment_ids or fragment_id in fragment_ids:
                del self._elements[path]

    def _record_element(self, message):
        element = message.delta.new_element
        kind = element.WhichOneof("type")
        content = getattr(element, kind)
        if kind == "exception" or (kind == "alert" and content.format == content.ERROR):
            self.errors.append(str(content))
        if kind == "bidi_component":
            self._store_id = self._store_client.read_component(content) or self._store_id
            self._widgets[content.component_name] = content.id, message.delta.fragment_id
        if kind in ("button", "text_input"):
            self._widgets[content.label] = content.id, message.delta.fragment_id
        if kind in ("alert", "button", "heading", "html", "markdown"):
            path = tuple(message.metadata.delta_path)
            self._elements[path] = message.delta.fragment_id, content.SerializeToString()

    async def _run_timer(self, auto_rerun):
        while True:
            await asyncio.sleep(auto_rerun.interval)
            await self._request_run(fragment_id=auto_rerun.fragment_id, is_auto_rerun=True)

    def _stop_timers(self):
        while self._timers:
            self._timers.popitem()[1].cancel()
