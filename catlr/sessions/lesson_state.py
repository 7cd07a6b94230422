"""A visitor's progress through the lesson."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Answer:
    """A visitor's first choice for one question, and the correct option at that time."""

    prompt: str
    option: str
    correct_option: str

    @property
    def is_correct(self) -> bool:
        return self.option == self.correct_option


@dataclass
class LessonState:
    UNSAVED_FIELDS = ("step",)

    step: int = 1  # the 1-based index in catlr.lesson.steps.STEPS
    # By question id; that of an experiment ends with ":" and the dataset, as in "…:course".
    answers: dict[str, Answer] = field(default_factory=dict)
