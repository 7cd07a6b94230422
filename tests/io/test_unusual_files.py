"""Files that Pillow alone would refuse or misread."""

import io
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from catlr import CatlrError, read_image
from catlr.errors import LimitError
from catlr.features.extraction import extract_features
from catlr.io.compaction import compact_image
from catlr.io.files import wrap_bytes
from catlr.io.images import encode_image
from harness.paths import load_sample
from tests.io.test_bad_input import corrupt_bytes

PHOTO = load_sample("cat").resize((96, 64))
FRAME = encode_image(PHOTO, "JPEG")
JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEG_OPTIONS)
def test_jpeg_without_end_marker_is_read_whole(options):
    data = encode_image(PHOTO, "JPEG", **options)
    assert read_image(data[:-2]).tobytes() == read_image(data).tobytes()


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}])
def test_jpeg_that_lacks_part_of_its_scan_is_rejected(options):
    data = encode_image(PHOTO, "JPEG", **options)
    for length in range(len(data) // 2, len(data) - 10):
        with pytest.raises(CatlrError, match="truncated"):
            read_image(data[:length])


def test_png_with_a_large_text_chunk_is_read():
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", " " * 2_000_000, zip=True)
    assert read_image(encode_image(PHOTO, "PNG", pnginfo=chunks)).tobytes() == PHOTO.tobytes()


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        *(("float32", *bounds) for bounds in [(0, 1), (0, 255), (-1, 1), (0, 1.02), (0, 5000)]),
        *(("int32", *bounds) for bounds in [(0, 255), (0, 65535), (-1000, 3000), (0, 10**9)]),
        *(("uint16", *bounds) for bounds in [(0, 255), (0, 4095), (0, 65535)]),
        *(("uint16", 0, high) for high in (1023, 4000, 4200, 16383)),
    ],
)
def test_deep_tiff_is_scaled_by_its_range(dtype, low, high):
    gray = np.asarray(ImageOps.autocontrast(PHOTO.convert("L")), int)
    values = (low + gray * (high - low) / 255).astype(dtype)
    image = read_image(encode_image(Image.fromarray(values), "TIFF"))
    assert np.abs(np.asarray(image)[..., 0] - gray).max() <= 1


@pytest.mark.parametrize(
    ("dtype", "first", "last"),
    [("uint16", 100, 65535), ("int32", 100, 1e6), ("float32", 0.01, 1e6)],
)
@pytest.mark.parametrize("darkest", [0, 0.3])
def test_one_percent_more_light_changes_a_deep_image_little(dtype, first, last, darkest):
    maxima = np.exp(np.arange(np.log(first), np.log(last), 0.01))
    ramps = (np.linspace([darkest * maximum], [maximum], 5).astype(dtype) for maximum in maxima)
    results = np.array([read_image(Image.fromarray(ramp)) for ramp in ramps], int)
    assert np.abs(np.diff(results, axis=0)).max() <= 8
    assert results.max(axis=(1, 2, 3)).min() >= 120


@pytest.mark.parametrize("full_scale", [1, 255])
def test_deep_tiff_within_a_conventional_range_keeps_its_contrast(full_scale):
    values = np.array([[0.2, 0.6, np.nan]], np.float32) * full_scale
    image = read_image(encode_image(Image.fromarray(values), "TIFF"))
    assert np.asarray(image)[0, :, 0].tolist() == [51, 153, 0]


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *(("mp4", "mpeg4"), ("mov", "mpeg4"), ("matroska", "mpeg4"), ("avi", "mpeg4")),
        *(("mpegts", "mpeg2video"), ("mpeg", "mpeg2video"), ("flv", "flv"), ("asf", "wmv2")),
        *(("mjpeg", "mjpeg"), ("mpjpeg", "mjpeg")),
    ],
)
def test_video_is_rejected_with_the_command_for_it(container, codec):
    import av

    with av.open(buffer := io.BytesIO(), "w", format=container) as output:
        stream = output.add_stream(codec, 25, width=96, height=64)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for frame in [*(av.VideoFrame.from_image(PHOTO) for _ in range(3)), None]:
            output.mux(stream.encode(frame))
    with pytest.raises(CatlrError, match="`catlr watch`"):
        read_image(buffer.getvalue())


def test_oversized_video_is_reported_as_a_video(monkeypatch):
    monkeypatch.setenv("CATLR_MAX_PICTURE_MB", "1")
    with pytest.raises(CatlrError, match="`catlr watch`"):
        wrap_bytes("clip.mjpeg", FRAME * 1000).read()


@pytest.mark.parametrize(
    "data",
    [
        encode_image(PHOTO, "MPO", save_all=True, append_images=[PHOTO]),
        FRAME + b"\0\0\0\x18ftypmp42" + bytes(100),
        FRAME + encode_image(PHOTO.resize((48, 32)), "JPEG"),
    ],
    ids=["MPO", "motion photo", "appended preview"],
)
def test_photo_with_appended_media_is_read_and_compacted_without_them(data):
    assert read_image(data).tobytes() == read_image(FRAME).tobytes()
    assert compact_image(data)[0] == FRAME


def test_pillow_pixel_limit_is_restored_and_still_applies_to_gif():
    pillow_limit, gif = Image.MAX_IMAGE_PIXELS, bytearray(encode_image(PHOTO, "GIF"))
    read_image(FRAME)
    assert pillow_limit == Image.MAX_IMAGE_PIXELS
    offset = gif.index(b",\0\0\0\0\x60\0\x40\0")  # the frame's position and size
    gif[offset + 5 : offset + 9] = b"\xff" * 4
    with pytest.raises(LimitError, match="CATLR_MAX_MEGAPIXELS"):
        read_image(bytes(gif))


def test_compact_file_has_the_returned_pixels_and_is_stable(shared_directory):
    for path in sorted((shared_directory / "formats").glob("*/*")):
        data, image, _ = compact_image(path.read_bytes())
        assert read_image(data).tobytes() == image.tobytes(), path
        assert compact_image(data)[0] == data, path
        assert set(Image.open(io.BytesIO(data)).getexif()) <= {0x0112}, path
        assert len(data) <= 500_000 and b"xmpmeta" not in data, path


@pytest.mark.parametrize("options", JPEG_OPTIONS)
def test_corrupt_jpeg_that_is_readable_stays_so_when_compacted(options):
    original, results = encode_image(PHOTO, "JPEG", comment="note", **options), {}
    for seed in range(300):
        with suppress(CatlrError):
            results[seed] = compact_image(corrupt_bytes(original, seed))[:2]
    assert results
    for seed, (data, image) in results.items():
        assert read_image(data).tobytes() == image.tobytes(), seed


@pytest.mark.parametrize("image", [Image.new("RGB", (0, 5)), np.zeros((0, 5, 3), np.uint8)])
def test_empty_image_is_rejected(image):
    with pytest.raises(CatlrError, match="no pixels"):
        extract_features(image, "pixels")
