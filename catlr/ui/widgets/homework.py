"""The download of the homework exercise, for work outside the browser."""

from catlr.homework.exercise import build_exercise_zip
from catlr.ui.widgets.downloads import render_download_button


def render_homework_download() -> None:
    """Show a button that downloads the notebook, the script and their images."""
    render_download_button("Download the homework", build_exercise_zip, "catlr-homework.zip")
