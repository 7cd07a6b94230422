"""What a camera reports."""

from dataclasses import dataclass
from typing import Literal

from PIL import Image

from catlr.monitoring.detection import Detection


@dataclass(frozen=True, eq=False)
class DetectionEvent:
    """The start of a visit, when it was first seen, or its end, when it was last seen."""

    kind: Literal["start", "end"]
    label: str  # decided over `crops`, so an end may have another label than its start
    offset: float  # seconds from the start of the source
    time: float  # Unix time
    detection: Detection  # the most confident one of the visit so far
    visit_id: str  # pairs an end with its start, since visits overlap
    crops: tuple[Image.Image, ...]  # a few, from across the visit so far


@dataclass(frozen=True)
class SourceEvent:
    """The start or the end of a gap in the frames."""

    kind: Literal["source_lost", "source_restored"]
    offset: float  # seconds from the start of the source
    time: float  # Unix time
    reason: str = ""
