"""What the demo's sound nodes need from Godot's audio server."""

import time

from godot import OS, AudioServer, AudioStreamRandomizer, ResourceLoader, load

_FOLDER = "res://scenes/demo/sounds"
_PITCH_SPREAD = 1.08
_MIX_STEP_SECONDS, _LONGEST_WAIT_SECONDS = 0.015, 1.0


def takes_of(name: str) -> AudioStreamRandomizer:
    """Plays one of the numbered files of that name, never the same twice running. It may have none."""
    takes = AudioStreamRandomizer()
    takes.random_pitch = _PITCH_SPREAD
    while ResourceLoader.exists(path := f"{_FOLDER}/{name}_{takes.streams_count + 1}.wav"):
        takes.add_stream(-1, load(path))
    return takes


def wait_for_the_mixer() -> None:
    """Godot lets go of a stopped sound in its next mix, and reports a leak if the game ends before that."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < _LONGEST_WAIT_SECONDS:
        if waited - AudioServer.get_time_since_last_mix() > _MIX_STEP_SECONDS:
            break
        OS.delay_msec(2)
    # That mix has begun, and holds the lock until it ends.
    AudioServer.lock()
    AudioServer.unlock()
