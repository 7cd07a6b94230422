"""Append-only files of JSON Lines, which one process writes while another reads them."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from catlr.errors import CatlrError

FORMAT_VERSION = 1

Record = dict[str, Any]


def format_record(record: Record) -> str:
    """Return `record` as one line."""
    return json.dumps(record) + "\n"


def append_records(path: Path, *records: Record) -> None:
    """Append `records` durably: once this returns, a crash cannot lose them. Raises `OSError`."""
    path.parent.mkdir(parents=True, exist_ok=True)  # the user may have deleted it
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        is_torn = file.read(1) not in (b"", b"\n")  # by a power cut or a full disk
        file.write(b"\n" * is_torn + "".join(map(format_record, records)).encode())
        file.flush()
        os.fsync(file.fileno())


def read_records(path: Path) -> list[Record]:
    """Return the records in `path`, or none if it does not exist."""
    with suppress(FileNotFoundError):
        return list(parse_records(path.read_bytes().splitlines(), path))
    return []


def parse_records(lines: Iterable[bytes], path: Path) -> Iterator[Record]:
    """Yield each line's record, and skip torn lines. Raises `CatlrError` for a newer format."""
    for line in lines:
        try:
            record = json.loads(line.decode())
            is_newer = record["version"] > FORMAT_VERSION
        except (ValueError, TypeError, KeyError):
            continue
        if is_newer:
            raise CatlrError(
                f"{path} has format {record['version']}, newer than this catlr's "
                f"{FORMAT_VERSION}. Update catlr."
            )
        yield record


def read_signature(path: Path) -> tuple[int, int, int] | None:
    """Return a value that changes whenever the file is written, or None if it does not exist."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
