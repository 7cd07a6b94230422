"""The exported checker, against catlr itself: python -m benchmarks.export"""

import io
import itertools
import os

import numpy as np
from PIL import Image

import catlr
from benchmarks.support.timing import report_result
from catlr.io.images import encode_image
from catlr.models.export import export_onnx
from harness.paths import SHARED_DIRECTORY

GOALS = {
    (154, 154): 1e-4,
    (200, 150): 0.02,
    (1400, 1050): 0.02,
    (1920, 1080): 0.02,
    (4032, 3024): 0.02,
}
IMAGE_COUNT = 8  # of each size
TILE_SIZE = (400, 300)


def compose_mosaic(size, paths, rng):
    """Return a JPEG file that has fine detail at any size, unlike an enlarged photo."""
    mosaic = Image.new("RGB", size)
    for corner in itertools.product(*map(range, (0, 0), size, TILE_SIZE)):
        mosaic.paste(Image.open(rng.choice(paths)).resize(TILE_SIZE), corner)
    return encode_image(mosaic, "JPEG", quality=92)


def main():
    """Report a quarter of the logits' difference: the worst case, at a probability of 0.5."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    model, rng = catlr.checker(), np.random.default_rng(0)
    session = onnxruntime.InferenceSession(export_onnx(model))
    paths = sorted((SHARED_DIRECTORY / "photos/test").glob("*/*"))
    for size, goal in GOALS.items():
        rows = []
        for _ in range(IMAGE_COUNT):
            jpeg = compose_mosaic(size, paths, rng)
            pixels = np.asarray(Image.open(io.BytesIO(jpeg)))
            rows.append([*session.run(None, {"image": pixels}), *model.probability([pixels, jpeg])])
        exported, *others = np.log(np.transpose(rows) / (1 - np.transpose(rows)))
        for source, logits in zip(("same pixels", "JPEG file"), others, strict=True):
            difference = np.abs(logits - exported).max() / 4
            label = f"{size[0]}×{size[1]}, against catlr on the {source}"
            report_result(label, 1e6 * difference, "e-6", at_most=round(1e6 * goal))


if __name__ == "__main__":
    main()
