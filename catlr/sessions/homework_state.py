"""A visitor's homework."""

from dataclasses import dataclass


@dataclass
class HomeworkState:
    draft: str | None = None  # the script; None until the visitor edits the template
