"""Delivery of alerts through Apprise, in background threads so that detection never waits."""

import io
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from catlr.errors import CatlrError
from catlr.io.images import encode_image
from catlr.monitoring.alerts import Alert

RETRY_DELAYS = (1, 2, 4, 8, 15, 30, 60, 60, 60)  # seconds
MAX_QUEUE_LENGTH = 100  # per destination
FLUSH_TIMEOUT = 10.0  # seconds
MAX_ATTACHMENT_SIZE = 950_000  # bytes; nginx's default limit on a whole request is 1 MiB


def read_attachment(snapshot: Path | bytes | None) -> bytes | None:
    """Return the JPEG, scaled down to `MAX_ATTACHMENT_SIZE`, or None if it has been deleted."""
    with suppress(OSError):
        jpeg = snapshot.read_bytes() if isinstance(snapshot, Path) else snapshot
        while jpeg and len(jpeg) > MAX_ATTACHMENT_SIZE:
            jpeg = encode_image(Image.open(io.BytesIO(jpeg)).reduce(2), "JPEG", quality=85)
        return jpeg
    return None


class Destination:
    """One Apprise URL. It holds secrets, so messages use `name`.

    Raises:
        CatlrError: Apprise does not accept `url`.
    """

    def __init__(self, url: str, number: int) -> None:
        import apprise  # slow, and not needed without --notify

        self.name = f"Notification URL {number}"
        # By default, each message names an icon on GitHub, which the recipient would then request.
        asset = apprise.AppriseAsset(app_id="catlr", image_url_mask="", image_url_logo="")
        self._service = apprise.Apprise(asset=asset)
        if not self._service.add(url):
            raise CatlrError(f"{self.name} is not a valid Apprise URL, such as ntfys://HOST/TOPIC.")
        self.supports_attachments = any(plugin.attachment_support for plugin in self._service)

    def send_message(self, text: str, jpeg: bytes | None = None) -> bool:
        """Make one attempt, and return whether the service accepted the message."""
        from apprise.attachment.memory import AttachMemory

        attachment = None
        if jpeg and self.supports_attachments:
            attachment = AttachMemory(content=jpeg, name="snapshot.jpg", mimetype="image/jpeg")
        return bool(self._service.notify(text, attach=attachment))


class Notifier:
    """Sends each alert to every destination. `report_failure` receives what went wrong."""

    def __init__(
        self, destinations: Sequence[Destination], report_failure: Callable[[str], None]
    ) -> None:
        self._senders = [_Sender(destination, report_failure) for destination in destinations]

    def enqueue_alert(self, alert: Alert) -> None:
        """Queue `alert`, and return at once."""
        for sender in self._senders:
            sender.enqueue_alert(alert)

    def flush_queues(self) -> None:
        """Wait up to `FLUSH_TIMEOUT` for queued alerts, and report those that remain."""
        deadline = time.monotonic() + FLUSH_TIMEOUT
        for sender in self._senders:
            sender.close_queue(deadline)


class _Sender:
    """One destination's thread, so that a server that is down delays no other."""

    def __init__(self, destination: Destination, report_failure: Callable[[str], None]) -> None:
        self._destination, self._report_message = destination, report_failure
        self._queue: queue.Queue[Alert | None] = queue.Queue()
        self._is_refusing_attachments = False
        self._thread = threading.Thread(target=self._send_queued_alerts, daemon=True)
        self._thread.start()

    def enqueue_alert(self, alert: Alert) -> None:
        if self._queue.qsize() < MAX_QUEUE_LENGTH:
            self._queue.put(alert)
        else:
            self._report_failure(f"the queue is full, so {alert.text!r} is dropped.")

    def close_queue(self, deadline: float) -> None:
        self._queue.put(None)
        self._thread.join(max(deadline - time.monotonic(), 0))
        if self._thread.is_alive():  # the sentinel is queued, and one alert is in progress
            self._report_failure(f"{self._queue.qsize()} not delivered at exit.")

    def _report_failure(self, message: str) -> None:
        self._report_message(f"{self._destination.name}: {message}")

    def _send_queued_alerts(self) -> None:
        while alert := self._queue.get():
            jpeg = read_attachment(alert.snapshot)
            # One failure may be temporary, so it does not yet cost the alert its snapshot.
            if self._send_alert(alert.text, jpeg, self._is_refusing_attachments):
                continue
            for index, delay in enumerate(RETRY_DELAYS):
                time.sleep(delay)
                if self._send_alert(alert.text, jpeg, allows_text_only=True):
                    break
                if index == 0:
                    self._report_failure("delivery failed; retrying.")
            else:
                self._report_failure(f"gave up on {alert.text!r}.")

    def _send_alert(self, text: str, jpeg: bytes | None, allows_text_only: bool) -> bool:
        if self._destination.send_message(text, jpeg):
            self._is_refusing_attachments &= not jpeg
            return True
        if not (jpeg and allows_text_only and self._destination.send_message(text)):
            return False
        if not self._is_refusing_attachments:
            self._report_failure("the snapshot was refused, so only the text was sent.")
        self._is_refusing_attachments = True
        return True
