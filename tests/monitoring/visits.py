"""Output directories with visits, written without a pipeline."""

import uuid
from datetime import datetime
from types import SimpleNamespace

from PIL import Image

from catlr.monitoring.boxes import Box
from catlr.monitoring.events import DetectionEvent
from catlr.monitoring.frames import wrap_image

NOON = datetime(2026, 12, 29, 12).timestamp()
BOX = Box(0.25, 0.25, 0.75, 0.75)


def build_events(time=NOON, label="cat", crops=None):
    """Return the start and the end of a visit of 4 s. Its snapshot has the first crop in `BOX`."""
    crops = tuple(crops or [Image.new("RGB", (80, 80), "red")])
    image, visit_id = Image.new("RGB", (320, 240), "grey"), uuid.uuid4().hex
    image.paste(crops[0].resize((160, 120)), (80, 60))
    detection = SimpleNamespace(
        frame=wrap_image(image, 0, time), box=BOX, prediction=SimpleNamespace(probability=0.9)
    )
    return [
        DetectionEvent(kind, label, offset, time + offset, detection, visit_id, crops)
        for kind, offset in [("start", 0), ("end", 4)]
    ]


def write_visit(log, *arguments, **options):
    """Append a visit to the `EventLog`, and return its start's record."""
    start, _ = map(log.append_event, build_events(*arguments, **options))
    return start
