"""Fill the homework's cache through package mirrors: python -m scripts.fill_homework_cache

`catlr fetch` downloads the same files from the registries' own hosts. This script uses npm and pip,
so it follows their configuration.
"""

import shutil
import subprocess
import sys

from catlr.homework.sandbox import packages


def main():
    directory = packages.get_download_directory()
    directory.mkdir(parents=True, exist_ok=True)
    missing = [package for package in packages.PACKAGES if not package.path.exists()]
    if requirements := [item.requirement for item in missing if item != packages.NUMPY]:
        npm = shutil.which("npm") or sys.exit("npm is not installed.")
        subprocess.run([npm, "pack", "--silent", *requirements], cwd=directory, check=True)
    if packages.NUMPY in missing:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.14"]
        options += [f"--platform={packages.NUMPY_PLATFORM}", packages.NUMPY.requirement]
        subprocess.run(
            [sys.executable, "-m", "pip", "download", *options], cwd=directory, check=True
        )
    print(f"The homework's packages are in {directory}.")


if __name__ == "__main__":
    main()
