"""Keeps the settings in user://settings.ini. Nothing is read or written until `load` is called."""

import configparser
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from blocky_planet import BlockyPlanetError, checks
from scenes.demo import storage
from scenes.demo.bindings import TITLES
from scenes.demo.settings import KINDS, Choice, Number, Settings, current

_MAX_BYTES, _PROBLEMS_TOLD = 65536, 3
_HEADING = re.compile(r"\[.*\]")

_path: Path | None = None


def load() -> str:
    """Reads the file, once in a run. Returns what to tell the player, if anything."""
    global _path
    if _path:
        return ""
    _path = storage.folder() / "settings.ini"
    try:
        problems = list(read(_path, current()))
    except FileNotFoundError:
        problems = []
    except OSError as error:
        problems = [f"it cannot be read ({error.strerror})"]
    current().apply()
    if not problems:
        return ""
    with suppress(OSError):  # The next change in the menu writes the file anew.
        shutil.copyfile(_path, _path.with_suffix(".ini.bak"))
    if len(problems) > _PROBLEMS_TOLD:
        problems[_PROBLEMS_TOLD:] = [f"and {len(problems) - _PROBLEMS_TOLD} more"]
    return f"In {_path.name}, {'; '.join(problems)}. Defaults stand in for what could not be used."


def save() -> str:
    """Returns what to tell the player, if anything."""
    if _path:
        try:
            write(_path, current())
        except OSError as error:
            return f"This holds only until you quit: cannot write {_path} ({error.strerror})."
    return ""


def write(path: Path, settings: Settings) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    parser["settings"] = {name: str(getattr(settings, name)).lower() for name in KINDS}
    parser["controls"] = settings.bindings.changes()
    partial = path.with_suffix(".partial")
    with partial.open("w", encoding="utf-8") as file:
        parser.write(file)
    partial.replace(path)


def read(path: Path, settings: Settings) -> Iterator[str]:
    """Sets each sound value, and yields what is wrong with the others."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        yield f"there are more than {_MAX_BYTES:,} bytes"
        return
    controls = {}
    for line in data.decode(json.detect_encoding(data), "replace").splitlines():
        try:
            for name, text in _entries(line.strip()):
                if name in TITLES:
                    controls[name] = text
                elif name in KINDS:
                    setattr(settings, name, _value(name, KINDS[name], text))
                else:
                    yield f"{name[:40]!r} is no setting or action"
        except configparser.Error:
            yield f"{line[:40]!r} is not of the form name = value"
        except BlockyPlanetError as error:
            yield str(error)
    yield from settings.bindings.read(controls)


def _entries(line: str) -> list[tuple[str, str]]:
    """Each line is parsed alone, so that a bad one spoils no other. Headings do not matter."""
    if _HEADING.match(line):
        return []
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    parser.read_string(f"[line]\n{line}")
    return [(name, text.strip("\"'")) for name, text in parser["line"].items()]


def _value(name: str, kind: Number | Choice, text: str) -> object:
    if isinstance(kind, Number):
        try:
            value: object = float(text)
        except ValueError:
            value = text[:40]
        return checks.number(name, value, kind.low, kind.high)
    value = configparser.ConfigParser.BOOLEAN_STATES.get(text.lower(), text.lower())
    if value not in kind.captions:
        raise BlockyPlanetError(
            f"{name} must be {' or '.join(map(str, kind.captions)).lower()}, not {text[:40]!r}"
        )
    return value
