"""catlr review: serve a page on an output directory of `catlr watch`."""

import socket
import sys
import threading
from argparse import ArgumentParser, Namespace
from pathlib import Path

import psutil
import segno
import uvicorn

from catlr.cli.console import print_message
from catlr.errors import CatlrError, describe_error
from catlr.monitoring.layout import DEFAULT_DIRECTORY, LOG_PATH
from catlr.review.page import ReviewPage
from catlr.review.server import build_app, is_loopback, load_token

DEFAULT_PORT = 8600
SHUTDOWN_TIMEOUT = 1  # seconds; a browser keeps a paused clip's request open


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    description = "an output directory of catlr watch (default: %(default)s)"
    add(
        "directory",
        metavar="DIRECTORY",
        nargs="?",
        type=Path,
        default=DEFAULT_DIRECTORY,
        help=description,
    )
    description = "0.0.0.0 lets a phone connect, with a secret link (default: %(default)s)"
    add("--host", metavar="ADDRESS", default="127.0.0.1", help=description)
    add("--port", type=int, help=f"default: {DEFAULT_PORT}, or any free port if that is in use")


def run_command(arguments: Namespace) -> int:
    """Print the page's link, and serve it until the process is interrupted."""
    directory = arguments.directory
    if not (directory / LOG_PATH).is_file():
        raise CatlrError(f"{directory} has no {LOG_PATH}. Give an output directory of catlr watch.")
    page = ReviewPage(directory)
    with _open_socket(arguments.host, arguments.port) as listener:
        host, port = listener.getsockname()[:2]
        token = None if is_loopback(host) else load_token(directory)
        urls = [
            f"http://{address}:{port}/{token + '/' if token else ''}"
            for address in _list_addresses(host)
        ]
        print(*urls, sep="\n")
        warning = " Anyone who has it can see the camera." if token else ""
        print_message(f"Open the link in a browser.{warning} Ctrl-C stops catlr review.")
        if sys.stdout.isatty() and token:
            segno.make(urls[0], micro=False).terminal(compact=True)
        threading.Thread(target=page.trainer.run_loop, daemon=True).start()
        configuration = uvicorn.Config(
            build_app(page, token),
            log_level="error",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
        )
        uvicorn.Server(configuration).run([listener])
    return 0


def _open_socket(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return _open_socket(host, 0)
        raise CatlrError(
            f"Cannot listen on {host}, port {port}: {describe_error(error)}"
        ) from error


def _list_addresses(host: str) -> list[str]:
    """Return the hosts for a URL. A wildcard stands for each of the machine's network addresses."""
    addresses = [host]
    if host in ("0.0.0.0", "::"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        entries = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
        addresses = [
            entry.address
            for entry in entries
            if entry.family == family and "%" not in entry.address
        ]
        addresses = [address for address in addresses if not is_loopback(address)] or addresses
    return [f"[{address}]" if ":" in address else address for address in addresses]
