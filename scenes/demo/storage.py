"""Where the demo keeps what belongs to the player."""

from pathlib import Path

from godot import OS


def folder() -> Path:
    return Path(OS.get_user_data_dir())
