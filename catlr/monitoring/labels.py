"""The owner's edits in `review`. They are appended, never changed, so each can be undone."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from catlr.monitoring.boxes import WHOLE_FRAME, Box
from catlr.monitoring.journal import FORMAT_VERSION, Record, append_records, read_records
from catlr.monitoring.layout import LABELS_PATH

NOT_CAT = "not cat"


@dataclass
class Labels:
    """The result of the edits that are not undone."""

    by_visit: dict[str, str] = field(default_factory=dict)  # a name, `UNKNOWN` or `NOT_CAT`
    stems: dict[str, list[str]] = field(default_factory=dict)  # of each labelled visit's files
    zone: Box = WHOLE_FRAME
    exclusions: tuple[Box, ...] = ()
    last_edit: Record | None = None


def read_labels(directory: Path) -> Labels:
    """Replay the edits in the output directory `directory`."""
    edits, labels = read_records(directory / LABELS_PATH), Labels()
    undone_ids = {edit["target"] for edit in edits if edit["action"] == "undo"}
    for edit in edits:
        if edit["action"] == "undo" or edit["id"] in undone_ids:
            continue
        labels.last_edit = edit
        if edit["action"] == "areas":
            labels.zone = Box(*edit["zone"])
            labels.exclusions = tuple(Box(*box) for box in edit["exclusions"])
        elif edit["label"] is None:
            for visit_id in edit["visits"]:
                labels.by_visit.pop(visit_id, None)
                labels.stems.pop(visit_id, None)
        else:
            labels.by_visit |= dict.fromkeys(edit["visits"], edit["label"])
            labels.stems |= edit["visits"]
    return labels


def append_label(directory: Path, stems: dict[str, list[str]], label: str | None) -> None:
    """Set the label of the visits whose ids are the keys of `stems`. None removes it."""
    _append_edit(directory, action="label", label=label, visits=stems)


def append_areas(directory: Path, zone: Box, exclusions: Iterable[Sequence[float]]) -> None:
    """Replace the zone and the excluded areas."""
    _append_edit(directory, action="areas", zone=zone, exclusions=list(exclusions))


def append_undo(directory: Path, edit_id: str) -> None:
    """Cancel the edit with that id."""
    _append_edit(directory, action="undo", target=edit_id)


def _append_edit(directory: Path, **fields: object) -> None:
    edit = {"version": FORMAT_VERSION, "id": uuid.uuid4().hex, **fields}
    append_records(directory / LABELS_PATH, edit)
