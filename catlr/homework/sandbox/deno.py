"""The command that runs a job in Deno, with no permission to read, write, connect or execute."""

import os
import subprocess
import tempfile
from pathlib import Path

from catlr.errors import CatlrError, DownloadError
from catlr.homework.sandbox.bundle import SANDBOX_DIRECTORY, prepare_bundle
from catlr.io.atomic import write_atomically

DENO_OPTIONS = ("--quiet", "--no-prompt", "--no-config", "--no-remote", "--no-npm", "--deny-import")


def prepare_command() -> list[str]:
    """Return the command, after downloading and building what it needs.

    Raises:
        CatlrError: Deno is not installed or does not start, or a download failed.
    """
    try:
        from deno import find_deno_bin  # type: ignore[import-untyped]

        executable = find_deno_bin()
    except (ImportError, FileNotFoundError):
        raise CatlrError(
            'Nothing was run, because the sandbox is not installed. Run pip install ".[homework]" '
            "in catlr's directory. To check your own code without it, use catlr check --no-sandbox."
        ) from None
    try:
        bundle = prepare_bundle()
    except DownloadError as error:
        raise DownloadError(
            f"Nothing was run, because the sandbox is incomplete. {error}. Run catlr fetch while "
            "online. To check your own code without it, use catlr check --no-sandbox."
        ) from error
    inputs = [SANDBOX_DIRECTORY / "worker.js", bundle]
    snapshot = bundle.with_suffix(".snapshot")
    if not snapshot.exists():
        write_atomically(snapshot, _build_snapshot(_format_command(executable, inputs)))
    return _format_command(executable, [*inputs, snapshot])


def create_environment(directory: Path) -> dict[str, str]:
    """Return Deno's whole environment, which keeps its own caches in `directory`."""
    inherited = {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
    directories = dict.fromkeys(("DENO_DIR", "TMPDIR", "TEMP"), str(directory))
    return inherited | directories | {"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}


def _format_command(executable: str, inputs: list[Path]) -> list[str]:
    paths = [str(path.absolute()) for path in inputs]
    # host.js revokes this after it has read `paths`. Deno cannot list a path that has a comma.
    return [
        executable,
        "run",
        *DENO_OPTIONS,
        "--allow-read",
        str(SANDBOX_DIRECTORY / "host.js"),
        *paths,
    ]


def _build_snapshot(command: list[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="catlr-") as directory:
        environment = create_environment(Path(directory))
        result = subprocess.run(command, cwd=directory, env=environment, capture_output=True)
    if result.returncode:
        raise CatlrError(f"The sandbox did not start: {result.stderr.decode(errors='replace')}")
    return result.stdout
