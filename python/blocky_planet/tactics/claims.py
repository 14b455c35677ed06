"""Which NPC has which place: the points that are reserved, and those that were offered in this frame."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, load

FREE, OFFERED, RESERVED = range(3)
CLAIM = np.dtype(
    [
        ("holder", np.int64),
        ("kind", np.int64),
        ("id", np.int64),
        ("position", np.float64, 3),
        ("radius", np.float64),
    ]
)
ClaimRows = NDArray[Any]
"""An array of CLAIM."""


class Claim(NamedTuple):
    """A point, and where on it a body of some radius stands. A holder is any whole number but 0."""

    holder: int
    id: int
    position: Triple
    radius: float


def as_offers(claims: list[Claim]) -> ClaimRows:
    return np.array([(claim.holder, OFFERED, *claim[1:]) for claim in claims], CLAIM)


@inner
def rival_claim(rows: ClaimRows, claim: Claim) -> int:
    """The firmest kind of claim that another has on this point, or on a place that its body would overlap."""
    kind = FREE
    for index in range(len(rows)):
        row = rows[index]
        if row.kind > kind and row.holder != claim.holder:
            overlaps = distance_between(load(row.position), claim.position) < row.radius + claim.radius
            if overlaps or row.id == claim.id:
                kind = row.kind
    return kind


@kernel
def _has_rival(rows: ClaimRows, claim: Claim) -> bool:
    return rival_claim(rows, claim) != FREE


class Claims:
    """For the main thread only. A holder has one reservation at most. Queries read `rows` in place."""

    def __init__(self) -> None:
        self.rows: ClaimRows = np.zeros(0, CLAIM)
        self._free_rows: list[int] = []
        self._reserved: dict[int, int] = {}
        self._offers: list[int] = []
        self._lost: list[tuple[int, int]] = []

    def is_free(self, claim: Claim) -> bool:
        return not _has_rival(self.rows, claim)

    def offer(self, claim: Claim) -> None:
        """Keeps a place from the others until `withdraw_offers`."""
        self._offers.append(self._add(claim, OFFERED))

    def withdraw_offers(self, holder: int | None = None) -> None:
        """Withdraws those of one holder, or all."""
        offers, self._offers = self._offers, []
        for row in offers:
            if holder is None or self.rows["holder"][row] == holder:
                self._remove(row)
            else:
                self._offers.append(row)

    def reserve(self, claim: Claim) -> bool:
        """Gives up the holder's last point. If another has a claim there, nothing changes."""
        if not self.is_free(claim):
            return False
        self.release(claim.holder)
        self._reserved[claim.holder] = self._add(claim, RESERVED)
        return True

    def release(self, holder: int) -> None:
        if holder in self._reserved:
            self._remove(self._reserved.pop(holder))

    def held_by(self, holder: int) -> Claim | None:
        if holder not in self._reserved:
            return None
        _, _, point_id, position, radius = self.rows[self._reserved[holder]].item()
        return Claim(holder, point_id, tuple(position.tolist()), radius)

    def reserved_places(self) -> Floats:
        return np.asarray(self.rows["position"][self.rows["kind"] == RESERVED])

    def holders_near(self, center: Triple, radius: float = math.inf) -> list[int]:
        near = np.linalg.norm(self.rows["position"] - center, axis=1) <= radius
        return list(self.rows["holder"][near & (self.rows["kind"] == RESERVED)].tolist())

    def lose(self, ids: Ints) -> None:
        """Ends the reservations of points that are cover no longer."""
        if self._reserved:
            lost = self.rows[(self.rows["kind"] == RESERVED) & np.isin(self.rows["id"], ids)]
            for holder, point_id in lost[["holder", "id"]].tolist():
                self._lost.append((holder, point_id))
                self.release(holder)

    def take_lost(self) -> list[tuple[int, int]]:
        """The holder and id of each reserved point that was lost since the last call."""
        lost, self._lost = self._lost, []
        return lost

    def _add(self, claim: Claim, kind: int) -> int:
        if not self._free_rows:
            size = len(self.rows)
            self.rows = np.concatenate([self.rows, np.zeros(size + 1, CLAIM)])
            self._free_rows += range(2 * size, size - 1, -1)
        row = self._free_rows.pop()
        self.rows[row] = claim.holder, kind, *claim[1:]
        return row

    def _remove(self, row: int) -> None:
        self.rows["kind"][row] = FREE
        self._free_rows.append(row)
