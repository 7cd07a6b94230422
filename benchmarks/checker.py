"""The cat checker's errors, by group: python -m benchmarks.checker"""

import pandas as pd

import catlr
from benchmarks.support.timing import report_result
from catlr.linear.metrics import compute_balanced_error
from harness.paths import SHARED_DIRECTORY


def main():
    photos = pd.read_csv(SHARED_DIRECTORY / "photos.csv").query("path.str.startswith('test/')")
    is_cat = photos.path.str.startswith("test/cat/").to_numpy()
    probability = catlr.checker().probability(
        SHARED_DIRECTORY / "photos" / path for path in photos.path
    )
    photos["wrong"] = (probability > 0.5) != is_cat
    photos["not sure"] = (probability >= 0.3) & (probability <= 0.7)
    small = photos[photos.cat_area_fraction.lt(0.2) & is_cat].assign(group="cat under 20% of frame")
    groups = pd.concat([photos, small]).groupby("group")
    print(groups[["wrong", "not sure"]].sum().assign(photos=groups.size()))
    pixel_model = catlr.train(catlr.load_dataset()).model
    pixel_predictions = (
        pixel_model.probability(SHARED_DIRECTORY / "photos" / path for path in photos.path) > 0.5
    )
    print(f"The starter set's pixel model: {compute_balanced_error(pixel_predictions, is_cat):.2%}")
    error = compute_balanced_error(probability > 0.5, is_cat)
    report_result("The checker's balanced error", 100 * error, "%", at_most=1.9)


if __name__ == "__main__":
    main()
