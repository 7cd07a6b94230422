import io
import time
import urllib.request

import pytest
from PIL import Image

from catlr import CatlrError
from catlr.io.images import encode_image
from catlr.monitoring import notifications
from catlr.monitoring.alerts import Alert
from catlr.monitoring.notifications import Destination, Notifier
from harness.paths import SAMPLES_DIRECTORY
from harness.server import find_free_port
from harness.services import (
    TIMEOUT,
    read_ntfy_messages,
    run_mosquitto,
    run_ntfy,
    subscribe_to_broker,
    wait_until,
)

SNAPSHOT_PATH = SAMPLES_DIRECTORY / "cat.jpg"


@pytest.fixture(autouse=True)
def shorten_delays(monkeypatch):
    monkeypatch.setattr(notifications, "RETRY_DELAYS", [0.2] * 300)
    monkeypatch.setattr(notifications, "FLUSH_TIMEOUT", TIMEOUT)


def start_notifier(urls, *alerts):
    """Return the notifier, and the list that receives its failures."""
    failures = []
    notifier = Notifier(
        [Destination(url, index + 1) for index, url in enumerate(urls)], failures.append
    )
    for alert in alerts:
        notifier.enqueue_alert(alert)
    return notifier, failures


def read_attachment(message):
    with urllib.request.urlopen(message["attachment"]["url"], timeout=TIMEOUT) as response:
        return response.read()


def test_ntfy_receives_every_alert_after_an_outage_with_attachments_under_1_mb(
    require_program, tmp_path
):
    require_program("ntfy")
    port, large_jpeg = find_free_port(), encode_image(Image.effect_noise((3840, 2160), 50), "JPEG")
    snapshots = {"Deleted": tmp_path / "deleted.jpg", "Zoë": SNAPSHOT_PATH, "Large": large_jpeg}
    urls = [f"ntfy://127.0.0.1:{port}/cats?mode=private"]
    notifier, failures = start_notifier(urls, *map(Alert._make, snapshots.items()))
    wait_until(lambda: failures, "the first attempts to fail")
    with run_ntfy(port):
        notifier.flush_queues()
        messages = read_ntfy_messages(port)
        small, reduced = map(read_attachment, messages[1:])
    assert [message["message"] for message in messages] == list(snapshots)
    assert small == SNAPSHOT_PATH.read_bytes()
    assert len(reduced) < 1_000_000 < len(large_jpeg)
    assert Image.open(io.BytesIO(reduced)).size == (1920, 1080)
    assert "icon" not in messages[0]


def test_text_arrives_if_the_snapshot_is_refused(require_program):
    require_program("ntfy")
    with run_ntfy(port := find_free_port(), allows_attachments=False):
        alerts = [Alert(text, SNAPSHOT_PATH) for text in ("Tom", "Felix")]
        notifier, failures = start_notifier([f"ntfy://127.0.0.1:{port}/cats?mode=private"], *alerts)
        notifier.flush_queues()
        assert [message["message"] for message in read_ntfy_messages(port)] == ["Tom", "Felix"]
    assert failures == ["Notification URL 1: the snapshot was refused, so only the text was sent."]


def test_mqtt_receives_the_message_while_another_server_is_down(require_program, monkeypatch):
    require_program("mosquitto")
    monkeypatch.setattr(notifications, "RETRY_DELAYS", (3600,))
    with run_mosquitto(port := find_free_port()), subscribe_to_broker(port) as payloads:
        urls = [
            f"json://user:hunter2@127.0.0.1:{find_free_port()}",
            f"mqtt://127.0.0.1:{port}/door",
        ]
        notifier, failures = start_notifier(urls, Alert("Tom", SNAPSHOT_PATH))
        assert wait_until(lambda: payloads["door"], "the message") == [b"Tom"]
    monkeypatch.setattr(notifications, "FLUSH_TIMEOUT", 0.5)
    notifier.flush_queues()
    assert "Notification URL 1: 1 not delivered at exit." in failures
    assert "hunter2" not in str(failures)


def test_full_queue_and_exhausted_retries_are_reported(monkeypatch):
    monkeypatch.setattr(notifications, "RETRY_DELAYS", (0.01,))
    monkeypatch.setattr(notifications, "MAX_QUEUE_LENGTH", 1)
    monkeypatch.setattr(Destination, "send_message", lambda *_: time.sleep(0.1))
    notifier, failures = start_notifier(
        [f"json://127.0.0.1:{find_free_port()}"], *map(Alert, "abc")
    )
    notifier.flush_queues()
    assert sum("dropped" in message or "gave up" in message for message in failures) == 3


def test_invalid_url_is_refused_without_quoting_it():
    with pytest.raises(CatlrError, match="Notification URL 1 is not") as error:
        Destination("nonsense://hunter2", 1)
    assert "hunter2" not in str(error.value)
