"""Finds the shared library of the running Python, which the host loads into Godot."""

import sys
import sysconfig
from pathlib import Path

from godot.build.errors import BuildError


def find_libpython() -> Path:
    if sysconfig.get_config_var("Py_GIL_DISABLED") or sys.implementation.name != "cpython":
        raise BuildError(
            "Godot needs an ordinary CPython, not a free-threaded build or another implementation."
        )
    major, minor = sys.version_info[:2]
    version = f"{major}.{minor}"
    names = [f"libpython{version}.so.1.0", f"libpython{version}.so", f"libpython{version}.dylib"]
    names += [f"python{major}{minor}.dll", "Python"]
    prefix, configured = Path(sys.base_prefix), Path(sysconfig.get_config_var("LIBDIR") or sys.base_prefix)
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    for folder in (prefix / "lib", configured, configured / multiarch, prefix / "lib64", prefix):
        for name in names:
            if (folder / name).is_file():
                return folder / name
    raise BuildError(
        f"This Python has no shared library, which Godot needs. On Debian or Ubuntu, run `apt install "
        f"libpython{version}`; on Fedora, `dnf install python3-libs`; "
        "or use a Python built with --enable-shared."
    )
