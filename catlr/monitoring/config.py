"""Every value that tunes the pipeline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PipelineConfig:
    # Motion, in the grey levels (of 255) and the pixels of a frame's thumbnail
    min_difference: float = 12  # from the background; also the contrast below which a block is flat
    min_object_side: int = 7  # anything thinner is rain, an insect or noise
    max_changed_fraction: float = 0.5  # more is the lighting, or the camera itself has moved
    min_correlation: float = 0.5  # between two views of one block under different light

    # Views: the crops that the model classifies
    crop_padding: float = 1.2  # the side of a crop, relative to the longer side of its region
    crop_side: int = (
        320  # pixels; a crop has the area of this square, and a preview a quarter of it
    )
    peak_fraction: float = 0.04  # of the heat map's maximum: cells above it belong to the object
    views_per_second: float = 3  # previews, on average, which bounds the processor's load
    regions_per_frame: int = 2
    scan_interval: float = 10  # seconds between searches for an object that does not move

    # Tracks. A score is the model's logit minus that of its threshold.
    certain_score: float = 2.5  # 92% at a threshold of 0.5; two such frames confirm an object
    persistence_count: int = 10  # and so do this many that are merely positive
    hysteresis: float = 2  # how far below 0 a score may be for a motionless object, or a preview
    end_timeout: float = 5  # seconds for which an object may be missing
    scenery_delay: float = 300  # seconds; what has been in the same pose for this long is scenery


CONFIG = PipelineConfig()
