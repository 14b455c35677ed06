"""What the system says of this process. Linux only."""

import ctypes
from pathlib import Path

from blocky_planet import BlockyPlanetError


def status(field: str) -> int:
    """A number from /proc/self/status, such as Threads, or VmRSS or VmHWM in KiB."""
    try:
        lines = Path("/proc/self/status").read_text().splitlines()
    except FileNotFoundError:
        raise BlockyPlanetError("Memory is measured through /proc, which only Linux has.") from None
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


class _HeapInfo(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("allocated", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def heap_bytes() -> int:
    """What malloc has handed out and not got back. Unlike resident memory, it falls after a busy spell."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _HeapInfo
    info = mallinfo()
    return int(info.mapped + info.allocated)
