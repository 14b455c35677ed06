"""Choosing the Godot to run: $GODOT, else one on PATH, else one fetched into the user's cache."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from blocky_planet.cli import debian, official
from blocky_planet.cli.folders import cache_folder, exclusive
from blocky_planet.errors import BlockyPlanetError

OLDEST_MINOR = 6
NEEDED = f"Godot 4.{OLDEST_MINOR} or a later 4.x"
SOURCE_VARIABLE = "BLOCKY_PLANET_ENGINE"

_PROGRAM_NAMES = ("godot", "godot4", "Godot")
_VERSION = re.compile(r"^(\d+)\.(\d+)(\.\d+)?\.[a-z]\S*", re.MULTILINE)
_ANSWER_SECONDS = 60


class Source(Protocol):
    """A place to fetch Godot from."""

    @property
    def NAME(self) -> str: ...

    def program(self, cache: Path) -> Path:
        """Where the engine is once `fetch` has finished, and not before."""

    def fetch(self, cache: Path) -> None:
        """Gets the engine, going on from an interrupted fetch and replacing a finished one."""


@dataclass(frozen=True)
class Engine:
    """A Godot that runs and is new enough."""

    path: Path
    version: str
    origin: str

    def environment(self) -> dict[str, str]:
        """Extra variables for drawing without a GPU, as under Xvfb.

        They force Mesa's software Vulkan driver, so a desktop with a GPU must not get them.
        """
        for root in (debian.unpacked_root(self.path), Path("/")):
            manifests = sorted(root.glob("usr/share/vulkan/icd.d/lvp_icd*.json"))
            if manifests:
                drivers = os.pathsep.join(map(str, manifests))
                # Newer Vulkan loaders read the first name, older ones the second.
                return {"VK_DRIVER_FILES": drivers, "VK_ICD_FILENAMES": drivers}
        return {}


def find_engine() -> Engine:
    """The engine to use, fetched first if there is none."""
    if engine := installed_engine():
        return engine
    source, cache = chosen_source(), cache_folder()
    with exclusive(cache / "engine.lock"):
        # Another set-up may have fetched it while this one waited.
        if engine := _cached_engine():
            return engine
        source.fetch(cache)
        return examine(source.program(cache), source.NAME)


def installed_engine() -> Engine | None:
    """The engine to use if it is already on this machine. Fetches nothing."""
    if named := os.environ.get("GODOT"):
        return _named_engine(named)
    if not os.environ.get(SOURCE_VARIABLE):
        for program in programs_on_path():
            if engine := _usable(program, "on PATH"):
                return engine
    return _cached_engine()


def chosen_source() -> Source:
    """Where a missing engine comes from."""
    sources: dict[str, Source] = {"debian": debian, "official": official}
    name = os.environ.get(SOURCE_VARIABLE) or ("debian" if debian.is_this_system() else "official")
    if name not in sources:
        raise BlockyPlanetError(f"${SOURCE_VARIABLE} is {name!r}, but must be 'debian' or 'official'.")
    return sources[name]


def programs_on_path() -> Iterator[Path]:
    """Every Godot on PATH, since an old one may stand in front of a new one."""
    for folder in dict.fromkeys(os.get_exec_path()):
        for name in _PROGRAM_NAMES:
            if found := shutil.which(name, path=folder):
                yield Path(found)


def examine(program: Path, origin: str) -> Engine:
    """Asks a program for its version, and raises unless it is a Godot that we can use."""
    try:
        answer = subprocess.run(
            [program, "--headless", "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except OSError as error:
        raise BlockyPlanetError(f"{program} cannot be run ({error.strerror})") from error
    except subprocess.TimeoutExpired as error:
        raise BlockyPlanetError(f"{program} did not answer --version") from error
    # The exit code says nothing: Godot 3 gives 255 after printing its version.
    version = _VERSION.search(answer.stdout)
    if version is None:
        said = (answer.stderr.strip() or answer.stdout.strip() or "nothing").splitlines()[0]
        raise BlockyPlanetError(f"{program} gave no Godot version (it said: {said})")
    if int(version[1]) != 4 or int(version[2]) < OLDEST_MINOR:
        raise BlockyPlanetError(f"{program} is Godot {version[0]}, but {NEEDED} is needed")
    return Engine(program.absolute(), version[0], origin)


def _named_engine(name: str) -> Engine:
    program = Path(shutil.which(name) or name).expanduser().absolute()
    if program.suffix == ".app":
        program = program / "Contents/MacOS/Godot"
    try:
        return examine(program, "from $GODOT")
    except BlockyPlanetError as error:
        raise BlockyPlanetError(f"$GODOT is unusable: {error}. Correct it, or unset it.") from error


def _cached_engine() -> Engine | None:
    source = chosen_source()
    return _usable(source.program(cache_folder()), source.NAME)


def _usable(program: Path, origin: str) -> Engine | None:
    try:
        return examine(program, origin)
    except BlockyPlanetError:
        return None
