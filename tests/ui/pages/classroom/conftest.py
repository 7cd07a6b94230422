import pytest

from catlr.classroom import limits, snapshots
from catlr.lesson.steps import STEP_INDICES

QUESTION_STEP = STEP_INDICES["12a"]
MARKUP_NAME = "<b>*x*</b> :red[y] $z$"


@pytest.fixture(autouse=True)
def use_empty_database(monkeypatch, tmp_path):
    monkeypatch.setenv("CATLR_DATABASE_URL", f"sqlite:///{tmp_path / 'rooms.sqlite3'}")
    monkeypatch.setattr(snapshots, "MAX_AGE", 0)
    monkeypatch.setattr(limits.ADDRESS_ROOMS, "max_count", 1000)


@pytest.fixture
def host(open_page):
    return open_page("class").click_button("Open a room")


@pytest.fixture
def student(open_page, host):
    page = open_page("class", code=host.session.classroom.code.lower())
    page.find_widget("text_input", "Your name").set_value(MARKUP_NAME)
    return page.click_button("Join")


def go_to_step(page, step):
    return page.switch_page("lesson").set_value("selectbox", "Step", step)


def select_host_tab(host, name):
    host.app.session_state["host_tab"] = name
    return host.run_script()


def read_tallies(host):
    return snapshots.read_snapshot(host.session.classroom.code).tallies


def serialize_page(page):
    """Return all that is drawn. The store's components are invisible, and carry the tokens."""
    protos = (str(getattr(node, "proto", "")) for node in page.app.main)
    return "".join(proto for proto in protos if "catlr_store" not in proto)
