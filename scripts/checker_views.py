"""Altered copies of a training image, as a camera or its motion detector would deliver it.

Both classes get the same lighting, blur and noise, so that none of them is evidence for a cat.
"""

import io
import math
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from catlr.monitoring.boxes import Box

WIDE_SIZE = (1024, 576)  # a 1080p still, as `read_image` reduces it


def degrade_image(image: Image.Image, rng: Random) -> Image.Image:
    """Return `image` in infrared, dim or ordinary light, with blur, noise and compression."""
    lighting = rng.choice(["colour", "colour", "dim", "infrared", "infrared", "pink"])
    if lighting in ("infrared", "pink"):
        grey = image.getchannel("R") if rng.random() < 0.5 else image.convert("L")
        midtone = (150, 105, 150) if lighting == "pink" else (128, 128, 128)  # no infrared filter
        image = ImageOps.colorize(grey, "black", "white", midtone)
    image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 1)))
    gain = rng.uniform(0.25, 0.6) if lighting == "dim" else rng.uniform(0.6, 1.3)
    noise = np.random.default_rng(rng.getrandbits(32)).normal(size=(image.height, image.width, 1))
    pixels = gain * np.asarray(image) + rng.uniform(0, 4) * noise
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
        file, "JPEG", quality=rng.randint(35, 90)
    )
    return Image.open(file).convert("RGB")


def crop_randomly(image: Image.Image, min_side: float, max_side: float, rng: Random) -> Image.Image:
    """Return a part whose sides are between those fractions of the image's, at a crop's size."""
    width, height = (side * rng.uniform(min_side, max_side) for side in image.size)
    left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
    part = image.crop((left, top, left + width, top + height))
    return ImageOps.scale(part, rng.uniform(130, 220) / math.sqrt(width * height))


def draw_close_view(image: Image.Image, rng: Random) -> Image.Image:
    """Return most of `image`, small and degraded, and sometimes turned as if seen from above."""
    view = ImageOps.mirror(crop_randomly(image, 0.75, 1, rng))
    return degrade_image(
        view.rotate(rng.choices([0, 90, 180, 270], [9, 1, 1, 1])[0], expand=True), rng
    )


def draw_background_view(image: Image.Image, rng: Random) -> Image.Image:
    """Return a small part of an image without a cat, as a moving shadow or leaf would select."""
    return degrade_image(crop_randomly(image, 0.1, 0.45, rng), rng)


def draw_wide_view(image: Image.Image, background: Image.Image, rng: Random) -> Image.Image:
    """Return `background` with `image` as a small part of it."""
    scale = rng.uniform(0.45, 1)
    scene = ImageOps.fit(background, [round(scale * side) for side in WIDE_SIZE])
    part = ImageOps.contain(image, [round(scene.width * rng.uniform(0.16, 0.45))] * 2)
    mask = Image.new("L", part.size)
    ImageDraw.Draw(mask).ellipse((0, 0, *part.size), 255)
    corner = rng.randrange(scene.width - part.width), rng.randrange(scene.height - part.height)
    scene.paste(part, corner, mask.filter(ImageFilter.GaussianBlur(3)))
    return degrade_image(scene, rng) if rng.random() < 0.5 else scene


def draw_part_view(image: Image.Image, rng: Random) -> Image.Image:
    """Return a part of an animal or a person that is close to the camera, often in fast motion."""
    part = crop_randomly(image, 0.25, 0.65, rng)
    blur = ImageFilter.BoxBlur((rng.uniform(0, 4), 0))
    return degrade_image(part.rotate(rng.choice([0, 0, 90, 270]), expand=True).filter(blur), rng)


def draw_surroundings_view(
    image: Image.Image, is_cat: np.ndarray, rng: Random
) -> Image.Image | None:
    """Return the largest square found beside the cells `is_cat` (rows, columns), if there is one.

    Without these, a floor or a sofa would itself be evidence for a cat.
    """
    cell_side = image.width / is_cat.shape[1]
    for side in range(min(is_cat.shape), min(is_cat.shape) // 3, -1):
        windows = np.lib.stride_tricks.sliding_window_view(is_cat, (side, side))
        if len(corners := np.argwhere(~windows.any(axis=(2, 3)))):
            top, left = corners[rng.randrange(len(corners))]
            part = image.crop(tuple(cell_side * np.array([left, top, left + side, top + side])))
            return degrade_image(crop_randomly(part, 0.85, 0.95, rng), rng)
    return None


def draw_peak_view(image: Image.Image, scores: np.ndarray, rng: Random) -> Image.Image:
    """Return the square around the cells with the highest `scores` (rows, columns)."""
    rows, columns = np.nonzero(scores > scores.max() - 2)
    corners = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    box = Box(*corners / (scores.shape[::-1] * 2))
    side = max(60, rng.uniform(1.2, 2.2) * max(box.width * image.width, box.height * image.height))
    view = box.resize_to(side / image.width, side / image.height)
    part = image.crop(tuple(np.multiply(view, image.size * 2)))
    return degrade_image(crop_randomly(part, 0.9, 1, rng), rng)
