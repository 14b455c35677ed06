"""Debian's own Godot, unpacked into the user's cache with the libraries that it was built for.

Debian 12 and 13 carry only Godot 3. Godot 4 is in a later suite, and needs that suite's C library.
"""

import platform
import shutil
from pathlib import Path

from blocky_planet.cli import apt
from blocky_planet.cli.processes import capture, installed_program
from blocky_planet.cli.progress import step
from blocky_planet.errors import BlockyPlanetError

NAME = "Debian's build"

SUITE = "forky"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# Mesa comes along so that the engine can draw on a machine with no GPU driver at all.
_PACKAGES = [
    "godot",
    "libegl1",
    "libgl1",
    "libgl1-mesa-dri",
    "libglx-mesa0",
    "libvulkan1",
    "mesa-vulkan-drivers",
]


def is_this_system() -> bool:
    """Whether this is Debian itself. Its derivatives have other mirrors and keys."""
    return _os_release().get("ID") == "debian" and shutil.which("apt-get") is not None


def program(cache: Path) -> Path:
    return cache / "godot-debian/bin/godot"


def unpacked_root(engine: Path) -> Path:
    """The folder that holds an unpacked engine's own `usr`."""
    return engine.resolve().parent.parent / "root"


def fetch(cache: Path) -> None:
    if not is_this_system():
        raise BlockyPlanetError("Debian's Godot can be fetched only on Debian: unset $BLOCKY_PLANET_ENGINE.")
    engine, downloads = program(cache), cache / "downloads/debian"
    try:
        archives = download(_PACKAGES, downloads)
    except BlockyPlanetError as error:
        raise BlockyPlanetError(
            f"{error} Run this again to resume, or set BLOCKY_PLANET_ENGINE=official to go without apt."
        ) from error
    engine.unlink(missing_ok=True)
    shutil.rmtree(unpacked_root(engine), ignore_errors=True)
    apt.unpack(archives, unpacked_root(engine))
    with step("Linking Godot to its libraries"):
        _link(unpacked_root(engine), engine)
    shutil.rmtree(downloads)


def download(packages: list[str], folder: Path) -> list[Path]:
    """Gets these packages from the suite that has Godot, with all that they depend on."""
    mirror = apt.system_mirror(_os_release().get("VERSION_CODENAME", ""))
    return apt.download(f"deb [signed-by={_KEYRING}] {mirror} {SUITE} main", packages, folder)


def gather_libraries(root: Path) -> Path:
    """Gives the folder of the libraries under `root`, after making them all loadable from it alone."""
    libraries = next(root.glob("usr/lib/*/libc.so.6")).parent
    # A library's own RUNPATH hides the engine's RPATH, and the system's older copies get loaded.
    for library in libraries.glob("pulseaudio/*.so"):
        shutil.copy(library, libraries)
    for library in libraries.glob("*.so*"):
        if _is_elf(library) and patchelf("--print-rpath", library):
            patchelf("--remove-rpath", library)
    return libraries


def _link(root: Path, engine: Path) -> None:
    """Writes a copy of the engine that loads the libraries under `root` before the system's.

    A wrapper script would not do: the editor's Play button runs the engine's own file again.
    """
    original = root / "usr/bin/godot"
    libraries = gather_libraries(root)
    loader = libraries / Path(patchelf("--print-interpreter", original)).name
    engine.parent.mkdir(parents=True, exist_ok=True)
    unfinished = engine.with_suffix(".part")
    search_path = f"$ORIGIN/../{libraries.relative_to(root.parent)}"
    changes = ["--set-interpreter", str(loader), "--force-rpath", "--set-rpath", search_path]
    patchelf(*changes, "--output", unfinished, original)
    unfinished.chmod(0o755)
    original.unlink()
    unfinished.replace(engine)


def _is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def patchelf(*arguments: str | Path) -> str:
    outcome = capture([installed_program("patchelf"), *arguments])
    if outcome.code:
        raise BlockyPlanetError(f"Could not patch {arguments[-1]}: {outcome.last_line}")
    return outcome.output.strip()


def _os_release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}
