"""Compiles the C host with the ziglang package, so that users need no compiler."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from godot.build.errors import BuildError
from godot.build.sources import HOST_SOURCES

SOURCES = HOST_SOURCES
# By sys.platform: Godot's name for it, zig's, and the library's file name.
PLATFORMS = {
    "linux": ("linux", "linux-gnu.2.28", "python_host.so"),
    "win32": ("windows", "windows-gnu", "python_host.dll"),
    "darwin": ("macos", "macos", "python_host.dylib"),
}


def compile_host(folder: Path, system: str = sys.platform, processor: str | None = None) -> Path:
    """Builds the library into a folder that holds gdextension_interface.h.

    `processor` is "x86_64" or "aarch64", and by default this machine's.
    """
    if system not in PLATFORMS:
        raise BuildError(f"Python scripting is not available on {system}.")
    _, target, library = PLATFORMS[system]
    processor = processor or ("aarch64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64")
    command = [
        sys.executable,
        "-m",
        "ziglang",
        "cc",
        "-target",
        f"{processor}-{target}",
        "-O2",
        "-s",
        "-shared",
    ]
    command += ["-fvisibility=hidden", "-Wall", "-I.", "-o", library, *map(str, sorted(SOURCES.glob("*.c")))]
    environment = os.environ | {
        "ZIG_GLOBAL_CACHE_DIR": str(folder.parent / "zig"),
        "ZIG_LOCAL_CACHE_DIR": str(folder.parent / "zig"),
    }
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise BuildError(f"The Python host did not compile:\n{done.stderr}")
    return folder / library
