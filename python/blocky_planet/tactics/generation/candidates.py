"""Stage 1: the places worth a ray, from the edges of the walkable surface or from a grid over all of it."""

import math

import numpy as np

from blocky_planet.tactics import body
from blocky_planet.tactics.generation.faces import (
    INNER_CORNER,
    RING,
    STANDOFF,
    Faces,
    are_at_faces,
    find_faces,
)
from blocky_planet.tactics.generation.probes import REACH, Spots, cast, new_spots
from blocky_planet.tactics.generation.runs import find_runs
from blocky_planet.tactics.generation.settings import CoverSettings
from blocky_planet.tactics.generation.space import Area, any_level, compass, level
from blocky_planet.tactics.ground import Ground
from blocky_planet.util.arrays import Floats, Ints, enumerate_groups
from blocky_planet.util.vec3_rows import dots

# An edge may overshoot its wall by an NPC's radius. Stage 4 finds the wall's own end.
_END_INSET = 0.72
# The same for a face, which must not be a round number either.
_FACE_INSET, _LEAST_ROUND_A_RING = 0.7213, 4
_GRID_DIRECTIONS = 8
_GRID_DEPTH = 0.5
# Lengths are often round numbers, so counts change at lengths that are not.
_ROUND_UP = 0.37
_OFF_CORNERS = 0.0137


def along_edges(ground: Ground, area: Area, margin: float, settings: CoverSettings) -> tuple[Spots, int]:
    """The spaced spots, and the number of candidates in the area: one for each metre of edge."""
    runs = find_runs(ground, area, margin)
    lengths = runs.lengths
    insets = np.minimum(lengths / 2, _END_INSET)
    owners, distances, ranks = _spaced(lengths, insets, lengths - 2 * insets, settings)
    positions, headings = runs.at(owners, distances)
    near = np.flatnonzero(area.is_near(positions, margin))
    spots = _spots_at(ground, area, positions[near], headings[near], ranks[near])

    counts = np.bincount(owners, minlength=len(lengths))
    metres = np.maximum(np.floor(lengths + _ROUND_UP).astype(np.int64), np.maximum(counts, 1))
    skipped, numbers = enumerate_groups(metres - counts)
    places, _ = runs.at(skipped, lengths[skipped] * (numbers + 0.5) / (metres - counts)[skipped])
    total = int(np.count_nonzero(area.holds(places)) + np.count_nonzero(spots["counted"]))

    if (faces := find_faces(ground, runs.pieces)) is not None:
        others = spots[~are_at_faces(ground, spots["position"], spots["facing"], REACH)]
        on_faces = _along_faces(ground, area, faces, settings)
        spots = np.concatenate([others, on_faces[area.is_near(on_faces["position"], margin)]])
    return spots, max(total, int(np.count_nonzero(spots["counted"])))


def _spaced(
    lengths: Floats, firsts: Floats, spans: Floats, settings: CoverSettings
) -> tuple[Ints, Floats, Floats]:
    """Spreads marks over a span of each run, from so far along. Gives their runs, distances and ranks."""
    gaps = np.maximum(np.floor(spans / settings.spacing + _ROUND_UP), spans > 0.1).astype(np.int64)
    owners, numbers = enumerate_groups(np.where(lengths >= settings.min_edge_length, gaps + 1, 0))
    shares = np.where(gaps[owners] > 0, numbers / np.maximum(gaps[owners], 1), 0.5)
    return owners, firsts[owners] + spans[owners] * shares, np.round(lengths[owners], 2) + shares / 200


def _along_faces(ground: Ground, area: Area, faces: Faces, settings: CoverSettings) -> Spots:
    """Spaces spots as on an edge that keeps STANDOFF from each face, and so overshoots its open ends."""
    lengths, is_ring = faces.runs.lengths, faces.ends[:, 0] == RING
    overshoots = np.where(faces.ends == INNER_CORNER, -STANDOFF, STANDOFF)
    insets = _FACE_INSET - overshoots
    insets *= np.minimum(lengths / insets.sum(axis=1), 1)[:, None]
    edges = lengths + np.where(is_ring, math.tau * STANDOFF, overshoots.sum(axis=1))
    owners, distances, ranks = _spaced(
        np.where(is_ring, -1, edges), insets[:, 0], lengths - insets.sum(axis=1), settings
    )

    counts = np.maximum(np.floor(edges / settings.spacing + _ROUND_UP), _LEAST_ROUND_A_RING).astype(np.int64)
    rings, numbers = enumerate_groups(counts * (is_ring & (edges >= settings.min_edge_length)))
    shares = numbers / counts[rings]
    # A mark on the very corner between two flats could face either.
    owners, distances = np.append(owners, rings), np.append(distances, lengths[rings] * shares + _OFF_CORNERS)
    ranks = np.append(ranks, np.round(edges[rings], 2) + shares / 200)
    usable = faces.usable[faces.runs.pieces_at(owners, distances)]
    positions, headings = faces.runs.at(owners, distances)
    # Each area traces a face from its own seed, and must come to the very same places.
    spots = _spots_at(ground, area, positions.round(7), headings, ranks)
    spots["on_ring"] = is_ring[owners]
    return spots.compress(usable)


def _spots_at(ground: Ground, area: Area, positions: Floats, headings: Floats, ranks: Floats) -> Spots:
    ups = ground.up_at(positions)
    spots = new_spots(positions, level(np.cross(headings, ups), ups), ups)
    spots["rank"], spots["counted"] = ranks, area.holds(positions)
    return spots


def on_grid(ground: Ground, area: Area, margin: float, settings: CoverSettings) -> tuple[Spots, int]:
    """A spot for each wall that each place of the grid is near, and the number of candidates in the area."""
    x, y, z = area.center
    places = ground.standing_places((x, y, z), area.radius + margin, settings.grid_spacing)
    places = places[area.is_near(places, margin)]
    ups = ground.up_at(places)
    directions = compass(any_level(ups), ups, _GRID_DIRECTIONS)
    origins = np.broadcast_to((places + ups * body.CROUCHED_CHEST)[:, None], directions.shape)
    hits = cast(ground, origins, directions, REACH + settings.grid_spacing)
    rows, turns = np.nonzero(np.isfinite(hits.distances) & (hits.distances > 0))
    facings = level(-hits.normals[rows, turns], ups[rows])
    # Several rays meet one wall. Only the one that is most square to it makes a spot.
    squareness = dots(facings, directions[rows, turns])
    square = squareness > math.cos(math.pi / _GRID_DIRECTIONS + 0.01)
    rows, facings, depths = rows[square], facings[square], (hits.distances[rows, turns] * squareness)[square]
    spots = new_spots(places[rows] + facings * (depths - _GRID_DEPTH)[:, None], facings, ups[rows])
    counted = area.holds(places)
    spots["counted"] = counted[rows]
    counted[rows] = False
    return spots, int(np.count_nonzero(counted) + np.count_nonzero(spots["counted"]))
