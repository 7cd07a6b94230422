"""Selects a command, and turns its errors into messages and exit codes.

Each command is a module in this package, with `add_arguments(parser)` and `run_command(arguments)`.
Only the selected one is imported, which keeps `catlr --help` fast.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from catlr.errors import CatlrError, describe_error
from catlr.io.text import escape_control_characters

EXIT_FAILURE = 1
EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE

COMMANDS = {
    "app": "start the web app; takes Streamlit's options",
    "fetch": "download the course set, the networks and the homework's runtime",
    "train": "train a model, and report its accuracy",
    "evaluate": "score a model on a labelled dataset",
    "predict": "print path,label,probability for each image",
    "export": "write a model as one ONNX file",
    "watch": "report each visit of a cat to a camera, stream or video",
    "review": "open a page of a camera's visits, to browse and label them",
    "enroll": "learn to name your cats, from one directory of images per cat",
    "homework": "write the exercise as a notebook and a Python file",
    "check": "check solutions to the exercise, and name their mistakes",
    "grade": "grade a class's submissions, and write marks and feedback",
}


class ArgumentParser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> None:
        sys.stdout.write(self.format_help())  # argparse would ignore a write error

    def error(self, message: str) -> NoReturn:
        """Quote a misplaced argument safely: a URL may hold a password or a token."""
        super().error(escape_control_characters(re.sub(r"(?<=://)\S+", "…", message)))


def main(argv: list[str], context: Callable[[], AbstractContextManager[None]] = nullcontext) -> int:
    """Run the command in `argv` inside `context`, and return its exit code.

    Raises:
        SystemExit: After --help, or with code 2 after a usage error.
    """
    warnings.filterwarnings("ignore", module="PIL")  # about metadata that catlr does not use
    try:
        run_command = _parse_command(argv)
        with context():
            return run_command()
    except BrokenPipeError:  # the reader, such as `head`, has all that it needs
        return EXIT_BROKEN_PIPE
    except (CatlrError, OSError, MemoryError) as error:
        print(f"catlr: {escape_control_characters(_format_error(error))}", file=sys.stderr)
        return EXIT_FAILURE


def _parse_command(argv: list[str]) -> Callable[[], int]:
    if argv[:1] == ["app"]:  # Streamlit parses its own options
        return partial(import_module("catlr.cli.app").run_app, argv[1:])
    parser = ArgumentParser(
        prog="catlr", description="Logistic regression as a one-neuron network: is it a cat?"
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary)
        if name in argv[:1]:
            module = import_module(f"catlr.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run_command)
    arguments = parser.parse_args(argv)
    return partial(arguments.run_command, arguments)


def _format_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this input."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {describe_error(error)}"
    return describe_error(error)
