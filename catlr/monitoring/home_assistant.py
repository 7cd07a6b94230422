"""A camera as a Home Assistant device, through MQTT discovery."""

import json
import re
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from catlr.errors import CatlrError
from catlr.monitoring.journal import Record
from catlr.monitoring.notifications import read_attachment

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 30  # seconds; after 1.5 times this without a packet, the broker publishes "offline"
MAX_RECONNECT_DELAY = 10  # seconds
TIMEOUT = 10.0  # seconds
ENTITIES: dict[str, tuple[str, str, dict[str, str]]] = {  # key: (component, topic field, fields)
    "presence": ("binary_sensor", "state_topic", {"name": "Cat", "device_class": "occupancy"}),
    "last_cat": ("sensor", "state_topic", {"name": "Last cat", "icon": "mdi:cat"}),
    "image": ("image", "image_topic", {"name": "Last visit", "content_type": "image/jpeg"}),
}


class HomeAssistant:
    """Publishes the camera's state as retained messages, and all of it again at each connection.

    Args:
        url: mqtt://[USER:PASSWORD@]HOST[:PORT], or mqtts://. No message quotes it.
        name: The device's name, from which its topics are derived.

    Raises:
        CatlrError: `url` is invalid.
    """

    def __init__(self, url: str, name: str, report_failure: Callable[[str], None]) -> None:
        try:
            parts = urlsplit(url)
            default_port = DEFAULT_PORTS[parts.scheme]
            self._address = parts.hostname or "", parts.port or default_port
        except (ValueError, KeyError):
            self._address = "", 0
        if not self._address[0]:
            raise CatlrError(
                "The MQTT URL must be mqtt://[USER:PASSWORD@]HOST[:PORT], or mqtts://."
            )
        self._client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            self._client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme == "mqtts":
            self._client.tls_set()
        self._report_failure, node_id = report_failure, _build_node_id(name)
        self._prefix = f"catlr/{node_id}"
        self._lock = threading.Lock()  # keeps a reconnection from publishing an outdated state
        self._messages: dict[str, str | bytes] = _build_discovery_messages(name, node_id)
        self._open_visit_ids: set[str] = set()
        self._failure: str | None = None  # of the latest connection attempt
        self._attempted = threading.Event()
        self._client.on_connect = self._handle_connection
        self._client.on_connect_fail = lambda *_: self._handle_failure("the broker is unreachable")
        self._client.reconnect_delay_set(1, MAX_RECONNECT_DELAY)

    def connect_client(self) -> None:
        """Connect in the background, and reconnect without limit."""
        self._client.will_set(f"{self._prefix}/availability", "offline", qos=1, retain=True)
        self._publish_state(presence="OFF", availability="offline")
        self._client.connect_async(*self._address, KEEPALIVE)
        self._client.loop_start()

    def check_connection(self) -> str | None:
        """Connect once, and return the cause of a failure. A running watch's state is untouched."""
        self._messages = {}
        self._client.connect_async(*self._address, KEEPALIVE)
        self._client.loop_start()
        failure = self._failure if self._attempted.wait(TIMEOUT) else "the broker does not answer"
        self._client.disconnect()
        return failure

    def announce_start(self) -> None:
        """Mark the device as available."""
        self._publish_state(availability="online")

    def submit_record(self, record: Record) -> None:
        """Publish the state after the event `record`."""
        if record["event"] in ("source_lost", "source_restored"):
            self._publish_state(
                availability="offline" if record["event"] == "source_lost" else "online"
            )
            return
        self._open_visit_ids ^= {record["visit_id"]}  # a start adds it, and its end removes it
        self._publish_state(  # presence is last, so that an automation sees the new cat and image
            last_cat=record["label"],
            image=read_attachment(Path(record["snapshot"])) or b"",
            presence="ON" if self._open_visit_ids else "OFF",
        )

    def close_client(self) -> None:
        """Mark the device as unavailable, and disconnect."""
        self._attempted.wait(TIMEOUT)  # a short recording can end before the first connection
        self._client.on_connect = None
        with suppress(RuntimeError):  # there is no connection
            topic = f"{self._prefix}/availability"
            self._client.publish(topic, "offline", qos=1, retain=True).wait_for_publish(TIMEOUT)
        self._client.disconnect()

    def _publish_state(self, **payloads: str | bytes) -> None:
        with self._lock:
            for key, payload in payloads.items():
                topic = f"{self._prefix}/{key}"
                if self._messages.get(topic) != payload:
                    self._messages[topic] = payload
                    self._client.publish(topic, payload, retain=True)  # dropped while disconnected

    def _handle_connection(
        self, client: Client, _: Any, flags: Any, reason: ReasonCode, *__: Any
    ) -> None:
        if reason.is_failure:
            self._handle_failure(f"the broker refused the connection ({reason})")
            return
        with self._lock:
            for topic, payload in self._messages.items():
                client.publish(topic, payload, retain=True)
        self._failure = None
        self._attempted.set()

    def _handle_failure(self, failure: str) -> None:
        if failure != self._failure:
            self._report_failure(f"MQTT: {failure}; retrying.")
        self._failure = failure
        self._attempted.set()


def _build_node_id(name: str) -> str:
    """Return `name` in the characters that discovery allows."""
    node_id = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    checksum = zlib.crc32(name.encode(errors="replace"))  # tells names in other scripts apart
    return node_id if node_id and name.isascii() else f"{node_id}_{checksum:08x}".lstrip("_")


def _build_discovery_messages(name: str, node_id: str) -> dict[str, str | bytes]:
    device = {"identifiers": [f"catlr_{node_id}"], "name": name, "manufacturer": "catlr"}
    return {
        f"homeassistant/{component}/catlr_{node_id}/{key}/config": json.dumps(
            fields
            | {
                "unique_id": f"catlr_{node_id}_{key}",
                topic_field: f"catlr/{node_id}/{key}",
                "availability_topic": f"catlr/{node_id}/availability",
                "device": device,
            }
        )
        for key, (component, topic_field, fields) in ENTITIES.items()
    }
