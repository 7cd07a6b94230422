import io
import struct
import zlib

import numpy as np
import pi_heif
import pytest
from PIL import Image, ImageOps, UnidentifiedImageError

from catlr import CatlrError, read_image, roll, unroll
from catlr.errors import LimitError
from catlr.io.images import encode_image
from harness.paths import load_sample
from tests.helpers import IMAGE_FIXTURES_DIRECTORY, make_noise_image


def make_png(bit_depth, color_type, width, row, transparent_color):
    def make_chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, 1, bit_depth, color_type, 0, 0, 0)
    chunks = {
        b"IHDR": header,
        b"tRNS": transparent_color,
        b"IDAT": zlib.compress(b"\0" + row),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(make_chunk(*item) for item in chunks.items())


def open_reference(path):
    """Open `path` with Pillow alone, or with pi_heif if Pillow has no decoder for it."""
    try:
        return Image.open(path)
    except UnidentifiedImageError:
        return pi_heif.HeifImageFile(path)


def compute_mean_difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def test_format_samples_match_reference_decoding(shared_directory):
    files = sorted((shared_directory / "formats").glob("*/*"))
    assert len(files) > 60
    for file in files:
        image, original = read_image(file), ImageOps.exif_transpose(open_reference(file))
        assert image.mode == "RGB" and max(image.size) <= 1024, file
        assert image.width / image.height == pytest.approx(original.width / original.height, 0.01)
        if not original.mode.startswith("I"):  # 16-bit grayscale is tested separately
            white = Image.new("RGBA", original.size, "white")
            expected = Image.alpha_composite(white, original.convert("RGBA")).convert("RGB")
            assert compute_mean_difference(image.resize((16, 16)), expected.resize((16, 16))) < 6, (
                file
            )


def test_all_eight_exif_orientations_decode_alike(shared_directory):
    upright, *others = map(
        read_image, sorted((shared_directory / "formats/exif_orientation").iterdir())
    )
    assert len(others) == 7
    assert max(compute_mean_difference(upright, other) for other in others) < 3


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", [2, 3, 6, 7])
def test_orientation_is_applied_exactly_once(format, orientation):
    upright, exif = load_sample("cat").resize((96, 64)), Image.Exif()
    exif[0x0112] = orientation
    transpose = Image.Transpose
    inverse = {
        2: transpose.FLIP_LEFT_RIGHT,
        3: transpose.ROTATE_180,
        6: transpose.ROTATE_90,
        7: transpose.TRANSVERSE,
    }
    if format == "HEIF":  # the same image, encoded by pillow-heif, since pi-heif only decodes
        data = (IMAGE_FIXTURES_DIRECTORY / f"orientation-{orientation}.heic").read_bytes()
    else:
        data = encode_image(upright.transpose(inverse[orientation]), format, exif=exif.tobytes())
    image = read_image(data)
    assert compute_mean_difference(image, upright) < 8
    assert read_image(image).tobytes() == image.tobytes()


@pytest.mark.parametrize("mode", Image.MODES)
def test_every_mode_converts_to_rgb(mode):
    image = read_image(Image.new(mode, (5, 4)))
    assert (image.mode, image.size) == ("RGB", (5, 4))


def test_16_bit_grayscale_applies_transparency_before_truncation():
    data = make_png(16, 0, 3, struct.pack(">3H", 0x1234, 0x1235, 0xF2FF), struct.pack(">H", 0x1234))
    assert np.asarray(read_image(data))[0, :, 0].tolist() == [255, 0x12, 0xF2]


def test_16_bit_color_preserves_transparency():
    color = struct.pack(">3H", 0x1234, 0x5678, 0x9ABC)
    data = make_png(16, 2, 2, color + struct.pack(">3H", 0x3400, 0x7800, 0xBC00), color)
    assert np.asarray(read_image(data))[0].tolist() == [[255, 255, 255], [0x34, 0x78, 0xBC]]


def test_transparency_is_composited_on_white():
    data = encode_image(Image.new("RGBA", (2, 2), (255, 0, 0, 128)), "PNG")
    assert read_image(data).getpixel((0, 0)) == (255, 127, 127)


def test_animation_returns_first_frame():
    red, blue = (Image.new("RGB", (4, 4), color) for color in ("red", "blue"))
    data = encode_image(red, "GIF", save_all=True, append_images=[blue])
    assert read_image(data).getpixel((0, 0)) == (255, 0, 0)


def test_icc_profile_is_applied_unless_invalid(shared_directory):
    p3_profile = Image.open(shared_directory / "formats/libavif/apple_gainmap_new.jpg").info[
        "icc_profile"
    ]
    image = Image.new("RGB", (2, 2), (200, 100, 50))
    converted = read_image(encode_image(image, "PNG", icc_profile=p3_profile)).getpixel((0, 0))
    assert converted == pytest.approx((215, 93, 31), abs=2)  # Display P3 to sRGB
    assert read_image(encode_image(image, "PNG", icc_profile=b"junk")).getpixel((0, 0)) == (
        200,
        100,
        50,
    )


def test_path_bytes_and_file_object_decode_identically(tmp_path):
    (path := tmp_path / "really a png.JPG").write_bytes(data := make_noise_image(0))
    file = io.BytesIO(data)
    assert len({read_image(s).tobytes() for s in (path, str(path), data, file, file)}) == 1


@pytest.mark.parametrize(
    "data", [b"", b"hello", make_noise_image(0, (99, 99), "JPEG")[:2000], b"%!PS-Adobe-3.0"]
)
def test_invalid_file_raises_catlr_error(data):
    with pytest.raises(CatlrError):
        read_image(data)


def test_200_megapixel_jpeg_is_decoded_at_reduced_scale():
    assert read_image(encode_image(Image.new("L", (16320, 12240), 90), "JPEG")).size == (1024, 768)


def test_progressive_jpeg_counts_at_full_resolution(monkeypatch):
    monkeypatch.setenv("CATLR_MAX_MEGAPIXELS", "2")
    image = Image.new("L", (2000, 2000))
    assert read_image(encode_image(image, "JPEG")).size == (1000, 1000)
    with pytest.raises(LimitError, match=r"4 megapixels.*CATLR_MAX_MEGAPIXELS"):
        read_image(encode_image(image, "JPEG", progressive=True))


def test_unroll_is_row_major_and_roll_inverts_it():
    images = np.random.default_rng(0).integers(0, 256, (5, 64, 64, 3))
    X = unroll(images)
    assert X.shape == (12288, 5)
    assert X[(10 * 64 + 7) * 3 + 2, 4] == images[4, 10, 7, 2]
    np.testing.assert_array_equal(roll(X), images)
    np.testing.assert_array_equal(roll(unroll(images[0])), images[0])
