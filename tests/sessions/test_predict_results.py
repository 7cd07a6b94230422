import csv
from dataclasses import replace

import pytest
from PIL import Image

import catlr
from catlr.io.images import encode_image
from catlr.sessions.predict_results import compute_results, format_results_csv
from catlr.sessions.predict_uploads import load_images
from harness.paths import load_sample
from tests.helpers import MODEL_FIXTURES_DIRECTORY
from tests.sessions.tabs import Tab

PHOTO = encode_image(load_sample("cat").resize((2400, 1800)), "JPEG")
PIXEL_MODEL = catlr.load_model(MODEL_FIXTURES_DIRECTORY / "v1-pixels.npz")


def upload_files(files):
    """Return the images and the skipped files, as a later visit finds them."""
    (tab := Tab()).send_files("predict", files)
    tab = Tab(tab.store)
    return list(tab.run_page(load_images).values()), tab.session.predict.list_skipped_files()


def test_stored_image_has_the_probability_of_its_file(backbone_session):
    images, _ = upload_files({"photo.jpg": PHOTO})
    for model in (catlr.checker(), PIXEL_MODEL):
        [result] = compute_results(images, model)
        assert result.probability == pytest.approx(model.compute_probability(PHOTO), rel=1e-6)


def test_csv_has_models_verdicts_and_skipped_files():
    dark = encode_image(Image.new("RGB", (64, 64)), "PNG")
    images, skipped = upload_files(
        {"=1.jpg": PHOTO, "dark.png": dark, "a.jpg": b"x", "b/.DS_Store": b"x"}
    )
    model = replace(PIXEL_MODEL, threshold=PIXEL_MODEL.compute_probability(PHOTO))
    table = format_results_csv(images, skipped, {"tom.npz": model})
    rows = list(csv.DictReader(table.splitlines()))
    assert [(row["path"], row["model"], row["verdict"]) for row in rows] == [
        ("./=1.jpg", "tom.npz", "not sure"),
        ("dark.png", "tom.npz", "too dark"),
        ("a.jpg", "", "skipped"),
    ]
    assert rows[2]["error"].startswith("Not an image")
