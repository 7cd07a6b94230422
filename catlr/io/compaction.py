"""The copy of an uploaded image that is kept in memory: bounded in size, and without metadata."""

import io

from PIL import ExifTags, Image

from catlr.io import jpeg
from catlr.io.formats import open_image
from catlr.io.images import MAX_SIDE, encode_image, read_image

MAX_LOSSLESS_BYTES = 500_000
JPEG_QUALITY = 92


def compact_image(data: bytes) -> tuple[bytes, Image.Image, Image.Image]:
    """Return a JPEG or PNG copy of `data`, and what `read_image` gives for the copy and for `data`.

    Its pixels are those of `data`, unless that takes more than `MAX_LOSSLESS_BYTES`: then it is a
    new JPEG, of the size that `read_image` gives. Compacting a compact file changes nothing.

    Raises:
        CatlrError: As `read_image` does.
    """
    image = read_image(data)
    if data.startswith(jpeg.SIGNATURE):
        original = open_image(io.BytesIO(data))
        orientation = original.getexif().get(ExifTags.Base.Orientation, 1)
        lossless = jpeg.remove_metadata(data, int(orientation) if orientation in range(1, 9) else 1)
        if max(original.size) <= MAX_SIDE:  # a new JPEG would save little, at a loss each time
            return lossless, image, image
    else:
        lossless = encode_image(image, "PNG", compress_level=1)
    if len(lossless) <= MAX_LOSSLESS_BYTES:
        return lossless, image, image
    lossy = encode_image(image, "JPEG", quality=JPEG_QUALITY)
    return lossy, read_image(lossy), image
