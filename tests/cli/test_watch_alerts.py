"""`catlr watch` with a live source, a notification service and a broker."""

import shutil
from types import SimpleNamespace

import pytest

from catlr.monitoring.labels import append_areas
from harness.server import find_free_port
from harness.services import (
    read_ntfy_messages,
    run_mjpeg_server,
    run_mosquitto,
    run_ntfy,
    subscribe_to_broker,
    wait_until,
)
from tests.cli.test_watch import CAT_IMAGE, options, read_log, run_watch, wait_for_events

__all__ = ["options"]
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["ntfy", "mosquitto"])), reason="needs ntfy and mosquitto"
)


@pytest.fixture
def services(monkeypatch):
    """Start a camera and both servers, and put their URLs in the environment."""
    ntfy_port, mqtt_port = find_free_port(), find_free_port()
    with (
        run_mjpeg_server(lambda: CAT_IMAGE) as url,
        run_ntfy(ntfy_port),
        run_mosquitto(mqtt_port),
        subscribe_to_broker(mqtt_port) as payloads,
    ):
        monkeypatch.setenv("CATLR_SOURCE", url)
        monkeypatch.setenv("CATLR_NOTIFY", f"ntfy://127.0.0.1:{ntfy_port}/cats?mode=private")
        monkeypatch.setenv("CATLR_MQTT", f"mqtt://127.0.0.1:{mqtt_port}")
        yield SimpleNamespace(
            read_messages=lambda: read_ntfy_messages(ntfy_port), payloads=payloads
        )


def test_environment_configures_alerts_and_a_crash_makes_the_device_unavailable(
    run_cli, services, options, tmp_path
):
    with run_watch("--name", "Back door", *options) as process:
        assert process.stderr.readline().startswith("Watching Back door, 640×360.")
        [message] = wait_until(services.read_messages, "the alert")
        wait_until(lambda: b"ON" in services.payloads["catlr/back_door/presence"], "presence")
        exit_code, _, error = run_cli("watch", *options)
        assert (exit_code, "Another catlr watch" in error) == (1, True)
        append_areas(tmp_path / "events", (0, 0, 1, 1), [(0, 0, 1, 1)])  # as review does
        wait_for_events(tmp_path, "start", "end")
    start, end = read_log(tmp_path)
    assert (message["message"], end["name"]) == (
        f"Back door: cat at {start['time'][11:19]}",
        "Back door",
    )
    assert message["attachment"]["type"] == "image/jpeg"
    availability = services.payloads["catlr/back_door/availability"]
    wait_until(lambda: availability[-2:] == [b"online", b"offline"], "the last will")


def test_test_option_says_what_worked(run_cli, services, tmp_path):
    assert run_cli("watch", "--test", "--name", "Door", "--output-directory", tmp_path / "new")[
        :2
    ] == (
        0,
        "Source: received a frame of 640×360.\n"
        "Notification URL 1: sent, with the snapshot.\n"
        "MQTT: connected.\n",
    )
    [message] = services.read_messages()
    assert (message["message"], "attachment" in message) == ("Door: Test from catlr", True)
    assert not services.payloads and not (tmp_path / "new").exists()


def test_test_option_says_what_failed(run_cli):
    address = f"me:hunter2@127.0.0.1:{find_free_port()}"
    exit_code, output, _ = run_cli(
        "watch",
        f"rtsp://{address}",
        "--test",
        "--notify",
        f"json://{address}",
        "--mqtt",
        f"mqtt://{address}",
    )
    assert (exit_code, output.count("failed"), "hunter2" in output) == (1, 3, False)
