"""Applies the files that the browser has queued, on whichever page is open."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from catlr.datasets.readings import AmbiguousDatasetError
from catlr.errors import CatlrError
from catlr.io import limits
from catlr.sessions import predict_uploads, project_uploads
from catlr.sessions.blobs import NotLoadedError, read_blob, require_records
from catlr.sessions.caches import get_session_cache
from catlr.sessions.state import SessionState
from catlr.sessions.upload_job import ReadScheduler, UploadJob, schedule_immediately
from catlr.sessions.upload_state import TargetName, Upload


@dataclass(frozen=True)
class Target:
    apply_job: Callable[[UploadJob], None]
    size_limit: limits.Limit = limits.IMAGE_SIZE  # of each file
    is_single: bool = False  # takes one file
    is_indivisible: bool = False  # needs all selected files in one upload


TARGETS: dict[TargetName, Target] = {
    "class": Target(project_uploads.add_files),
    "capture": Target(project_uploads.add_frames),
    "correction": Target(project_uploads.add_correction),
    "archive": Target(project_uploads.load_archive, limits.ARCHIVE_SIZE, is_indivisible=True),
    "trial": Target(project_uploads.set_trial_image, is_single=True),
    "predict": Target(predict_uploads.add_images),
    "snapshot": Target(predict_uploads.add_snapshots),
    "model": Target(predict_uploads.load_model_file, limits.MODEL_SIZE, is_single=True),
}


def apply_uploads(session: SessionState, scheduler: ReadScheduler = schedule_immediately) -> None:
    """Apply and delete the uploads, oldest first. Raises NotLoadedError at one that is arriving."""
    while session.uploads:
        upload_id, upload = min(session.uploads.items())
        apply_upload(session, upload_id, upload, scheduler)
        session.uploads.pop(upload_id, None)


def apply_upload(
    session: SessionState, upload_id: str, upload: Upload, scheduler: ReadScheduler
) -> None:
    """Apply `upload`, or record why it is rejected or ambiguous. Raises NotLoadedError."""
    require_records(session, upload.project_id)
    try:
        contents = read_blob(session, upload.contents)
        TARGETS[upload.target].apply_job(UploadJob(session, upload_id, upload, contents, scheduler))
    except AmbiguousDatasetError as error:
        session.ambiguous_uploads[upload_id] = upload
        get_session_cache(session).ambiguities[upload_id] = error.with_traceback(None)
        return
    except CatlrError as error:
        _reject_selection(session, upload, str(error))
    except NotLoadedError:
        raise
    except Exception:  # it would be retried on every run, for ever
        logging.getLogger("catlr").exception("An upload could not be applied.")
        _reject_selection(session, upload, "The server met an unexpected error.")
    session.ambiguous_uploads.pop(upload_id, None)


def _reject_selection(session: SessionState, failed: Upload, cause: str) -> None:
    """Delete the remaining uploads of the selection of `failed`, and record `cause`."""
    upload_ids = [
        key for key, each in session.uploads.items() if each.selection == failed.selection
    ]
    file_count = sum(len(session.uploads.pop(key).files) for key in upload_ids)
    outcome = f"{file_count:,} files were" if file_count > 1 else "The file was"
    session.upload_errors[failed.selection] = f"{cause} {outcome} not added."
