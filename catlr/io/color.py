"""Conversions of any decoded image to opaque 8-bit sRGB."""

import io
import math
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms

FULL_SCALES = (1, 255, 65535)  # the conventional values of white
# How far a full scale applies, from 0 to 1, by log2(maximum / full scale); linear in between.
OCTAVES, FULL_SCALE_WEIGHTS = (-2, -1, 0, 1), (0, 1, 1, 0)


def convert_to_8_bit(image: Image.Image) -> Image.Image:
    """Return 16-bit, 32-bit or floating-point grayscale as 8-bit. Pillow would clip the values.

    Such files do not state their range. It is a conventional one if the values fill at least half
    of that, and their minimum to their maximum if they are far from any. The range changes
    continuously between the two, so that similar images stay similar.
    """
    values = np.asarray(image)
    if image.mode == "F":
        values = np.nan_to_num(values, posinf=0, neginf=0)
    black, white = float(values.min()), float(values.max())
    if white > 0:
        full_scale = min(FULL_SCALES, key=lambda scale: abs(math.log2(white / scale)))
        weight = float(np.interp(math.log2(white / full_scale), OCTAVES, FULL_SCALE_WEIGHTS))
        black = min(black, (1 - weight) * black)
        white = max(white, white ** (1 - weight) * full_scale**weight)
    gray = (values.astype(float) - black) * (256 / ((white - black) or 1))
    gray = gray.clip(0, 255).astype(np.uint8)
    if "transparency" in image.info:
        gray[values == image.info["transparency"]] = 255
    return Image.fromarray(gray)


def composite_on_white(image: Image.Image) -> Image.Image:
    """Return an image that has transparency as RGB, over a white background."""
    if image.mode != "RGBA":
        image = image.convert("LA" if image.mode == "La" else "RGBA")
    background = Image.new("RGB", image.size, "white")
    background.paste(image, mask=image)
    return background


def convert_to_srgb(image: Image.Image, icc_profile: bytes) -> Image.Image:
    """Apply `icc_profile`. Like an image viewer, ignore a profile that is invalid."""
    with suppress(OSError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
        if not ImageCms.getProfileDescription(source).startswith(("sRGB IEC", "sRGB\n")):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(source, srgb, image.mode, "RGB").apply(image)
    return image.convert("RGB")
