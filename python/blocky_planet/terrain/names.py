"""Turns the names in terrain rules into numbers and flags."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Flags

_ALL_BITS = 2**63 - 1


def block_id(library: BlockLibrary, name: str, where: str) -> int:
    try:
        return library.id_of(name)
    except BlockyPlanetError as error:
        raise BlockyPlanetError(f"in {where}: {error}") from None


def block_flags(library: BlockLibrary, names: Iterable[str], where: str) -> Flags:
    """By block id. A plain name stands for its type in every state."""
    flags = np.zeros(len(library.names), np.bool_)
    for name in names:
        flags[block_id(library, name, where)] = True
        flags |= library.kinds == library.kinds[library.id_of(name)] if name in library.types else False
    return flags


def biome_flags(known: Sequence[str], names: Sequence[str]) -> Flags:
    """By biome number. No names stand for all."""
    return np.array([not names or name in names for name in known])


def lucks_of(seed: int, kind: str, names: Iterable[str]) -> list[int]:
    """A seed for each rule. It follows the rule's name, so that adding one leaves the others alone."""
    seen: list[str] = []
    lucks = []
    for name in names:
        salt = zlib.crc32(f"{kind} {seen.count(name)} {name}".encode(errors="replace"))
        lucks.append((seed * 0x9E3779B97F4A7C15 + salt * 0x2545F4914F6CDD1D) & _ALL_BITS)
        seen.append(name)
    return lucks
