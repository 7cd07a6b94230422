import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
import uvicorn

from catlr.cli import review
from catlr.cli.main import main
from catlr.monitoring import layout
from catlr.monitoring.event_log import EventLog
from catlr.monitoring.labels import read_labels
from catlr.review.page import ReviewPage
from catlr.review.server import build_app, is_loopback, load_token
from harness.services import run_review
from tests.monitoring.visits import write_visit


@pytest.fixture
def start(tmp_path):
    return write_visit(EventLog(tmp_path))


@contextmanager
def serve_directory(directory, token=None):
    server = uvicorn.Server(
        uvicorn.Config(build_app(ReviewPage(directory), token), log_config=None)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.should_exit = True
            thread.join()


def test_command_serves_on_loopback_to_its_own_page_only(tmp_path, start):
    edit = {"visit_ids": [start["visit_id"]], "label": "Tom"}
    with run_review(tmp_path) as url:
        assert url.startswith("http://127.0.0.1:")
        assert requests.get(url + "view").json()["visit_count"] == 1
        assert requests.get(url + "view", headers={"Host": "other.test"}).status_code == 403
        as_form = requests.post(url + "labels", json=edit, headers={"Content-Type": "text/plain"})
    assert (as_form.status_code, read_labels(tmp_path).by_visit) == (403, {})


def test_token_guards_every_route_and_is_kept_private(tmp_path, start):
    token = load_token(tmp_path)
    assert (load_token(tmp_path), len(token)) == (token, 22)
    assert (tmp_path / layout.TOKEN_PATH).stat().st_mode & 0o777 == 0o600
    paths = ["", "view", "frame", "review.js", f"thumbnail?visit={start['visit_id']}"]
    with serve_directory(tmp_path, token) as url:
        for path in [*paths, f"media/{Path(start['snapshot']).name}"]:
            for prefix, expected in [(f"{token}/", 200), ("", 403), (f"{token[:-1]}/", 403)]:
                reply = requests.get(url + prefix + path, headers={"Host": "pi.test"})
                assert reply.status_code == expected, prefix + path


def test_only_loopback_addresses_need_no_token():
    hosts = ["127.0.0.1", "::1", "localhost", "0.0.0.0", "::", "192.168.1.2", "127.0.0.1.test", ""]
    assert list(filter(is_loopback, hosts)) == hosts[:3]
    assert "0.0.0.0" not in review._list_addresses("0.0.0.0")


def test_media_is_served_in_ranges_and_no_other_file_is(tmp_path, start):
    snapshot = Path(start["snapshot"])
    (tmp_path / "mine.jpg").touch()
    with serve_directory(tmp_path) as url:
        reply = requests.get(f"{url}media/{snapshot.name}", headers={"Range": "bytes=2-5"})
        assert (reply.status_code, reply.content) == (206, snapshot.read_bytes()[2:6])
        for name in ("mine.jpg", "events.jsonl", f"{snapshot.stem}.zip", f"{snapshot.stem}.mp4"):
            assert requests.get(f"{url}media/{name}").status_code == 404


def test_invalid_request_gets_a_message_and_changes_nothing(tmp_path, start):
    edits = [
        ("labels", {"visit_ids": ["missing"], "label": "Tom"}),
        ("labels", {"visit_ids": [start["visit_id"]], "label": 3}),
        ("labels", []),
        ("areas", {"zone": [0, 0, 1, 1], "exclusions": [[0.5, 0, 0.2, 1]]}),
        ("undo", {"edit_id": None}),
    ]
    with serve_directory(tmp_path) as url:
        replies = [requests.post(url + path, json=body) for path, body in edits]
        replies += [requests.get(f"{url}view?{query}") for query in ("day=monday", "hour=x")]
    assert all(reply.status_code == 400 and reply.json()["error"] for reply in replies)
    assert not (tmp_path / layout.LABELS_PATH).exists()


def test_wrong_directory_and_busy_port_are_named(tmp_path, start, capsys):
    assert main(["review", str(tmp_path / "missing")]) == 1
    assert "has no events.jsonl" in capsys.readouterr().err
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert main(["review", str(tmp_path), "--port", str(listener.getsockname()[1])]) == 1
    assert "Cannot listen on 127.0.0.1" in capsys.readouterr().err
