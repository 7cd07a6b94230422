import json
import re

import pytest

from catlr import CatlrError
from catlr.monitoring.home_assistant import HomeAssistant
from harness.paths import SAMPLES_DIRECTORY
from harness.server import find_free_port
from harness.services import run_mosquitto, subscribe_to_broker, wait_until

SNAPSHOT_PATH = SAMPLES_DIRECTORY / "cat.jpg"


@pytest.fixture
def port(require_program):
    require_program("mosquitto")
    return find_free_port()


def submit_visit_event(device, event, label):
    device.submit_record(
        {"event": event, "label": label, "visit_id": label, "snapshot": str(SNAPSHOT_PATH)}
    )


def wait_for_payloads(payloads, topic, *expected):
    wait_until(lambda: payloads[topic] == [text.encode() for text in expected], (topic, expected))


def test_discovery_names_topics_that_follow_overlapping_visits_and_the_camera(port):
    device = HomeAssistant(f"mqtt://127.0.0.1:{port}", "Küche #1/+", pytest.fail)
    with run_mosquitto(port), subscribe_to_broker(port) as payloads:
        device.connect_client()
        wait_until(lambda: len(payloads) == 5, "three entities and two states")
        configs = {
            re.fullmatch(r"homeassistant/(\w+)/[a-z0-9_]+/\w+/config", topic)[1]: json.loads(
                values[0]
            )
            for topic, values in payloads.items()
            if topic.startswith("homeassistant")
        }
        device.announce_start()
        for event, label in [("start", "Tom"), ("start", "Zoë"), ("end", "Zoë"), ("end", "Tom")]:
            submit_visit_event(device, event, label)
        device.submit_record({"event": "source_lost"})
        device.submit_record({"event": "source_restored"})
        device.close_client()
        availability = ["offline", "online"] * 2 + ["offline"]
        wait_for_payloads(payloads, configs["image"]["availability_topic"], *availability)
    wait_for_payloads(payloads, configs["binary_sensor"]["state_topic"], "OFF", "ON", "OFF")
    wait_for_payloads(payloads, configs["sensor"]["state_topic"], "Tom", "Zoë", "Tom")
    assert payloads[configs["image"]["image_topic"]] == [SNAPSHOT_PATH.read_bytes()]
    assert {config["device"]["name"] for config in configs.values()} == {"Küche #1/+"}
    assert len({config["unique_id"] for config in configs.values()}) == 3


def test_broker_that_starts_late_or_restarts_receives_the_whole_state(port):
    failures = []
    device = HomeAssistant(f"mqtt://127.0.0.1:{port}", "Door", failures.append)
    device.connect_client()
    submit_visit_event(device, "start", "Tom")
    wait_until(lambda: failures, "the first attempt to fail")
    for _ in range(2):
        with run_mosquitto(port), subscribe_to_broker(port) as payloads:
            wait_for_payloads(payloads, "catlr/door/presence", "ON")
            wait_until(lambda: len(payloads) == 7, "three entities and four states")
    device.close_client()
    assert failures[0] == "MQTT: the broker is unreachable; retrying."


def test_refused_login_is_named(port):
    with run_mosquitto(port, allows_anonymous=False):
        failure = HomeAssistant(f"mqtt://127.0.0.1:{port}", "Door", print).check_connection()
    assert "Not authorized" in failure


@pytest.mark.parametrize(
    "url", ["hunter2", "http://me:hunter2@127.0.0.1:1", "mqtt://me:hunter2/@a"]
)
def test_invalid_url_is_refused_without_quoting_it(url):
    with pytest.raises(CatlrError, match="must be mqtt://") as error:
        HomeAssistant(url, "Door", print)
    assert "hunter2" not in str(error.value)
