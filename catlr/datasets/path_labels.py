"""The readings that the paths give: one for each level of directories, and the file names."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from catlr.datasets.classes import has_evident_positive, normalize_class_name, split_words
from catlr.datasets.readings import DIRECTORIES, FILE_NAMES, Rank, Reading, unify_spellings
from catlr.datasets.split_names import Role, find_role, remove_split_word
from catlr.io.files import File

Roles = Mapping[File, Role | None]
Paths = dict[File, tuple[str, ...]]  # the directories that are still to examine, then the stem

MAX_DEPTH = 32  # deeper directories are not examined
MAX_NAME_LENGTH = 255
DEVICE_WORDS = {  # cameras and programs name files with these, whatever the subject
    *("img", "image", "images", "photo", "pic", "picture", "frame", "screenshot", "download"),
    *("dsc", "dscn", "dscf", "pxl", "mvimg", "dji", "gopr", "p", "whatsapp", "wa", "webcam"),
}
SUFFIX_PATTERN = re.compile(r"\.[a-zA-Z]\w{,4}$")  # not the .0 of cat.0
HASH_PATTERN = re.compile(r"(?i)(?=[a-f]*\d+[a-f])[\da-f]{8}")  # ab12cd34 has no class "ab"
NUMBER_PATTERN = rf"(?i:(?:{'|'.join(DEVICE_WORDS)})[\s_-]?)?\d+"  # 001 or IMG_001
EXPLICIT_NAME_PATTERNS = (r"(.+)-!-\d+", r"(\D[^.]*)\.\d+")  # Teachable Machine's, and cat.0
NAME_PATTERNS = (
    *EXPLICIT_NAME_PATTERNS,
    r"(\D*[^\W\d_])[\W_]*\d.*",  # cat_001, cat (1), cat1
    r"(.*[^\W_])[\s._-]\(?\d+\)?",  # class1_001, 1_001
    r"(\D+?)[\s._-][\da-f-]{6,}",  # cat_3fa9c1
    rf"{NUMBER_PATTERN}[\s._-]([^\d.]+|(?:class|label)[\s_-]?\d)",  # 001_cat, img1_class0
)
BATCH_PATTERN = re.compile(r"\d{4}[\d .]*|(part|batch|fold|images?|chunk) ?\d+")  # or a date


def list_path_readings(images: list[File]) -> list[Reading]:
    """Return at least one reading, the outermost first. The level of the splits is set aside."""
    splits = _find_splits(images)
    roles = {file: role for role, files in splits.items() for file in files}
    first_role = next(role for role in (None, "train", "test", "validation") if role in splits)
    paths, wrappers = _strip_wrappers(splits.pop(first_role))
    levels = _list_levels(paths)
    stems = _parse_stems({f: path[-1] for f, path in paths.items() if levels or len(path) == 1})
    other_splits = [_list_labellings(split, wrappers) for split in splits.values()]
    readings: list[Reading] = []
    for source, names in [*((DIRECTORIES, level) for level in levels), (FILE_NAMES, stems)]:
        reading = Reading(source, unify_spellings(names), Rank.PLAUSIBLE)
        if len(reading.class_sizes) < 2:
            continue
        outer = next((other for other in readings if other.rank == Rank.PLAUSIBLE), None)
        rank = Rank.PLAUSIBLE if _is_plausible(reading, outer) else Rank.INCIDENTAL
        for labellings in other_splits:  # each may have only one of the classes, or no labels
            names = names | max(labellings, key=reading.count_members)
        readings.append(Reading(source, unify_spellings(names), rank, roles=roles))
    if not readings:
        names = stems or (dict.fromkeys(paths, wrappers[-1]) if wrappers else {})
        return [Reading("the paths", unify_spellings(names), Rank.INCIDENTAL, roles=roles)]
    return readings


def _is_plausible(reading: Reading, outer: Reading | None) -> bool:
    """Return whether `reading` competes with `outer`, the first plausible one above it."""
    first, second, *others = sizes = reading.class_sizes
    is_binary = 4 * sum(sizes[name] for name in others) <= sizes[first] + sizes[second]
    is_evident = is_binary and has_evident_positive(first, second)
    is_batch = all(map(BATCH_PATTERN.fullmatch, reading.class_keys))
    if is_batch or not outer:
        return not is_batch and (is_binary or reading.source == DIRECTORIES)
    if reading.source == FILE_NAMES:  # in directories, prefixes mostly say where an image is from
        return is_evident and outer.class_keys.isdisjoint(reading.class_keys)
    names = reading.class_names
    pairs = {(names[file].lower().removesuffix("s"), outer.class_names.get(file)) for file in names}
    parents = dict(pairs)
    is_pair = len(parents) == 2 and len(set(parents.values())) == 1  # in one directory
    is_recurring = len(pairs) > len(parents)
    return is_recurring or is_evident or (is_pair and not outer.has_evident_positive)


def _find_splits(images: list[File]) -> dict[Role | None, Paths]:
    """Group `images` by the split that their paths name, or all under None."""
    paths = {file: (*file.parts[:-1][:MAX_DEPTH], _get_stem(file)) for file in images}
    depth = _find_split_depth(paths)
    if depth is None:
        stems = [path[-1] for path in paths.values()]
        if not all(map(find_role, stems)) or not {"train"} < set(map(find_role, stems)):
            return {None: paths}
    splits: dict[Role | None, Paths] = defaultdict(dict)
    for file, path in paths.items():
        if depth is None:
            splits[find_role(path[-1])][file] = (*path[:-1], remove_split_word(path[-1]))
        elif path[depth:-1] and (role := find_role(path[depth])):
            remainder = remove_split_word(path[depth])  # the class, in "cats_train"
            splits[role][file] = (*path[:depth], *filter(None, [remainder]), *path[depth + 1 :])
    return dict(splits)


def _get_stem(file: File) -> str:
    return SUFFIX_PATTERN.sub("", file.parts[-1][:MAX_NAME_LENGTH])


def _get_stems(paths: Paths) -> dict[File, str]:
    return {file: path[0] for file, path in paths.items() if len(path) == 1}


def _find_split_depth(paths: Paths) -> int | None:
    """A name such as "train" is a split if another split is beside it, or classes are inside it."""
    sibling_roles = defaultdict(set)
    for directories in {path[:-1] for path in paths.values()}:
        for depth, name in enumerate(directories):
            if role := find_role(name):
                sibling_roles[directories[:depth]].add(role)
    if depths := [len(parent) for parent, roles in sibling_roles.items() if len(roles) > 1]:
        return min(depths)
    paths, wrappers = _strip_wrappers(paths)
    names = {path[0] for path in paths.values() if path[1:]}
    for name in sorted(filter(find_role, names))[:2]:
        contents = {file: path[1:] for file, path in paths.items() if path[:-1][:1] == (name,)}
        contents = _strip_wrappers(contents)[0]
        prefixes = set(_parse_stems(_get_stems(contents)).values())
        if _count_branches(contents) > 1 or len(prefixes) == 2:
            return len(wrappers)
    return None


def _count_branches(paths: Paths) -> int:
    return len(set(map(normalize_class_name, {path[0] for path in paths.values() if path[1:]})))


def _strip_wrappers(paths: Paths) -> tuple[Paths, list[str]]:
    """Descend while there is only one directory. Also return the names of those passed."""
    wrappers = []
    while _count_branches(paths) == 1:
        inner = {file: path[1:] for file, path in paths.items() if path[1:]}
        if len(paths) > 2 * len(inner) and len(set(_parse_stems(_get_stems(paths)).values())) > 1:
            break  # the files beside the directory are the dataset
        wrappers.append(paths[next(iter(inner))][0])
        paths = inner
    return paths, wrappers


def _list_levels(paths: Paths) -> list[dict[File, str]]:
    """Return each image's directory at each depth, unless the images are not in directories."""
    depths = range(max(map(len, paths.values())) - 1 if _count_branches(paths) > 1 else 0)
    return [{f: path[depth] for f, path in paths.items() if path[depth:-1]} for depth in depths]


def _parse_stems(stems: dict[File, str]) -> dict[File, str]:
    """Use the first pattern that finds two classes in most stems, or else one that finds any."""
    fallback: dict[File, str] = {}
    for pattern in NAME_PATTERNS:
        class_names = _apply_pattern(pattern, stems)
        if len(class_names) > len(stems) / 2:
            classes = set(map(normalize_class_name, set(class_names.values())))
            if len(classes) == 2 and not all(map(find_role, classes)):
                return class_names
            if len(classes) != 2:
                fallback = fallback or class_names
    return fallback


def _apply_pattern(pattern: str, stems: dict[File, str]) -> dict[File, str]:
    names = {file: match[1] for file in stems if (match := re.fullmatch(pattern, stems[file]))}
    if pattern in EXPLICIT_NAME_PATTERNS:
        return names
    classes = set(filter(_could_be_class, set(names.values())))
    return {
        file: name
        for file, name in names.items()
        if name in classes and not HASH_PATTERN.match(stems[file])
    }


def _could_be_class(name: str) -> bool:
    words = {word.lower() for word in split_words(name) if not word.isdigit()}
    return name in ("0", "1") or not words <= DEVICE_WORDS


def _list_labellings(paths: Paths, training_wrappers: list[str]) -> list[dict[File, str]]:
    """Return all that could label a test split. The first applies if no class name matches."""
    paths, wrappers = _strip_wrappers(paths)
    stems = {file: path[-1] for file, path in paths.items()}
    return [
        *(_list_levels(paths) or [{}]),
        *(dict.fromkeys(paths, name) for name in Counter(wrappers) - Counter(training_wrappers)),
        *(_apply_pattern(pattern, stems) for pattern in NAME_PATTERNS),
    ]
