"""Where compiled kernels are kept. Imports neither numba nor numpy.

numba notices a change to a kernel's own file, but not to a kernel or constant that it takes from another. So
each file's kernels get a folder that is named after that file and all that it imports.
"""

import hashlib
import os
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from blocky_planet.jit.processor import this_processor

_PACKAGE = Path(__file__).parents[1]
_SECONDS_BETWEEN_NOTES = 24 * 3600
_COMPILED_AGAINST = ("numba", "numpy", "opensimplex")
# These files decide where kernels are kept, not what they compute.
_NOT_COMPILED = ("jit/cache_keys.py", "jit/_numba/cache.py", "jit/linked.py")
# Parsing every file would slow each start. These patterns may find too much, which only costs a compile.
_FROM_IMPORT = re.compile(rb"from\s*(\.[\w.]*|blocky_planet[\w.]*)\s*import\b\s*(\((?:#.*|[^)])*\)|[^\n;]*)")
_PLAIN_IMPORT = re.compile(rb"import[ \t][^\n;#]*\bblocky_planet\b")
_DYNAMIC_IMPORTS = (b"import_module", b"__import__", b"sys.modules")
_NEVER_RUN = re.compile(rb"\nif TYPE_CHECKING:(?:\n(?: .*)?(?=\n))*")
_ALIAS_OR_COMMENT = re.compile(rb"\bas\s+\w+|#.*")


@cache
def _versions() -> bytes:
    return repr([sys.version_info[:2], *map(version, _COMPILED_AGAINST)]).encode()


@cache
def _read(file: Path) -> bytes:
    return file.read_bytes()


@cache
def _modules(package: Path) -> dict[bytes, Path]:
    """The package's files, by what follows the package's name in an import."""
    found = {}
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        prefix = folder.removeprefix(str(package)).replace(os.sep, ".")
        for name in names:
            if name.endswith(".py"):
                found[os.fsencode(f"{prefix}.{name[:-3]}".removesuffix(".__init__"))] = Path(folder, name)
    return found


@cache
def _imports_of(file: Path, package: Path) -> list[Path]:
    """The package's files from which this one can take a value directly."""
    modules = _modules(package)
    source = _NEVER_RUN.sub(b"", _read(file).replace(b"\r\n", b"\n")).replace(b"\\\n", b" ")
    if _PLAIN_IMPORT.search(source) or any(word in source for word in _DYNAMIC_IMPORTS):
        return list(modules.values())  # Such an import can reach any module.
    found = []
    for module, names in _FROM_IMPORT.findall(source):
        module = _absolute(module, file, package)
        for name in re.findall(rb"\w+|\*", _ALIAS_OR_COMMENT.sub(b"", names)):
            if (member := module + b"." + name) in modules:
                # A subpackage gives access to all its modules.
                found += [modules[other] for other in modules if (other + b".").startswith(member + b".")]
            # The root's own file can reach any module, so it counts only where a name comes from it.
            if module in modules and (module or member not in modules):
                found.append(modules[module])
    return list(dict.fromkeys(found))


def _absolute(module: bytes, file: Path, package: Path) -> bytes:
    """The key in `_modules` of a module that a file names."""
    if not module.startswith(b"."):
        return module.removeprefix(b"blocky_planet")
    name = module.lstrip(b".")
    folders = file.relative_to(package).parts[: len(name) - len(module)]
    return b"".join(b"." + part for part in (*map(os.fsencode, folders), name) if part)


def fingerprint(files: Iterable[Path], package: Path = _PACKAGE) -> str:
    """Changes with any of these files, and with any that they import from the package."""
    reached, waiting = set(), list(files)
    while waiting:
        if (file := waiting.pop()) not in reached and not any(map(file.match, _NOT_COMPILED)):
            reached.add(file)
            waiting += _imports_of(file, package)
    # Cached code names its module, so a file that has moved must be compiled again.
    names = (Path(os.path.relpath(file, package)).as_posix().encode() for file in sorted(reached))
    return hashlib.sha256(b"".join([_versions(), *names, *map(_read, sorted(reached))])).hexdigest()[:16]


@cache
def user_folder() -> Path:
    """The user's cache of kernels. It may not exist, and may not be writable."""
    try:
        cache_root = user_cache_path("blocky-planet", appauthor=False)
    except (KeyError, RuntimeError):
        cache_root = Path()
    # A user with no home gets a folder that cannot be made, not one named ~ in the current folder.
    return (cache_root if cache_root.is_absolute() else Path(__file__)) / "kernels"


@cache
def cache_folder(file: Path) -> Path:
    return user_folder() / f"{file.stem}-{fingerprint([file])}"


def kernel_modules() -> dict[str, Path]:
    """The modules that may hold kernels, and their files."""
    found = _modules(_PACKAGE).items()
    return {f"blocky_planet{name.decode()}": file for name, file in found if b"decorators" in _read(file)}


@cache
def complete_fingerprint() -> str:
    """Changes with any kernel, and with the choice of those that are compiled ahead of play."""
    kernels = fingerprint(kernel_modules().values()).encode()
    return hashlib.sha256(kernels + _read(_PACKAGE / "warmup.py")).hexdigest()[:16]


@cache
def completion_marker() -> Path:
    """A file that exists once every kernel, as it is now, has been compiled for this processor."""
    processor = hashlib.sha256(repr(this_processor()).encode()).hexdigest()[:8]
    return user_folder() / f"complete-{complete_fingerprint()}-{processor}"


def mark_complete() -> None:
    """Also shows set-up, which prunes the cache by age, that these kernels are in use."""
    for file in kernel_modules().values():
        with suppress(OSError):  # Some files have only functions for other files' kernels, and no folder.
            os.utime(cache_folder(file))
    with suppress(OSError):  # Then nothing was cached either.
        completion_marker().touch()


def note_use() -> None:
    """Keeps complete kernels from being pruned. All but the day's first call cost next to nothing."""
    with suppress(OSError):
        if time.time() - completion_marker().stat().st_mtime > _SECONDS_BETWEEN_NOTES:
            mark_complete()
