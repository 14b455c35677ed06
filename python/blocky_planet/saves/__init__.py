"""Keeps a planet, or a system of them, in one SQLite file. docs/saves.md gives the formats."""

from blocky_planet.saves.loading import load_planet
from blocky_planet.saves.save_file import SaveFile, save_planet
from blocky_planet.saves.system_file import SystemFile

__all__ = ["SaveFile", "SystemFile", "load_planet", "save_planet"]
