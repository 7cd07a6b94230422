"""A visitor without a browser: it speaks Streamlit's websocket, to a server on this computer."""

import json
import time
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from catlr.sessions.state import FIRST_PROJECT_ID
from harness.store import StoreClient

TIMEOUT = 600


def build_message_states(store_id, message):
    """Return the widget states with which the store's component sends `message`."""
    event = json.dumps([{"event": "message", "value": message}])
    trigger_id = f"$$STREAMLIT_INTERNAL_KEY_{store_id}__events"
    return WidgetState(id=store_id, json_value="{}"), WidgetState(
        id=trigger_id, json_trigger_value=event
    )


class Client:
    """Each action returns the seconds until the server had finished the script run."""

    def __init__(self, url):
        websocket_url = url.replace("http", "ws") + "/_stcore/stream"
        self.socket = connect(
            websocket_url, max_size=None, open_timeout=TIMEOUT, ping_interval=None, compression=None
        )
        self.page = self.query = self.store_id = ""
        self.store_client = StoreClient()
        self.widgets, self.states, self.errors, self.texts = {}, {}, [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def open_page(self, page, **query):
        self.page, self.query, self.states = page, urlencode(query), {}
        return self._rerun_script()

    def click_button(self, label):
        return self._rerun_script(WidgetState(id=self._find_widget(label).id, trigger_value=True))

    def select_option(self, label, option):
        """For a slider with stops, or a group of buttons."""
        return self._set_widget_value(label, string_array_value={"data": [option]})

    def get_options(self, label):
        return list(self._find_widget(label).options)

    def send_files(self, target, files, class_id=0):
        """Send `files`, a dict of name to bytes, as the file intake for `target` does."""
        start = time.perf_counter()
        project_id = "" if target == "predict" else FIRST_PROJECT_ID
        self.store_client.store.add_upload(target, files, project_id, class_id)
        self._send_store_messages()
        return time.perf_counter() - start

    def _send_store_messages(self):
        while message := self.store_client.build_message():
            self._request_run(*build_message_states(self.store_id, message))

    def _find_widget(self, label):
        return next(widget for name, widget in self.widgets.items() if name.startswith(label))

    def _set_widget_value(self, label, **value):
        widget = self._find_widget(label)
        self.states[widget.id] = WidgetState(id=widget.id, **value)
        return self._rerun_script()

    def _rerun_script(self, *triggers):
        start = time.perf_counter()
        self._request_run(*triggers)
        self._send_store_messages()
        return time.perf_counter() - start

    def _request_run(self, *triggers):
        self.widgets, self.texts = {}, []
        state = {
            "page_name": self.page,
            "query_string": self.query,
            "widget_states": {"widgets": [*self.states.values(), *triggers]},
        }
        self.socket.send(BackMsg(rerun_script=state).SerializeToString())
        while self._receive_message("script_finished") == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            pass

    def _receive_message(self, expected_type):
        while True:
            message = ForwardMsg.FromString(self.socket.recv(TIMEOUT))
            kind = message.WhichOneof("type")
            if kind == expected_type:
                return getattr(message, kind)
            if kind == "page_info_changed":
                self.query = message.page_info_changed.query_string
            elif kind == "delta" and message.delta.HasField("new_element"):
                self._record_element(message.delta.new_element)

    def _record_element(self, element):
        kind = element.WhichOneof("type")
        content = getattr(element, kind)
        if kind == "exception" or (
            kind == "alert" and content.format in (content.ERROR, content.WARNING)
        ):
            self.errors.append(str(content))
        if kind == "bidi_component":
            self.store_id = self.store_client.read_component(content) or self.store_id
        self.texts.append(getattr(content, "body", ""))
        if hasattr(content, "id") and hasattr(content, "label"):
            self.widgets[content.label] = content
