"""Which cat, on photos of nine cats: python -m benchmarks.identification

Each household is a random choice of one to four of them. The others are its strangers.
"""

from collections import defaultdict

import numpy as np

from benchmarks.support.timing import report_result
from catlr import checker, read_image
from catlr.monitoring.detection import crop_object, detect_in_image
from catlr.monitoring.identification import UNKNOWN, Crop, enroll_cats
from catlr.parallel import map_parallel
from harness.paths import SHARED_DIRECTORY

ENROLLED_IMAGE_COUNT, MIN_TEST_IMAGE_COUNT = 20, 4
HOUSEHOLD_COUNT = 60


def read_crop(path):
    crop = Crop(crop_object(detect_in_image(checker(), read_image(path))))
    crop.get_features(checker().features)
    return crop


def main():
    directories = sorted((SHARED_DIRECTORY / "camera/individuals").glob("*/*"))
    cats = {
        each.name: list(map_parallel(read_crop, sorted(each.iterdir()))) for each in directories
    }
    rng, rates = np.random.default_rng(1), defaultdict(list)
    for index in range(HOUSEHOLD_COUNT):
        enrolled, tested = {}, {name: list(rng.permutation(crops)) for name, crops in cats.items()}
        for name in rng.choice(list(cats), 1 + index % 4, replace=False):
            count = min(ENROLLED_IMAGE_COUNT, len(cats[name]) - MIN_TEST_IMAGE_COUNT)
            rows = [crop.get_features(checker().features) for crop in tested[name][:count]]
            enrolled[name], tested[name] = np.array(rows).T, tested[name][count:]
        identifier = enroll_cats(enrolled)
        for name, crops in tested.items():
            expected = name if name in enrolled else UNKNOWN
            rates[name in enrolled] += [identifier.identify([crop]) == expected for crop in crops]
    report_result("The household's cats named", 100 * np.mean(rates[True]), "%", at_least=90)
    report_result("Strangers flagged", 100 * np.mean(rates[False]), "%", at_least=85)


if __name__ == "__main__":
    main()
