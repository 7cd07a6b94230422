"""Downloads of pinned files."""

import hashlib
from pathlib import Path

from catlr.errors import DownloadError, describe_error, is_storage_error

TIMEOUT = (5, 60)  # seconds: connect, read


def download_file(url: str, path: Path, sha256: str, subject: str) -> Path:
    """Return `path`, downloading `url` to it unless it already has the checksum `sha256`.

    Nothing is written outside the directory of `path`, and an incomplete file never appears there.

    Args:
        subject: Names the file at the start of an error message.

    Raises:
        DownloadError: The file could not be downloaded or saved, or its checksum is wrong.
    """
    if path.exists():
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                return path
        subject += " is corrupt, and a new copy"
    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=2**20)
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        action = f"saved in {path.parent}" if is_storage_error(error) else f"downloaded from {url}"
        is_mismatch = not isinstance(error, OSError)
        cause = "it has the wrong SHA-256 checksum" if is_mismatch else describe_error(error)
        raise DownloadError(f"{subject} could not be {action}: {cause}") from error
    return path
