"""catlr fetch: download everything that is needed offline."""

from argparse import ArgumentParser, Namespace

from catlr.cli.console import print_message
from catlr.datasets import course
from catlr.errors import CatlrError
from catlr.features.registry import list_backbones
from catlr.homework.sandbox import packages


def add_arguments(parser: ArgumentParser) -> None:
    """The command has no arguments."""


def run_command(arguments: Namespace) -> int:
    """Attempt each download. Return 1 if any failed."""
    downloads = {
        "course set": course.download_files,
        **{f"{each.name} network": each.download_weights for each in list_backbones()},
        "homework runtime": packages.download_packages,
    }
    exit_code = 0
    for name, download in downloads.items():
        try:
            download()
            print_message(f"The {name} is ready for use offline.")
        except CatlrError as error:
            print_message(f"catlr: {error}")
            exit_code = 1
    return exit_code
