"""Whether there is a screen, and a virtual one for when there is not."""

import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blocky_planet.cli import apt
from blocky_planet.cli.folders import cache_folder, exclusive
from blocky_planet.cli.processes import Outcome, capture
from blocky_planet.cli.progress import step
from blocky_planet.errors import BlockyPlanetError

SCREEN_SIZE = "1600x900"
XVFB_REMEDY = (
    "install it with `sudo apt-get install xvfb` (Debian, Ubuntu), "
    "`sudo dnf install xorg-x11-server-Xvfb` (Fedora) or `sudo pacman -S xorg-server-xvfb` (Arch)"
)

_START_SECONDS = 60


def has_display() -> bool:
    """Whether a window can be opened. Windows and macOS always have a screen."""
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


@contextmanager
def virtual_display() -> Iterator[dict[str, str]]:
    """Runs an Xvfb of its own, and yields the environment variables that send windows to it."""
    # Without -noreset the server restarts after each client, and refuses the next one meanwhile.
    options = ["-screen", "0", f"{SCREEN_SIZE}x24", "-nolisten", "tcp", "-noreset"]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [find_xvfb(), "-displayfd", "1", *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as server,
    ):
        assert server.stdout is not None
        try:
            # Xvfb picks a free number, and writes it once it accepts clients.
            answered = select.select([server.stdout], [], [], _START_SECONDS)[0]
            number = server.stdout.readline().strip() if answered else ""
            if not number.isdigit():
                log.seek(0)
                said = " ".join(log.read().replace("(EE)", "").split())[-300:]
                raise BlockyPlanetError(f"Xvfb did not start: {said or 'it gave no reason'}")
            yield {"DISPLAY": f":{number}"}
        finally:
            server.terminate()


def find_xvfb() -> Path:
    """Xvfb, installed first if it is missing and that takes no password."""
    if not shutil.which("Xvfb"):
        with exclusive(cache_folder() / "xvfb.lock"):
            if not shutil.which("Xvfb"):
                _install_xvfb()
    found = shutil.which("Xvfb")
    if found is None:
        raise BlockyPlanetError(f"Xvfb is needed to draw without a display: {XVFB_REMEDY}.")
    return Path(found)


def system_apt_get() -> list[str] | None:
    """The command that installs system packages, if we may do that without asking."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return None
    if os.geteuid() == 0:
        return ["apt-get"]
    command = ["sudo", "-n", "apt-get"]
    return command if shutil.which("sudo") and capture([*command, "--version"]).code == 0 else None


def _install_xvfb() -> None:
    apt_get = system_apt_get()
    if apt_get is None:
        return

    def call(*arguments: str) -> Outcome:
        command = [*apt_get, "--quiet", "--yes", "--option", "DPkg::Lock::Timeout=120", *arguments]
        return capture(command, variables={"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"})

    with step("Installing Xvfb with apt"):
        # One dead third-party source fails the update, and Debian's own lists still arrive.
        call("update")
        outcome = call("install", "--no-install-recommends", "xvfb")
        if outcome.code:
            raise BlockyPlanetError(
                f"apt could not get Xvfb ({apt.first_error(outcome.output)}): {XVFB_REMEDY}."
            )
