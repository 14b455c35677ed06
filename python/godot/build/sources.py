"""Where the host's files are, in a checkout or an installed wheel."""

from pathlib import Path

_IN_A_WHEEL = Path(__file__).with_name("host")
# The C files. In a wheel, the library that was compiled from them is there too.
HOST_SOURCES = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).parents[2] / "host"
