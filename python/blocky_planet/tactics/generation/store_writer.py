"""Every change that a field makes to its store, with the hints applied. For the main thread."""

import copy
from collections.abc import Sequence

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.generation import crowding
from blocky_planet.tactics.generation.added import add_points
from blocky_planet.tactics.generation.hints import Hint, renumber_materials, zones_of
from blocky_planet.tactics.generation.pairs import close_pairs
from blocky_planet.tactics.generation.pipeline import Outcome, glance
from blocky_planet.tactics.generation.space import Area
from blocky_planet.tactics.generation.weighing import effects, weigh
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.points import Points, new_points
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.zones import new_zones
from blocky_planet.util.arrays import Flags, Floats
from blocky_planet.util.vec3_rows import lengths_of

# More changed hints than this are quicker to treat as one area.
_MOST_AREAS = 32


class StoreWriter:
    """Writes generated, saved and hinted points to a store, and removes those that are broken.

    It tells hints apart by their `id`, which is quick enough to find the one of thousands that has changed.
    """

    def __init__(self, ground: Ground, store: CoverStore, spacing: float) -> None:
        self._ground, self._store, self._spacing = ground, store, spacing
        self.hints: list[Hint] | None = None
        """While this is None, saved points keep the weights and tags that they were baked with."""
        self.once_shielded: set[Hint] = set()
        self._indices: dict[int, int] = {}
        self._problems: dict[int, str] = {}
        self._added_ids: dict[int, list[int]] = {}
        self._added_by: dict[int, Hint] = {}
        self._replaced = store.zones = new_zones(0)
        self._adding: tuple[list[Hint], Floats, Floats] | None = None

    @property
    def problems(self) -> dict[int, str]:
        """What to change in each hint that has never given cover and gives no point, by its index."""
        return {self._indices[key]: text for key, text in self._problems.items()}

    def within(self, area: Area, margin: float = 0) -> Points:
        """Copies of the points in an area, in the order of their ids."""
        x, y, z = area.center.tolist()
        return self._store.near((x, y, z), area.radius + margin)

    def generated_in(self, area: Area) -> Points:
        points = self.within(area)
        return points.compress(~points["hinted"] & area.holds(points["position"]))

    def set_hints(self, hints: Sequence[Hint]) -> list[Area]:
        """Redoes only the hints that are new objects. Returns where former ones may have kept points away."""
        indices = dict(zip(map(id, hints), range(len(hints)), strict=True))
        if len(indices) < len(hints):
            return self.set_hints([copy.copy(hint) for hint in hints])
        former = self.hints or []
        new = [hints[index] for index in sorted(indices[key] for key in indices.keys() - self._indices)]
        gone = [
            former[index] for index in sorted(self._indices[key] for key in self._indices.keys() - indices)
        ]
        if not all(isinstance(hint, Hint) for hint in new):
            raise BlockyPlanetError(f"hints must be a list of Hint, not {hints!r}")
        self._store.tag_mask([tag for hint in new for tag in hint.tags])
        is_first, self.hints, self._indices, self._adding = self.hints is None, list(hints), indices, None
        self._update_zones([*gone, *new])
        replaced = set(gone).difference(new)
        self.once_shielded -= replaced
        old = self._store.all() if is_first else self._take_added(gone)
        self._add([hint for hint in new if hint.mode == "add"], old[old["hinted"]])
        if is_first:
            self._follow_hints_again(self._store.all())
        else:
            for area in _areas_of([*gone, *new]):
                self._follow_hints_again(self.within(area), self.within(area, crowding.ELBOW_ROOM))
        return _areas_of([hint for hint in gone if hint in replaced and hint.mode in ("add", "forbid")])

    def scan_added(self, area: Area) -> None:
        """Scans the points of the hints in an area again."""
        if self._adding is None:
            hints = [hint for hint in self.hints or [] if hint.mode == "add"]
            middles = np.array([hint.position for hint in hints]).reshape(-1, 3)
            self._adding = hints, middles, lengths_of(np.array([it.size for it in hints]).reshape(-1, 3)) / 2
        hints, middles, reaches = self._adding
        if chosen := [hints[index] for index in np.flatnonzero(area.is_near(middles, reaches)).tolist()]:
            self._add(chosen, self._take_added(chosen))

    def drop_broken(self, area: Area) -> None:
        points = self.within(area)
        if self.hints is not None:
            points = points[~points["hinted"]]
        if len(points):
            was_standing = points["standing"].copy()
            intact = self._are_intact(points)
            self._store.remove(points["id"][~intact])
            self._store.update(points[intact & (points["standing"] != was_standing)])

    def apply(self, area: Area, outcome: Outcome, *, is_stale: bool) -> None:
        """Stores a job's outcome. If the ground changed during the job, some of its cover may be gone."""
        points = np.concatenate([outcome.kept, outcome.new])
        is_new = np.arange(len(points)) >= len(outcome.kept)
        renumber_materials(points, self._ground.materials, self._store)
        gap = crowding.wall_gap(self._spacing)
        before = self.within(area, gap)
        stays = self._follow_hints(points, before)
        outcome.dropped["hints"] = int(np.count_nonzero(~stays))
        if is_stale:
            stays &= self._are_intact(points)
        self._store.remove(np.concatenate([outcome.gone, points["id"][~is_new & ~stays]]))
        kept = points[~is_new & stays & np.isin(points["id"], before["id"])]
        self._store.update(kept[kept != before[np.searchsorted(before["id"], kept["id"])]])
        if len(new := points[is_new & stays]):
            others = self.within(area, gap)
            self._store.add(new[crowding.has_room(new, others[~others["hinted"]], self._spacing)])

    def adopt(self, points: Points, materials: Sequence[str], tags: Sequence[str]) -> None:
        points = points.copy()
        renumber_materials(points, materials, self._store)
        saved, points["tags"] = points["tags"].copy(), 0
        for bit, tag in enumerate(tags):
            points["tags"][saved >> bit & 1 == 1] |= self._store.tag_mask([tag])
        stored = self._store.all()
        if self.hints is not None:
            points = points[~points["hinted"]]
            points = points[self._follow_hints(points, stored)]
        self._store.add(np.delete(points, crowding.same_points(points, stored)[0]))

    def _are_intact(self, points: Points) -> Flags:
        """Flags the points that still give cover, and clears `standing` where an obstacle's top is gone."""
        intact, standing = glance(self._ground, points)
        points["standing"] &= standing
        return intact

    def _update_zones(self, changed: list[Hint]) -> None:
        hints = self.hints or []
        if any(hint.mode != "add" for hint in changed):
            self._store.zones = zones_of([hint for hint in hints if hint.mode != "add"], self._store)
        if any(hint.mode == "add" and hint.shape != "point" for hint in changed):
            self._replaced = zones_of(
                [it for it in hints if it.mode == "add" and it.shape != "point"], self._store
            )

    def _follow_hints(self, points: Points, neighbours: Points) -> Flags:
        """Weighs generated points, and flags those that hints neither forbid nor replace."""
        points["weight"], points["tags"] = 1, 0
        stays = ~(weigh(points, self._store.zones) | effects(self._replaced, points["position"])[0])
        added = neighbours["position"][neighbours["hinted"]]
        stays[close_pairs(points["position"], added, crowding.ELBOW_ROOM)[0]] = False
        return stays

    def _follow_hints_again(self, stored: Points, neighbours: Points | None = None) -> None:
        generated, added = stored[~stored["hinted"]], stored[stored["hinted"]]
        stays = self._follow_hints(generated, stored if neighbours is None else neighbours)
        self._store.remove(generated["id"][~stays])
        owners = [self._added_by[point_id] for point_id in added["id"].tolist()]
        added["weight"] = [hint.weight for hint in owners]
        added["tags"] = [self._store.tag_mask(hint.tags) for hint in owners]
        weigh(added, self._store.zones)
        points = np.concatenate([generated[stays], added])
        before = stored[np.searchsorted(stored["id"], points["id"])]
        self._store.update(
            points[(points["weight"] != before["weight"]) | (points["tags"] != before["tags"])]
        )

    def _take_added(self, hints: list[Hint]) -> Points:
        """Forgets what these hints gave, and returns their points, which are still in the store."""
        rows = []
        for hint in hints:
            self._problems.pop(id(hint), None)
            for point_id in self._added_ids.pop(id(hint), ()):
                del self._added_by[point_id]
                rows.append(self._store.row_of(point_id))
        return self._store.rows[np.array([row for row in rows if row is not None], np.int64)]

    def _add(self, hints: list[Hint], old: Points) -> None:
        """Puts the points of these hints in the place of the old ones."""
        verdicts = add_points(self._ground, hints, self._store, self.once_shielded)
        points = _joined([verdict.points for verdict in verdicts])
        weigh(points, self._store.zones)
        rows, old_rows = crowding.same_points(points, old)
        points["id"][rows] = old["id"][old_rows]
        self._store.remove(np.delete(old["id"], old_rows))
        self._store.update(points[rows])
        new_rows = np.delete(np.arange(len(points)), rows)
        points["id"][new_rows] = self._store.add(points[new_rows])
        ids = iter(points["id"].tolist())
        for hint, verdict in zip(hints, verdicts, strict=True):
            self._added_ids[id(hint)] = own = [next(ids) for _ in range(len(verdict.points))]
            self._added_by.update(dict.fromkeys(own, hint))
            if verdict.is_shielded:
                self.once_shielded.add(hint)
            elif not own and hint not in self.once_shielded:
                self._problems[id(hint)] = verdict.problem


def _joined(batches: list[Points]) -> Points:
    """numpy would compare the fields of every pair of neighbours, which takes longer than the copying."""
    points, start = new_points(sum(map(len, batches))), 0
    for batch in batches:
        points[start : start + len(batch)] = batch
        start += len(batch)
    return points


def _areas_of(hints: list[Hint]) -> list[Area]:
    areas = [hint.bounds for hint in hints]
    if len(areas) <= _MOST_AREAS:
        return areas
    centers, radii = np.array([area.center for area in areas]), np.array([area.radius for area in areas])
    middle = (centers.min(axis=0) + centers.max(axis=0)) / 2
    return [Area(middle, float((lengths_of(centers - middle) + radii).max()))]
