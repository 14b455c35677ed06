"""What the system says of this process. Linux only."""

from pathlib import Path

from blocky_planet import BlockyPlanetError


def status(field: str) -> int:
    """A number from /proc/self/status, such as Threads, or VmRSS or VmHWM in KiB."""
    try:
        lines = Path("/proc/self/status").read_text().splitlines()
    except FileNotFoundError:
        raise BlockyPlanetError("Memory is measured through /proc, which only Linux has.") from None
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
