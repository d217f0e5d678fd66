"""Finds the programs under test. A missing one is an error, never a skip."""

import os
import shutil
from pathlib import Path

SYSTEM_PATH = "/usr/bin:/bin"


def existing(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: see docs/testing.md")
    return path


def hookhail() -> Path:
    return existing(Path(os.environ["HOOKHAIL_BIN"]))


def installed(relative: str) -> Path:
    """A program that .ci/install-tools put in HOOKHAIL_TOOLS."""
    return existing(Path(os.environ["HOOKHAIL_TOOLS"], relative))


def from_system(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"{name} is not on PATH: run .ci/install-tools")
    return Path(found)
