"""Keeps a planet in one SQLite file. docs/saves.md gives the format."""

from blocky_planet.saves.reading import load_planet
from blocky_planet.saves.save_file import SaveFile
from blocky_planet.saves.writing import save_planet

__all__ = ["SaveFile", "load_planet", "save_planet"]
