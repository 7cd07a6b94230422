"""Scenes whose "cat" is a red square, and pixel models for them, which need no backbone."""

import numpy as np
from PIL import Image

from catlr import Model
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.pipeline import Pipeline
from harness.clips import Visit, compose_frames

SIZE = (640, 360)
CENTER = ((0.5, 0.5), (0.5, 0.5))
RED, MAGENTA, GREEN = (250, 10, 10), (220, 10, 150), (10, 240, 10)
TEXTURE = np.random.default_rng(0).integers(150, 220, (9, 16), dtype=np.uint8)
ROOM = Image.fromarray(TEXTURE).resize(SIZE, Image.Resampling.BICUBIC).convert("RGB")


def build_color_model(channel_weights, b, classes):
    return Model(np.tile(channel_weights, 64 * 64) / 64**2, b, classes)


# Grey scores −8. RED and MAGENTA score 4 to 14, by how much of the view they fill.
RED_MODEL = build_color_model([24, -24, 0], -8, ("not cat", "cat"))
IDENTITY_MODEL = build_color_model([0, -20, 20], -5, ("Felix", "Tom"))  # Tom is magenta


def build_visit(start, end, path=((0.2, 0.5), (0.6, 0.5)), color=RED, side=90):
    return Visit(Image.new("RGBA", (side, side), color), start, end, path)


def compose_scene(visits, duration, frame_rate=5, room=ROOM, **options):
    return compose_frames(room, visits, duration, frame_rate, **{"size": SIZE} | options)


def run_pipeline(pipeline, images, frame_rate=5):
    """Return the events for `images`, with those of closing the pipeline."""
    events = []
    for index, image in enumerate(images):
        events += pipeline.process_frame(wrap_image(image, index / frame_rate, 0))
    return events + pipeline.close_events()


def find_visits(images, model=RED_MODEL, frame_rate=5, **options):
    """Return (label, start offset, end offset) for each visit, in the order of their ends."""
    events = run_pipeline(Pipeline(model, **options), images, frame_rate)
    visits, starts = [], {}
    for event in events:
        if event.kind == "start":
            starts[event.visit_id] = event.offset
        else:
            visits.append((event.label, starts.pop(event.visit_id), event.offset))
    assert not starts
    return visits
