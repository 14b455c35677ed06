"""A trimmed CPython for a game, from conda-forge, whose builds run from any folder."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from blocky_planet.cli.export import files
from blocky_planet.cli.export.store import digest, stored
from blocky_planet.cli.export.targets import LINUX, Target
from blocky_planet.cli.progress import step
from blocky_planet.errors import BlockyPlanetError

# The same as this Python's, so that its bytecode, kernels and packages fit.
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

_OLDEST_SYSTEMS = {"linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"}, "windows": {"__win": "10"}}
_LEFT_OUT = (
    "__pycache__", "site-packages", "test", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "tkinter",
    "turtle", "venv", "curses", "config-", "readline", "_curses", "_tkinter", "_test", "_ctypes_test", "_xx",
    "xx", "_sysconfigdata_x86",
)  # fmt: skip
# Packages may load these from the Visual C++ runtime, though Python itself does not.
_FOR_WHEELS = ("python3.dll", "vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll", "vcomp140.dll")
_PART_OF_WINDOWS = ("api-ms-", "ucrtbase")


def library(target: Target) -> str:
    return f"lib/libpython{VERSION}.so.1.0" if target is LINUX else f"python{VERSION.replace('.', '')}.dll"


def program(target: Target) -> str:
    return f"bin/python{VERSION}" if target is LINUX else "python.exe"


def standard_library(target: Target) -> str:
    return f"lib/python{VERSION}" if target is LINUX else "Lib"


def trimmed_python(target: Target) -> Path:
    """A folder that holds `python` and `licenses`."""

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            prefix, packages = Path(temporary, "prefix"), Path(temporary, "packages")
            with step(f"Downloading Python {VERSION} for {target.name.title()}"):
                licenses = _install(target, prefix, packages)
            with step("Trimming Python"):
                libraries = _trim(target, prefix, folder / "python")
            for package, license_name in licenses.items():
                _copy_license(packages / package, license_name, libraries, folder / "licenses")

    return stored(f"python-{VERSION}-{target.name}-{digest(Path(__file__), Path(files.__file__))}", make)


def _install(target: Target, prefix: Path, packages: Path) -> dict[str, str]:
    """Gives the name of each package's licence, by its folder in `packages`."""
    import rattler

    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_SYSTEMS[target.name].items()
    ]
    platform = rattler.Subdir(target.conda_platform)

    async def install() -> dict[str, str]:
        records = await rattler.solve(
            ["conda-forge"],
            [f"python {VERSION}.* *_{'cpython' if sys.version_info < (3, 13) else 'cp3' + VERSION[2:]}"],
            gateway=rattler.Gateway(cache_dir=packages / "index"),
            platforms=[platform, rattler.Subdir("noarch")],
            virtual_packages=system,
        )
        await rattler.install(
            records,
            prefix,
            cache_dir=packages,
            platform=platform,
            execute_link_scripts=False,
            show_progress=False,
            # Written into some files, in place of this machine's folder.
            alternative_target_prefix="/usr",
        )
        return {f"{r.name.normalized}-{r.version}-{r.build}": r.license or "not stated" for r in records}

    try:
        return asyncio.run(install())
    except Exception as error:  # rattler's errors have no common base.
        raise BlockyPlanetError(f"Could not get Python {VERSION} from conda-forge: {error}") from error


def _trim(target: Target, prefix: Path, python: Path) -> set[str]:
    """Gives the file names of the libraries that were kept."""
    for top in (standard_library(target), "DLLs"):
        for folder, subfolders, names in os.walk(prefix / top):
            subfolders[:] = [name for name in subfolders if not name.startswith(_LEFT_OUT)]
            for file in (Path(folder, name) for name in names if not name.startswith(_LEFT_OUT)):
                if file.suffix not in (".pdb", ".ico", ".orig"):
                    files.copy(file, python / file.relative_to(prefix))
    files.compile_python(python / standard_library(target), keep_sources=False)

    if target is LINUX:
        folder_name, first, candidates = "lib", [library(target)], [*prefix.glob("lib/*.so.*")]
    else:
        folder_name, first = "", [library(target), program(target), *_FOR_WHEELS]
        candidates = [*prefix.glob("Library/bin/*.dll"), *prefix.glob("*.dll")]
    for name in first:
        files.copy(prefix / name, python / name)
    programs = [*python.rglob("*.so"), *python.rglob("*.pyd"), *(python / name for name in first)]
    for file in programs:
        files.strip(file)
    needed = files.needed_libraries(
        programs, {file.name: file for file in candidates if not file.name.startswith(_PART_OF_WINDOWS)}
    )
    for name, file in needed.items():
        files.copy(file, python / folder_name / name)
        files.strip(python / folder_name / name)
    return {*needed, *(Path(name).name for name in first)}


def _copy_license(package: Path, license_name: str, kept: set[str], licenses: Path) -> None:
    if any(file.name in kept for file in package.rglob("*")):
        folder = licenses / package.name.rpartition("-")[0]
        folder.mkdir(parents=True, exist_ok=True)
        for texts in ("info/licenses", "share/licenses"):
            files.copy_tree(package / texts, folder)
        origin = f"conda-forge's package {package.name}\nLicence: {license_name}\n"
        (folder / "ORIGIN.txt").write_text(origin, encoding="utf-8")
