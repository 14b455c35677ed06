"""A game's own state, to and from the JSON that a save holds."""

import base64
import zlib

from blocky_planet import BlockyPlanetError
from blocky_planet.save_format.documents import State
from godot import JSON, Dictionary, PackedByteArray, bytes_to_var, load, var_to_bytes

_SIFTER = "res://addons/blocky_planet/runtime/saves/sifter.gd"
_KEY = "godot_bytes"
_MAX_UNPACKED_BYTES = 256 << 20
_MOST_NAMED = 8


class Packer:
    """Packs states into so many characters in all, exactly, and notes what it had to leave out."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._sifter = load(_SIFTER).new()

    def pack(self, state: Dictionary, name: str = "saved_state") -> State:
        kept = self._sifter.sift(state, name)
        while (text := _text_of(kept, self._room)) is None and self._sifter.drop_largest(kept):
            pass
        packed = {_KEY: text} if kept else {}
        self._room -= size_of(packed)
        return packed

    def left_out(self) -> str:
        """Names what was left out, and why. It is "" if nothing was."""
        left_out = list(self._sifter.left_out)
        rest = len(left_out) - _MOST_NAMED
        return ", ".join(left_out[:_MOST_NAMED]) + (f", and {rest} more" if rest > 0 else "")

    def complaint(self) -> str:
        return (listed := self.left_out()) and f"all is saved but this, which a save cannot hold: {listed}"


def size_of(packed: State) -> int:
    return len(packed.get(_KEY, ""))


def unpack(packed: State) -> Dictionary:
    """Rebuilds a state. It never makes an object, so a save cannot run code."""
    if _KEY in packed:
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(packed[_KEY]), _MAX_UNPACKED_BYTES)
        except (zlib.error, ValueError, TypeError) as error:
            raise BlockyPlanetError(f"its saved_state is damaged ({error})") from None
        native = bytes_to_var(PackedByteArray(data))
    else:
        # Formats 1 and 2 used Godot's JSON, and a Python program writes plain JSON.
        native = JSON.to_native(packed["godot"], False) if "godot" in packed else Dictionary(packed)
    return native if isinstance(native, Dictionary) else Dictionary()


def _text_of(state: Dictionary, room: int) -> str | None:
    data = bytes(var_to_bytes(state))
    if len(data) > _MAX_UNPACKED_BYTES:
        return None
    text = base64.b64encode(zlib.compress(data, 1)).decode()
    return text if len(text) <= room else None
