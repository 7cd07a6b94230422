"""What "Wrong" on a sighting does: its crop teaches the model that made the mistake."""

from catlr.datasets.classes import CAT_CLASSES, is_not_cat
from catlr.models.model import Model
from catlr.monitoring.correction import correct_checker
from catlr.monitoring.identification import UNKNOWN
from catlr.sessions.blobs import read_blobs
from catlr.sessions.caches import get_session_cache
from catlr.sessions.live_state import Sighting
from catlr.sessions.project_state import ClassId
from catlr.sessions.records import create_id
from catlr.sessions.state import SessionState
from catlr.sessions.upload_state import Upload

NOT_CAT = CAT_CLASSES[0]


def list_corrections(session: SessionState, sighting: Sighting) -> dict[str, ClassId | None]:
    """Return the classes that `sighting` could be instead, and that a model can be taught.

    Each has its id in the sighting's project, or None if only the checker learns it.
    """
    corrections: dict[str, ClassId | None] = {}
    project = session.projects.get(sighting.project_id)
    if project and sighting.label in (*project.classes, UNKNOWN):
        corrections.update(zip(project.classes, project.class_ids, strict=True))
        corrections.pop(sighting.label, None)
    if sighting.is_from_checker and not any(map(is_not_cat, corrections)):
        corrections[NOT_CAT] = None
    return corrections


def correct_sighting(session: SessionState, sighting_id: str, class_name: str) -> None:
    """Record that a sighting shows `class_name`, one of `list_corrections`. A repeat is ignored."""
    live = session.live
    if sighting_id in live.corrections or not (sighting := live.sightings.get(sighting_id)):
        return
    if (class_id := list_corrections(session, sighting).get(class_name)) is not None:
        # As an upload, because only the browser may have the crop's bytes.
        origin = sighting.start_time, sighting.project_id, class_id
        session.uploads[create_id()] = Upload("correction", (), sighting.crop, sighting_id, *origin)
    if sighting.is_from_checker and is_not_cat(class_name):
        live.false_alarms[sighting.crop.key] = sighting.crop
    live.corrections[sighting_id] = class_name


def get_corrected_checker(session: SessionState) -> Model:
    """Return the checker, retrained if the false alarms have changed. Raises as `read_blobs`."""
    objects = get_session_cache(session).objects
    false_alarms = [blob for _, blob in sorted(session.live.false_alarms.items())]
    if objects.get("false_alarms") != false_alarms:
        crops = tuple(filter(None, read_blobs(session, false_alarms).values()))
        objects.update(corrected_checker=correct_checker(crops), false_alarms=false_alarms)
    model: Model = objects["corrected_checker"]
    return model
