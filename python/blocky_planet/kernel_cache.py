"""Where compiled kernels are kept. Imports neither numba nor numpy."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
_COMPILED_AGAINST = ("numba", "numpy", "opensimplex")


def kernel_sources(package: Path) -> list[Path]:
    """Every file in a folder that holds kernels, since kernels also freeze constants that they import."""
    files = sorted(package.rglob("*.py"))
    folders = {file.parent for file in files if b"from blocky_planet.jit import" in file.read_bytes()}
    return [file for file in files if file.parent in folders or file.parent == package]


def fingerprint(package: Path) -> str:
    """Changes with any kernel. numba itself misses a change to a kernel that is called from another file."""
    digest = hashlib.sha256(repr([sys.version_info[:2], *map(version, _COMPILED_AGAINST)]).encode())
    for file in kernel_sources(package):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@cache
def cache_folder() -> Path:
    return user_cache_path("blocky-planet", appauthor=False) / "kernels" / fingerprint(_PACKAGE)
