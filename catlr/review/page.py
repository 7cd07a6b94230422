"""What the page shows and changes, as plain data."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path, PureWindowsPath

from PIL import Image, ImageOps

from catlr.errors import CatlrError
from catlr.io.images import encode_image
from catlr.monitoring import labels as label_file
from catlr.monitoring import layout
from catlr.monitoring.boxes import build_zone
from catlr.monitoring.coverage import read_status
from catlr.monitoring.identification import MAX_CAT_COUNT, UNKNOWN
from catlr.monitoring.journal import Record
from catlr.monitoring.labels import NOT_CAT, Labels, read_labels
from catlr.review.gaps import Gap, find_gaps, is_watching
from catlr.review.learning import Trainer
from catlr.review.visits import Visit, VisitIndex

ALL_DAYS = "all"
MAX_NAME_LENGTH = 40
MAX_GAP_COUNT = 200  # the latest ones are listed
THUMBNAIL_SIZE = (320, 320)


class ReviewPage:
    """Methods may be called from several threads, and raise `CatlrError` for an invalid request."""

    def __init__(self, directory: Path) -> None:
        self.directory, self._index = directory, VisitIndex(directory)
        self._index.refresh_index()
        self.trainer = Trainer(self._index)

    def build_view(
        self, day: str, label: str, hour: int | None, is_unlabelled: bool, limit: int
    ) -> Record:
        """Return the page's contents.

        Args:
            day: YYYY-MM-DD, `ALL_DAYS`, or empty for the latest day with a visit.
            label: Show only the visits with this label, unless it is empty.
            is_unlabelled: Show only the visits that the owner has not labelled.
            limit: The number of visits to return, latest first.
        """
        labels, status = read_labels(self.directory), read_status(self.directory)
        with self._index.lock:
            self._index.refresh_index()
            days = {day: len(visits) for day, visits in sorted(self._index.days.items())}
            day = day or max(days, default=f"{datetime.now():%Y-%m-%d}")
            visits = list(
                self._index.visits.values() if day == ALL_DAYS else self._index.days.get(day, [])
            )
            gaps = find_gaps(self.directory, status, self._index.outages)
        counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        selected = []
        for visit in visits:
            visit_label = labels.by_visit.get(visit.id, visit.label)
            counts[visit_label][visit.hour] += 1
            is_excluded = is_unlabelled and visit.id in labels.by_visit
            if label in ("", visit_label) and hour in (None, visit.hour) and not is_excluded:
                selected.append(visit)
        selected.sort(key=lambda visit: visit.time, reverse=True)
        return {
            "title": status.get("name") or self.directory.resolve().name,
            "day": day,
            "days": days,
            "counts": [[key, [counts[key][hour] for hour in range(24)]] for key in sorted(counts)],
            "visit_count": len(selected),
            "visits": [self._describe_visit(visit, labels) for visit in selected[:limit]],
            "names": _list_names(labels.by_visit),
            "last_edit": labels.last_edit and _describe_edit(labels.last_edit),
            "zone": labels.zone,
            "exclusions": labels.exclusions,
            "is_training": not self.trainer.is_current(),
            "training_error": self.trainer.error,
            "is_watching": is_watching(status),
            "watch_names": status.get("names", []),
            "overrides": status.get("overrides", []),
            **_describe_gaps(gaps, day),
        }

    def render_thumbnail(self, visit_id: str) -> bytes | None:
        """Return a JPEG of the visit's cat, or None if its snapshot is missing."""
        with self._index.lock:
            visit = self._index.visits.get(visit_id)
        if visit:
            with suppress(OSError), Image.open(self.directory / visit.snapshot_name) as snapshot:
                left, top, right, bottom = visit.locate_box(*snapshot.size)
                scale = THUMBNAIL_SIZE[0] / max(right - left, bottom - top)
                snapshot.draft(
                    "RGB", (math.ceil(snapshot.width * scale), math.ceil(snapshot.height * scale))
                )
                crop = snapshot.crop(visit.locate_box(*snapshot.size))
                return encode_image(ImageOps.contain(crop, THUMBNAIL_SIZE), "JPEG", quality=80)
        return None

    def find_frame_path(self) -> Path:
        """Return a recent frame of the camera: the one that `watch` keeps, or the last snapshot."""
        with self._index.lock:
            visit = next(reversed(self._index.visits.values()), None)
        path = self.directory / layout.FRAME_PATH
        return self.directory / visit.snapshot_name if visit and not path.exists() else path

    def label_visits(self, visit_ids: list[str], label: str | None) -> None:
        """Give the visits `label`: a name, `UNKNOWN` or `NOT_CAT`. None removes their labels."""
        with self._index.lock:  # also keeps two requests from passing the checks together
            if not visit_ids or not set(visit_ids) <= self._index.visits.keys():
                raise CatlrError("A selected visit is no longer in the log. Reload the page.")
            by_visit = read_labels(self.directory).by_visit
            if label is not None:
                others = {key: by_visit[key] for key in by_visit.keys() - set(visit_ids)}
                label = _normalize_label(label, _list_names(others))
            if any(by_visit.get(visit_id) != label for visit_id in visit_ids):
                stems = {visit_id: self._index.visits[visit_id].stems for visit_id in visit_ids}
                label_file.append_label(self.directory, stems, label)

    def save_areas(self, zone: object, exclusions: list[object]) -> None:
        """Replace the zone and the excluded areas. Each is (X0, Y0, X1, Y1)."""
        with self._index.lock:
            label_file.append_areas(self.directory, build_zone(zone), map(build_zone, exclusions))

    def undo_edit(self, edit_id: str) -> None:
        """Undo the latest edit, which must have that id."""
        with self._index.lock:
            last_edit = read_labels(self.directory).last_edit
            if last_edit is None or last_edit["id"] != edit_id:
                raise CatlrError("Nothing was undone, since another tab has changed the labels.")
            label_file.append_undo(self.directory, edit_id)

    def _describe_visit(self, visit: Visit, labels: Labels) -> Record:
        names = {"snapshot": visit.snapshot_name, "clip": visit.stem + layout.CLIP_SUFFIX}
        return {
            "id": visit.id,
            "time": visit.time,
            "duration": visit.duration,
            "label": labels.by_visit.get(visit.id, visit.label),
            "is_labelled": visit.id in labels.by_visit,
            "file": visit.file and PureWindowsPath(visit.file).name,  # it splits at / and \
            **{
                key: name if (self.directory / name).is_file() else None
                for key, name in names.items()
            },
        }


def _list_names(by_visit: dict[str, str]) -> list[str]:
    return sorted(set(by_visit.values()) - {UNKNOWN, NOT_CAT}, key=str.casefold)


def _normalize_label(text: str, names: list[str]) -> str:
    """Return the existing label that differs from `text` only in case or spaces, or a new name."""
    name = " ".join(text.split())
    existing = {label.casefold(): label for label in [*names, UNKNOWN, NOT_CAT]}
    existing |= {"not a cat": NOT_CAT, "stranger": UNKNOWN}  # as the page's buttons say
    if name.casefold() in existing:
        return existing[name.casefold()]
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise CatlrError(f"A name must have 1 to {MAX_NAME_LENGTH} printable characters.")
    if len(names) >= MAX_CAT_COUNT:
        raise CatlrError(f"catlr can name at most {MAX_CAT_COUNT} cats. Label others as strangers.")
    return name


def _describe_edit(edit: Record) -> Record:
    fields = {key: edit.get(key) for key in ("id", "action", "label")}
    return fields | {"visit_count": len(edit.get("visits", ()))}


def _describe_gaps(gaps: list[Gap], day: str) -> Record:
    if day != ALL_DAYS:
        midnight = datetime.strptime(day, "%Y-%m-%d")
        start, end = midnight.timestamp(), (midnight + timedelta(days=1)).timestamp()
        gaps = [gap for gap in gaps if gap.start < end and gap.end > start]

    def format_time(time: float) -> str | None:
        return (
            None if math.isinf(time) else datetime.fromtimestamp(time).isoformat(timespec="seconds")
        )

    rows = [
        {"start": format_time(gap.start), "end": format_time(gap.end), "reason": gap.reason}
        for gap in gaps[-MAX_GAP_COUNT:]
    ]
    return {"gap_count": len(gaps), "gaps": rows}
