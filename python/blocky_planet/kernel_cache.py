"""Where compiled kernels are kept. Imports neither numba nor numpy.

numba notices a change to a kernel's own file, but not to a kernel or constant that it takes from another. So
each file's kernels get a folder that is named after that file and all that it imports.
"""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
_COMPILED_AGAINST = ("numba", "numpy", "opensimplex")
# Kernels see only what a module imports at its top level.
_IMPORT = re.compile(rb"^from blocky_planet([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _versions() -> bytes:
    return repr([sys.version_info[:2], *map(version, _COMPILED_AGAINST)]).encode()


@cache
def _read(file: Path) -> bytes:
    return file.read_bytes()


@cache
def _imports_of(file: Path, package: Path) -> list[Path]:
    found = []
    for module, names in _IMPORT.findall(_read(file)):
        base = package.joinpath(*module.decode().split("."))
        for stem in (base, *(base / name.decode() for name in re.findall(rb"\w+", names))):
            found += [path for path in (Path(f"{stem}.py"), stem / "__init__.py") if path.is_file()]
    return found


def fingerprint(files: Iterable[Path], package: Path = _PACKAGE) -> str:
    """Changes with any of these files, and with any that they import from the package."""
    reached, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) not in reached:
            reached.add(file)
            waiting += _imports_of(file, package)
    return hashlib.sha256(b"".join([_versions(), *map(_read, sorted(reached))])).hexdigest()[:16]


def _root() -> Path:
    return user_cache_path("blocky-planet", appauthor=False) / "kernels"


@cache
def cache_folder(file: Path) -> Path:
    return _root() / f"{file.stem}-{fingerprint([file])}"


@cache
def completion_marker() -> Path:
    """A file that exists once every kernel, as it is now, has been compiled."""
    files = [file for file in _PACKAGE.rglob("*.py") if b"\nfrom blocky_planet.jit import" in _read(file)]
    return _root() / f"complete-{fingerprint([*files, _PACKAGE / 'warmup.py'])}"
