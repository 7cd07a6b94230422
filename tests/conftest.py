import os
import shutil

import pytest
from hypothesis import settings

import catlr
from catlr.datasets import course
from catlr.errors import DownloadError
from catlr.features.registry import list_backbones
from catlr.io.paths import get_home_directory
from harness.paths import SHARED_DIRECTORY
from harness.postgres import PG_CTL, run_postgres
from harness.server import find_free_port
from tests.helpers import make_noise_image, write_directory

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CATLR_TESTS_MAY_NOT_SKIP"):
        report.outcome, report.longrepr = "failed", f"May not skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def home_directory(tmp_path_factory):
    """A temporary CATLR_HOME. The user's backbone weights are copied in to avoid a download."""
    cache_directory, directory = get_home_directory(), tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CATLR_HOME", str(directory))
        patch.setattr(course, "MIRRORS", [f"http://127.0.0.1:{find_free_port()}/"])
        if (cache_directory / "backbone").exists():
            shutil.copytree(cache_directory / "backbone", directory / "backbone")
        yield directory


@pytest.fixture(scope="session")
def shared_directory(home_directory):
    """The path of ../shared/data. Also installs the course dataset in CATLR_HOME."""
    if not SHARED_DIRECTORY.is_dir():
        pytest.skip("needs the datasets in ../shared/data")
    course.get_directory().mkdir(exist_ok=True)
    for name in course.SHA256:
        shutil.copyfile(SHARED_DIRECTORY / "course" / name, course.get_directory() / name)
    return SHARED_DIRECTORY


@pytest.fixture(scope="session")
def backbone_session(home_directory):
    try:
        return [backbone.load_session() for backbone in list_backbones()]
    except DownloadError as error:
        pytest.skip(f"needs the model hub: {error}")


@pytest.fixture(scope="session")
def starter_dataset():
    return catlr.load_dataset("starter")


@pytest.fixture(scope="session")
def course_dataset(shared_directory):
    return catlr.load_dataset("course")


@pytest.fixture
def make_image_directory(tmp_path):
    """A function that writes a distinct PNG at each relative path and returns the directory."""

    def make_directory(*paths):
        files = {path: make_noise_image(seed) for seed, path in enumerate(paths)}
        return write_directory(tmp_path / "set", files)

    return make_directory


@pytest.fixture(scope="session")
def postgres_cluster():
    if not PG_CTL:
        pytest.skip("needs PostgreSQL's pg_ctl on the PATH")
    with run_postgres() as cluster:
        yield cluster


@pytest.fixture
def postgres(postgres_cluster):
    """The running cluster. A test may leave it stopped."""
    if not postgres_cluster.is_running:
        postgres_cluster.start()
    return postgres_cluster
