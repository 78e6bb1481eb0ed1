"""Fetches a peer's packages on first use, through a package manager as the user has set it up."""

import shutil
import sys

from commands import BenchError, run, say


def with_micromamba(folder, packages):
    if not shutil.which("micromamba"):
        raise BenchError(f"{packages[0]} comes from conda-forge: install micromamba, or choose "
                         "other --peers")
    run(["micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge",
         *packages])


def with_pip(folder, packages):
    run([sys.executable, "-m", "venv", folder])
    run([folder / "bin/python", "-m", "pip", "install", *packages])


def install(folder, conda_packages, pip_packages=None):
    """Returns `folder`, which then holds the packages."""
    finished = folder / "installed"
    if not finished.exists():
        say(f"installing {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        if pip_packages and not shutil.which("micromamba"):
            with_pip(folder, pip_packages)
        else:
            with_micromamba(folder, conda_packages)
        finished.touch()
    return folder
