"""Give a test the homework's runtime, without a download."""

import importlib.util
import shutil

import pytest

from catlr.homework.sandbox import bundle, packages

# Evaluated during collection, before a fixture changes CATLR_HOME.
USER_PACKAGE_PATHS = [package.path for package in packages.PACKAGES]
USER_BUILD_DIRECTORY = bundle.get_build_directory()


def install_runtime():
    """Copy the user's packages and build into the current CATLR_HOME, or skip the test."""
    if not importlib.util.find_spec("deno") or not all(p.exists() for p in USER_PACKAGE_PATHS):
        pytest.skip("needs the extra `homework`, and `catlr fetch`")
    if not packages.get_download_directory().exists():
        packages.get_download_directory().mkdir(parents=True)
        for path in USER_PACKAGE_PATHS:
            shutil.copy(path, packages.get_download_directory())
        if USER_BUILD_DIRECTORY.exists():
            shutil.copytree(USER_BUILD_DIRECTORY, bundle.get_build_directory())
