"""The worlds that the player can start or go on with, and the scene that plays each."""

import hashlib
import itertools
import os
import re
import unicodedata
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from blocky_planet import BlockyPlanetError, PlanetSettings
from blocky_planet.saves import documents, files
from blocky_planet.saves.schema import DamageError
from godot import Node, load
from scenes.demo import storage

_ONE_PLANET = "res://scenes/demo/demo.tscn"
_START_MENU = "res://scenes/demo/menus/start_menu.tscn"


class Preset(NamedTuple):
    line: str
    scene: str = _ONE_PLANET
    """Its root takes a `world`, which is None when the command line chooses."""


PRESETS = {
    "earth": Preset("Continents, seas, forests and ice caps"),
    "desert": Preset("Dunes, banded mesas and a few oases"),
    "ice": Preset("Snow, frozen seas and spikes of ice"),
    "ocean": Preset("Wooded islands in a warm sea"),
    "moon": Preset("Craters and crystals, with no air"),
}


class World(NamedTuple):
    path: Path
    settings: PlanetSettings
    played: datetime | None = None


def saves_folder() -> Path:
    return storage.folder() / "saves"


def save_name(preset: str, seed: int, radius: int, number: int = 1) -> str:
    return f"{preset}-{seed}-{radius}{f'-{number}' if number > 1 else ''}.planet"


def seed_from(text: str) -> int:
    """A whole number is itself. Other text is hashed, to the same seed on every machine."""
    text = unicodedata.normalize("NFKC", text).strip()
    if not text:
        raise BlockyPlanetError("type a seed, which can be a number or any words, or press Random")
    if re.fullmatch(r"[-+]?\d+", text):
        return PlanetSettings(seed=int(text)).seed
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6], "big")


def new_world(settings: PlanetSettings) -> World:
    """With a file name that no save has, nor a running game that has yet to save."""
    names = (save_name(settings.preset, settings.seed, settings.radius, n) for n in itertools.count(1))
    paths = (saves_folder() / name for name in names)
    return World(next(path for path in paths if not _is_taken(path)), settings)


def _is_taken(path: Path) -> bool:
    return any(map(os.path.lexists, (path, files.beside(path, "lock"), files.beside(path, "journal"))))


def saved_worlds() -> tuple[list[World], list[str]]:
    """The last played first, and why the other files cannot be played. Chunks are checked only on loading."""
    worlds, problems = [], []
    for path in sorted(saves_folder().glob("*.planet")):
        try:
            with files.explained("read", path), files.transaction(path) as database:
                row = database.execute("SELECT settings FROM planets").fetchone()
                if not (row and isinstance(row[0], str)):
                    raise DamageError("it holds no planet")
                played = datetime.fromtimestamp(path.stat().st_mtime)
                worlds.append(World(path, documents.parse_settings(row[0]), played))
        except BlockyPlanetError as error:
            problems.append(str(error).replace(str(path), path.name))
    return sorted(worlds, key=lambda world: world.played or datetime.min, reverse=True), problems


def game_for(preset: str | None, world: World | None = None) -> Any:
    game = load(PRESETS[preset].scene if preset in PRESETS else _ONE_PLANET).instantiate()
    game.world = world
    return game


def start_menu(notice: str = "") -> Any:
    menu = load(_START_MENU).instantiate()
    menu.first_notice = notice
    return menu


def replace(old: Node, new: Node) -> None:
    """The old scene leaves first, and so saves. Call it deferred."""
    parent, tree = old.get_parent(), old.get_tree()
    was_current = tree.current_scene == old
    parent.remove_child(old)
    old.queue_free()
    parent.add_child(new)
    if was_current:
        tree.current_scene = new
