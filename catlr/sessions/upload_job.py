"""What a function that applies an upload is given."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property

from catlr.datasets.example import BASE_EXAMPLE_BYTES
from catlr.errors import CatlrError
from catlr.io import limits
from catlr.io.compaction import MAX_LOSSLESS_BYTES
from catlr.io.files import File
from catlr.parallel import ProgressCallback, ignore_progress
from catlr.sessions.blobs import reserve_blob_memory
from catlr.sessions.state import SessionState
from catlr.sessions.upload_state import Upload

# Given a file count, returns the context in which to read them, which yields a progress callback.
ReadScheduler = Callable[[int], AbstractContextManager[ProgressCallback]]


def schedule_immediately(file_count: int) -> AbstractContextManager[ProgressCallback]:
    """The default ReadScheduler: no queue and no progress report."""
    return nullcontext(ignore_progress)


@dataclass(frozen=True)
class UploadJob:
    """An upload with its contents.

    The scheduler can interrupt a job, so it changes the session only after `schedule_reading`.
    Its records take their ids from its own, so that applying it in two tabs adds them once.
    """

    session: SessionState
    id: str
    upload: Upload
    contents: bytes
    scheduler: ReadScheduler = schedule_immediately

    @cached_property
    def files(self) -> list[File]:
        """The upload's files. Raises CatlrError if there are none, or too many."""
        limits.IMAGE_COUNT.check(len(self.upload.files), "There are")
        if not self.upload.files:
            raise CatlrError("No file was sent.")
        return self.upload.split_files(self.contents)

    def get_record_id(self, index: int) -> str:
        return f"{self.id}-{index:05}"

    @contextmanager
    def schedule_reading(self, files: list[File]) -> Iterator[ProgressCallback]:
        """Reserve memory for the examples read from `files`, then schedule. Raises LimitError."""
        sizes = (min(file.size, MAX_LOSSLESS_BYTES) for file in files[: limits.IMAGE_COUNT.value])
        reserve_blob_memory(self.session, sum(size + BASE_EXAMPLE_BYTES for size in sizes))
        with self.scheduler(len(files)) as progress:
            yield progress
