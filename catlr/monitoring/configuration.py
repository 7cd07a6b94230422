"""A pipeline's models and areas: the command's options, or else what was taught in `review`."""

from dataclasses import dataclass, replace
from pathlib import Path

from catlr.errors import CatlrError
from catlr.models.checker import checker
from catlr.models.model import Model, load_model
from catlr.monitoring import layout
from catlr.monitoring.boxes import Box
from catlr.monitoring.identification import Identifier, load_identifier
from catlr.monitoring.journal import read_signature
from catlr.monitoring.labels import read_labels
from catlr.monitoring.pipeline import Pipeline

TAUGHT_PATHS = (layout.LABELS_PATH, layout.CHECKER_PATH, layout.IDENTIFIER_PATH)


@dataclass(frozen=True)
class Configuration:
    """The command's options. One that is None takes its value from `directory`."""

    directory: Path
    model: Model | None = None
    threshold: float | None = None
    identifier: Identifier | None = None
    zone: Box | None = None
    exclusions: tuple[Box, ...] = ()  # in addition to those of `directory`

    def read_signature(self) -> object:
        """Return a value that changes whenever `review` has written something new."""
        return [read_signature(self.directory / path) for path in TAUGHT_PATHS]

    def build_pipeline(self) -> Pipeline:
        """Return a new pipeline. Raises `CatlrError` if a file in `directory` is unreadable."""
        labels, model, identifier = read_labels(self.directory), self.model, self.identifier
        try:
            if model is None:
                path = self.directory / layout.CHECKER_PATH
                model = load_model(path) if path.exists() else checker()
            if identifier is None:
                path = self.directory / layout.IDENTIFIER_PATH
                identifier = load_identifier(path) if path.exists() else None
        except CatlrError as error:
            raise CatlrError(f"{path}: {error} Start catlr review to rebuild it.") from error
        if self.threshold is not None:
            model = replace(model, threshold=self.threshold)
        exclusions = (*self.exclusions, *labels.exclusions)
        return Pipeline(model, self.zone or labels.zone, identifier, exclusions)

    def update_pipeline(self, pipeline: Pipeline) -> None:
        """Give `pipeline` the current models and areas. It keeps its open visits."""
        current = self.build_pipeline()
        pipeline.model, pipeline.identifier = current.model, current.identifier
        pipeline.zone, pipeline.exclusions = current.zone, current.exclusions

    def list_overrides(self) -> list[str]:
        """Return the options that take precedence over `review`."""
        values = {"--model": self.model, "--identify": self.identifier, "--zone": self.zone}
        return [option for option, value in values.items() if value is not None]
