from unittest.mock import Mock

import pytest
from streamlit.testing.v1 import AppTest

from catlr.sessions.caches import get_session_cache
from catlr.sessions.project_data import load_project_data
from harness.paths import ROOT
from harness.store import StoreClient

MAX_MESSAGE_COUNT = 30
TEXT_ELEMENT_TYPES = [
    "title", "header", "markdown", "caption", "text", "info", "warning", "error", "success",
]  # fmt: skip


class AppDriver:
    """An AppTest wrapper that fails on any exception and finds widgets by label."""

    def __init__(self, page_name, store=None, **query_params):
        """Open a tab of the browser profile `store`, by default a new one."""
        self.client = StoreClient(store)
        self.store = self.client.store
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
        self.app.query_params.update(query_params)
        self.switch_page(page_name)

    def switch_page(self, page_name):
        self.app.switch_page(f"pages/{page_name}.py")
        return self.run_script()

    def run_script(self):
        """Run the page, and again for each message that the browser's store would send."""
        for _ in range(MAX_MESSAGE_COUNT):
            self.app.run()
            assert not self.app.exception
            if not (message := self._build_message()):
                return self
            self.channel.receive_message(message)
        raise AssertionError(f"The exchange took more than {MAX_MESSAGE_COUNT} messages.")

    def _build_message(self):
        for element in self.app.get("bidi_component"):
            self.client.read_component(element.proto)
        return self.client.build_message()

    def find_widget(self, widget_type, label):
        [match] = [widget for widget in self.app.get(widget_type) if label in widget.label]
        return match

    def set_value(self, widget_type, label, value):
        self.find_widget(widget_type, label).set_value(value)
        return self.run_script()

    def select_option(self, label, value):
        return self.set_value("button_group", label, value)

    def click_button(self, label):
        self.find_widget("button", label).click()
        return self.run_script()

    def send_files(self, target, files, class_id=0):
        """Deliver `files`, a dict of name to bytes, as the file intake for `target` does."""
        project_id = "" if target in ("predict", "model") else self.session.project_id or "first"
        self.store.add_upload(target, files, project_id, class_id)
        return self.run_script()

    def upload_archive(self, data, name="set.zip"):
        return self.switch_page("pictures").send_files("archive", {name: data})

    def select_tab(self, name):
        self.app.session_state["details"] = name
        return self.run_script()

    @property
    def channel(self):
        return self.app.session_state["channel"]

    @property
    def session(self):
        return self.channel.session

    @property
    def cache(self):
        return get_session_cache(self.session)

    @property
    def own_dataset(self):
        return load_project_data(self.session, self.session.project_id).dataset_cache

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app.metric}

    @property
    def text(self):
        elements = (element for name in TEXT_ELEMENT_TYPES for element in self.app.get(name))
        return "\n".join(element.value for element in elements)


@pytest.fixture
def open_page():
    """A function that opens a page, with query parameters, in a new session."""
    return AppDriver


@pytest.fixture
def failing_hub_request(monkeypatch, tmp_path):
    """Remove the backbone weights and make their download fail. Returns the request's mock."""
    request_mock = Mock(side_effect=ConnectionError("no route"))
    monkeypatch.setattr("catlr.features.backbone.get_home_directory", lambda: tmp_path)
    monkeypatch.setattr("requests.get", request_mock)
    return request_mock
