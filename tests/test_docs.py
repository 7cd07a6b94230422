"""The documentation's examples run, its links resolve and its limits match the source."""

import re
import shlex
import shutil
import tomllib

import pytest

from catlr.cli.main import main
from catlr.io import limits
from harness.paths import ROOT, SAMPLES_DIRECTORY
from tests.homework.runtime import install_runtime

DOCS = [
    ROOT / "README.md",
    ROOT / "data/README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
]
LIMITS = {limit.variable: limit for limit in vars(limits).values() if type(limit) is limits.Limit}


def read_code_blocks(doc, language):
    return re.findall(rf"^```{language}\n(.*?)^```", doc.read_text("utf-8"), re.M | re.S)


def read_shell_commands(doc):
    return [
        shlex.split(line, comments=True)
        for line in "".join(read_code_blocks(doc, "sh")).splitlines()
    ]


def get_relative_path(doc):
    return doc.relative_to(ROOT).as_posix()


@pytest.fixture
def example_directory(make_image_directory, monkeypatch):
    """Change to a directory that holds the files that the examples reference."""
    directory = make_image_directory(
        *(f"pets/{class_name}/{index}.png" for class_name in ("cats", "dogs") for index in range(5))
    )
    shutil.copyfile(SAMPLES_DIRECTORY / "cat.jpg", directory / "photo.jpg")
    monkeypatch.chdir(directory)


@pytest.mark.parametrize(
    "examples",
    [
        pytest.param(examples, id=get_relative_path(doc))
        for doc in DOCS
        if (
            examples := [
                tokens[1:] for tokens in read_shell_commands(doc) if tokens[:1] == ["catlr"]
            ]
        )
    ],
)
def test_command_examples_succeed(examples, example_directory, shared_directory, backbone_session):
    install_runtime()  # `catlr fetch` would download it
    for arguments in examples:
        assert main(arguments) == 0, arguments


def test_python_examples_run(example_directory, backbone_session):
    assert main(["export", "--out", "my.onnx"]) == 0
    namespace = {}
    for doc in DOCS:
        for block in read_code_blocks(doc, "python"):
            exec(block, namespace)
    assert namespace["probability"] == pytest.approx(
        namespace["model"].probability(["photo.jpg"])[0]
    )


def test_ci_runs_readme_test_command():
    [command] = re.findall(r"^pip .*pytest$", DOCS[0].read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci/run").read_text("utf-8").splitlines()


@pytest.mark.parametrize("doc", DOCS, ids=get_relative_path)
def test_relative_links_resolve(doc):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", doc.read_text("utf-8")):
        target = doc.parent / path if path else doc
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_documented_limits_match_defaults(monkeypatch):
    monkeypatch.setattr(limits, "compute_host_scale", lambda: 1)
    rows = re.findall(r"`(CATLR_\w+)` \| (\d+)", (ROOT / "docs/limits.md").read_text("utf-8"))
    assert dict(rows) == {variable: str(limit.value) for variable, limit in LIMITS.items()}
    demo_limits = tomllib.loads(read_code_blocks(ROOT / "docs/deploy.md", "toml")[0])
    assert demo_limits and all(
        value < LIMITS[variable].value for variable, value in demo_limits.items()
    )
