"""One tab's session, as plain data: its address, and its copy of the browser's workspace."""

from dataclasses import dataclass, field
from functools import reduce

from catlr.sessions.classroom_state import ClassroomState
from catlr.sessions.homework_state import HomeworkState
from catlr.sessions.lesson_state import LessonState
from catlr.sessions.live_state import LiveState
from catlr.sessions.predict_state import PredictState
from catlr.sessions.project_state import Project
from catlr.sessions.serialization import Blob
from catlr.sessions.upload_state import Upload, Version1Workspace
from catlr.training.settings import Settings

DEFAULT_SOURCE = "starter"
BUILT_IN_SOURCES = (DEFAULT_SOURCE, "course")
OWN_SOURCE = "own"  # the project `project_id`
CURVE_NAMES = ("train_cost", "test_cost", "train_accuracy", "test_accuracy")
FIRST_PROJECT_ID = "first"  # constant, so that two new tabs add to the same project


@dataclass(frozen=True)
class Pin:
    """A pinned run. Each curve is a float64 vector, indexed by step."""

    description: str
    time: float  # when it was pinned; only the order matters
    curves: dict[str, Blob]  # by CURVE_NAMES


@dataclass(eq=False)
class SessionState:
    """Everything that a visitor chose, uploaded or produced.

    The browser saves every field that is not in its class's UNSAVED_FIELDS: see `records.py`.
    Whatever can be recomputed, or holds a lock or a generator, belongs in `caches.py`.
    """

    UNSAVED_FIELDS = (
        *("page", "source", "project_id", "settings", "threshold", "is_presenting", "image_id"),
        *("notices", "removed_pins"),
    )

    page: str = ""
    source: str = DEFAULT_SOURCE  # one of BUILT_IN_SOURCES, or OWN_SOURCE
    project_id: str = ""  # empty until a page needs a project
    settings: Settings = field(default_factory=Settings)
    threshold: float = 0.5
    is_presenting: bool = False
    image_id: str = ""  # Explore's image
    notices: list[str] = field(default_factory=list)  # Markdown; shown until the next action
    removed_pins: dict[str, Pin] = field(default_factory=dict)  # for Undo

    projects: dict[str, Project] = field(default_factory=dict)
    pins: dict[str, Pin] = field(default_factory=dict)
    rooms: dict[str, ClassroomState] = field(default_factory=dict)
    room_id: str = ""  # the one of `rooms` that every tab takes part in
    lesson: LessonState = field(default_factory=LessonState)
    homework: HomeworkState = field(default_factory=HomeworkState)
    live: LiveState = field(default_factory=LiveState)
    predict: PredictState = field(default_factory=PredictState)

    uploads: dict[str, Upload] = field(default_factory=dict)  # not applied yet
    ambiguous_uploads: dict[str, Upload] = field(default_factory=dict)  # until a reading is chosen
    upload_errors: dict[str, str] = field(default_factory=dict)  # by selection; until dismissed
    downloads: dict[str, Blob] = field(default_factory=dict)  # the browser saves each as a file
    version_1: dict[str, Version1Workspace] = field(default_factory=dict)  # not migrated yet

    @property
    def uses_own_images(self) -> bool:
        return self.source == OWN_SOURCE

    @property
    def classroom(self) -> ClassroomState:
        """The current room; outside one, an empty state."""
        return self.rooms.get(self.room_id) or ClassroomState()

    @property
    def project(self) -> Project:
        """The tab's project; an empty one if it does not exist yet."""
        return self.projects.get(self.project_id) or Project()

    def list_project_ids(self) -> list[str]:
        """Return the ids of the projects, oldest first."""
        return sorted(self.projects, key=lambda key: (self.projects[key].created_time, key))

    def set_field(self, path: str, value: object) -> None:
        """Assign `value` to the field at the dotted `path`, such as "lesson.step"."""
        *parents, name = path.split(".")
        setattr(reduce(getattr, parents, self), name, value)
