"""One visitor's session, as plain data."""

from dataclasses import dataclass, field
from functools import reduce

from catlr.datasets.classes import CAT_CLASSES
from catlr.datasets.collection import ImageCollection
from catlr.sessions.classroom_state import ClassroomState
from catlr.sessions.homework_state import HomeworkState
from catlr.sessions.lesson_state import LessonState
from catlr.sessions.live_state import LiveState
from catlr.sessions.predict_state import PredictState
from catlr.training.run import History
from catlr.training.settings import Settings

DEFAULT_SOURCE = "starter"
BUILT_IN_SOURCES = (DEFAULT_SOURCE, "course")
OWN_SOURCE = "own"
OWN_DATASET_NAME = "my pictures"
TRANSIENT_FIELDS = ("page", "is_presenting", "notices")  # not saved in the browser


@dataclass(eq=False)
class SessionState:
    """Everything that a visitor chose, uploaded or produced.

    The browser saves it (see `document.py`), so a field holds only what `serialization.py` can
    encode. Renaming or retyping one needs a migration (see `restoration.py`). Whatever can be
    recomputed, or holds a lock or a generator, belongs in `caches.py`.
    """

    page: str = ""
    source: str = DEFAULT_SOURCE  # one of BUILT_IN_SOURCES, or OWN_SOURCE
    settings: Settings = field(default_factory=Settings)
    threshold: float = 0.5
    is_presenting: bool = False
    notices: list[str] = field(default_factory=list)  # Markdown; shown once, above the page

    pinned_runs: dict[str, History] = field(default_factory=dict)
    collection: ImageCollection = field(
        default_factory=lambda: ImageCollection(OWN_DATASET_NAME, CAT_CLASSES)
    )
    trial_image: bytes | None = None  # on which My pictures tries the model

    lesson: LessonState = field(default_factory=LessonState)
    classroom: ClassroomState = field(default_factory=ClassroomState)
    homework: HomeworkState = field(default_factory=HomeworkState)
    live: LiveState = field(default_factory=LiveState)
    predict: PredictState = field(default_factory=PredictState)

    @property
    def uses_own_images(self) -> bool:
        return self.source == OWN_SOURCE

    def set_field(self, path: str, value: object) -> None:
        """Assign `value` to the field at the dotted `path`, such as "lesson.step"."""
        *parents, name = path.split(".")
        setattr(reduce(getattr, parents, self), name, value)
