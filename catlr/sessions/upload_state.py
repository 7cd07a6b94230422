"""The records that the browser writes itself, for the server to apply and delete."""

import io
from dataclasses import dataclass
from typing import Literal

from catlr.io.files import File, wrap_bytes
from catlr.sessions.serialization import Blob

MAX_NAME_LENGTH = 500

TargetName = Literal[
    "class", "capture", "correction", "archive", "trial", "predict", "snapshot", "model"
]


@dataclass(frozen=True)
class FileHeader:
    name: str
    size: int
    length: int  # of its part of the contents: `size`, or 0 if it is too large or unreadable

    def __post_init__(self) -> None:
        if self.size < 0 or self.length not in (0, self.size):
            raise ValueError(f"length must be 0 or size ({self.size}), not {self.length}")


@dataclass(frozen=True)
class Upload:
    """Files that are applied in one step. Uploads are applied in the order of their ids."""

    target: TargetName
    files: tuple[FileHeader, ...]
    contents: Blob  # the files, concatenated
    selection: str  # shared by the uploads into which one selection of files was divided
    time: float = 0  # Unix time
    project_id: str = ""
    class_id: Literal[0, 1] = 0

    def split_files(self, contents: bytes) -> list[File]:
        """Return the files. One whose `length` is 0 has its size, but no contents."""
        files, offset = [], 0
        for header in self.files:
            name = header.name[-MAX_NAME_LENGTH:].encode(errors="replace").decode()
            data = contents[offset : offset + header.length]
            offset += header.length
            files.append(wrap_bytes(name, data) if data else File(name, header.size, io.BytesIO))
        return files


@dataclass(frozen=True)
class Version1Batch:
    target: str
    files: tuple[FileHeader, ...]
    contents: Blob


@dataclass(frozen=True)
class Version1Workspace:
    """One tab's work in browser store 1, as the upgrade in frontend/database.js rewrites it."""

    saved_time: float  # Unix time
    sections: dict[str, Blob]  # JSON, by field name
    references: tuple[
        Blob, ...
    ]  # those of the sections, which keeps the browser from deleting them
    batches: tuple[Version1Batch, ...]
    is_damaged: bool = False  # its valid sections have been migrated
