"""Follows the upright faces of props with rays, at the height of a crouching chest.

A baked mesh's edges are ragged, and differently so at each angle. So they only say where to look, and a
face's own ends decide where its points go. A face goes on round gentle bends and over small gaps.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import CROUCHED_CHEST, RADIUS, Body
from blocky_planet.tactics.colliders.probes import props_obstruct, trace_props
from blocky_planet.tactics.generation.runs import Runs
from blocky_planet.tactics.ground import Edges, Ground
from blocky_planet.tactics.scene import Scene, trace, up_at
from blocky_planet.tactics.stops import BOTH, SOLID
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import (
    cross,
    distance_between,
    dot,
    level,
    load_row,
    minus,
    plus,
    scaled,
    store_row,
    unit,
)
from blocky_planet.util.vec3_rows import lengths_of

STANDOFF = 0.4
"""From a face to its points."""
# How a face goes on from a place. RING is for one that comes back to where it began.
_STRAIGHT, _BEND, OPEN_END, INNER_CORNER, RING = range(5)

_UPRIGHT = math.sin(math.radians(20))
# A face ends at a sharp bend, and at a marked one beside a long flat, such as a wall's bevel.
_SHARP, _MARKED, _LONG_FLAT = math.cos(math.radians(52)), math.cos(math.radians(21)), 0.67
_STRIDE, _MOST_STRIDES = 0.193, 4000
# Rays start this far out. The face may jump in or out by the first, and the floor up or down by the second.
_OUT, _JUMP, _RISE = 0.29, 0.147, 0.31
_BISECTIONS, _END_BISECTIONS = 10, 26
_FAN, _FAN_STEP, _FAN_REACH = 2, math.radians(35), 1.6
_SEEDS_PER_EDGE = 2 * (2 * _FAN + 1)
_ON_IT, _SEEN_WITHIN = 0.04, 0.8
# Round the chest of a crouching NPC, which clears low steps and a wall's coping.
_TORSO = Body(0.8, RADIUS - 0.02)
_X, _NORTH, _EAST = (1.0, 0.0, 0.0), (0.79, 0.13, 0.59), (-0.58, 0.47, 0.67)


class Faces(NamedTuple):
    """Faces as runs on the floor before them."""

    runs: Runs
    ends: Ints
    """How each run begins and ends."""
    usable: Flags
    """For each piece, whether it is beside the walkable surface and has room for an NPC."""


class _Contact(NamedTuple):
    point: Triple
    normal: Triple


class _Pieces(NamedTuple):
    """On the faces themselves. A run's first piece has its ends in `ends`, and the others have zeros."""

    starts: Floats
    stops: Floats
    outwards: Floats
    ends: Ints
    usable: Flags


@inline
def _outwards(scene: Scene, contact: _Contact) -> Triple:
    return unit(level(contact.normal, up_at(scene, contact.point)), _X)


@inner
def _face_hit(scene: Scene, origin: Triple, direction: Triple, reach: float) -> tuple[float, _Contact]:
    """The distance is infinite unless the first prop that the ray meets has an upright face there."""
    distance, normal, prop = trace_props(scene.props, BOTH, origin, direction, reach)
    is_face = prop >= 0 and distance > 0 and abs(dot(normal, up_at(scene, origin))) < _UPRIGHT
    return distance if is_face else math.inf, _Contact(plus(origin, direction, distance), normal)


@inner
def _touch(scene: Scene, contact: _Contact, along: float) -> tuple[int, _Contact]:
    """Feels for the face so many metres on, with the walkable side on the left."""
    up, out = up_at(scene, contact.point), _outwards(scene, contact)
    here, heading = plus(contact.point, out, _OUT), scaled(cross(out, up), math.copysign(1.0, along))
    if trace(scene, SOLID, here, heading, abs(along)).distance < math.inf:
        return INNER_CORNER, contact
    there = plus(here, heading, abs(along))
    rise = CROUCHED_CHEST - trace(scene, SOLID, there, scaled(up, -1.0), CROUCHED_CHEST + _RISE).distance
    if not abs(rise) < _RISE:
        return OPEN_END, contact
    depth, found = _face_hit(scene, plus(there, up, rise), scaled(out, -1.0), _OUT + _JUMP)
    if not abs(depth - _OUT) < _JUMP or dot(found.normal, contact.normal) < _SHARP:
        return OPEN_END, contact
    in_plane = abs(dot(minus(found.point, contact.point), contact.normal)) < 1e-3
    return _STRAIGHT if in_plane and dot(found.normal, contact.normal) > 1 - 1e-6 else _BEND, found


@inner
def _bisect(scene: Scene, contact: _Contact, stride: float, times: int) -> tuple[_Contact, float]:
    """The last contact of a flat that ends within a stride, and how far on it has surely ended."""
    last, low, high = contact, 0.0, stride
    for _ in range(times):
        middle = (low + high) / 2
        kind, found = _touch(scene, contact, middle)
        if kind == _STRAIGHT:
            last, low = found, middle
        else:
            high = middle
    return last, high


@inner
def _advance(scene: Scene, contact: _Contact, sign: float) -> tuple[int, _Contact, _Contact]:
    """One stride: what it met, the last contact on this flat, and the one to go on from."""
    kind, found = _touch(scene, contact, sign * _STRIDE)
    if kind == _STRAIGHT:
        return kind, found, found
    last, past = _bisect(scene, contact, sign * _STRIDE, _BISECTIONS)
    kind, found = _touch(scene, contact, past + sign * 1e-3)
    if kind == OPEN_END:
        beyond, found = _touch(scene, contact, past + sign * _STRIDE)
        if beyond <= _BEND and dot(found.normal, contact.normal) > 0.99:
            return _BEND, last, found
    elif kind <= _BEND:
        if dot(found.normal, contact.normal) > _MARKED or not (
            _touch(scene, last, -sign * _LONG_FLAT)[0] == _STRAIGHT
            or _touch(scene, found, sign * _LONG_FLAT)[0] == _STRAIGHT
        ):
            return _BEND, last, found
        kind = OPEN_END
    last, past = _bisect(scene, contact, sign * _STRIDE, _END_BISECTIONS)
    if kind == INNER_CORNER:  # Rays from the very corner would start in the other wall.
        last = _touch(scene, contact, past - sign * 1e-3)[1]
    return kind, last, last


@inline
def _is_same(first: _Contact, second: _Contact) -> bool:
    return distance_between(first.point, second.point) < 0.005 and dot(first.normal, second.normal) > 0.5


@inner
def _find_start(scene: Scene, seed: _Contact) -> tuple[int, _Contact]:
    """Goes back to where a face begins, which is the same from any seed. A ring's is its longest flat."""
    contact, first, corner, best, most, bends = seed, seed, seed, seed, -math.inf, 0
    for _ in range(_MOST_STRIDES):
        kind, last, contact = _advance(scene, contact, -1.0)
        if kind > _BEND:
            return kind, last
        if kind == _BEND:
            # The flats of a round pillar are all alike, and then their direction decides.
            bearing = math.atan2(dot(last.normal, _NORTH), dot(last.normal, _EAST))
            merit = distance_between(last.point, corner.point) + bearing / 100
            if bends and merit > most:
                best, most = last, merit
            if bends > 2 and _is_same(last, first):
                return RING, best
            first, corner, bends = first if bends else last, last, bends + 1
    return OPEN_END, contact


@inner
def _follow(scene: Scene, seed: _Contact, pieces: _Pieces, first: int) -> int:
    """Lists the pieces of a seed's face from a row on, and returns the next row, or -1 if they do not fit."""
    begins, origin = _find_start(scene, seed)
    contact, start, count, kind = origin, origin.point, first, _STRAIGHT
    for stride in range(_MOST_STRIDES):
        kind, last, contact = _advance(scene, contact, 1.0)
        if count == len(pieces.starts):
            return -1
        store_row(pieces.starts, count, start)
        store_row(pieces.stops, count, last.point)
        store_row(pieces.outwards, count, _outwards(scene, last))
        pieces.ends[count, 0], pieces.ends[count, 1], pieces.usable[count] = 0, 0, False
        count += distance_between(start, last.point) > 1e-5
        if begins == RING and stride > 2 and _is_same(last, origin):
            kind = RING
        if kind > _BEND:
            break
        heading = cross(_outwards(scene, contact), up_at(scene, contact.point))
        start = plus(contact.point, heading, -max(dot(minus(contact.point, last.point), heading), 0.0))
    pieces.ends[first, 0] = OPEN_END if begins == RING and kind != RING else begins
    pieces.ends[first, 1] = max(kind, OPEN_END)
    return count


@inner
def _find_seeds(scene: Scene, edges: Edges, points: Floats, normals: Floats) -> int:
    """Fans out from each edge, since one that cuts a corner does not face the obstacle."""
    count = 0
    for row in range(len(edges.starts)):
        start = load_row(edges.starts, row)
        line, up = minus(load_row(edges.ends, row), start), up_at(scene, start)
        heading = unit(level(line, up), _X)
        for ray in range(_SEEDS_PER_EDGE):
            origin = plus(plus(start, line, 0.21 + 0.5 * (ray & 1)), up, CROUCHED_CHEST)
            angle = ((ray >> 1) - _FAN) * _FAN_STEP
            direction = plus(scaled(cross(heading, up), math.cos(angle)), heading, math.sin(angle))
            distance, contact = _face_hit(scene, origin, direction, _FAN_REACH)
            if distance < math.inf:
                kind, contact = _touch(scene, contact, 0.0)
                store_row(points, count, contact.point)
                store_row(normals, count, _outwards(scene, contact))
                count += kind == _STRAIGHT
    return count


@inline
def _gap_to(pieces: _Pieces, row: int, point: Triple) -> float:
    start, end = load_row(pieces.starts, row), load_row(pieces.stops, row)
    return distance_between(point, scaled(plus(start, end), 0.5)) - distance_between(start, end) / 2


@inner
def _seed_round_corner(
    scene: Scene, pieces: _Pieces, count: int, row: int, sign: float
) -> tuple[bool, _Contact]:
    """Looks past the end of a run for a face that is not among the pieces. Fans can miss a narrow one."""
    corner, out = load_row(pieces.stops if sign > 0 else pieces.starts, row), load_row(pieces.outwards, row)
    onwards = scaled(cross(out, up_at(scene, corner)), sign)
    distance, contact = _face_hit(
        scene, plus(plus(corner, onwards, _OUT), out, -_JUMP), scaled(onwards, -1.0), 2 * _OUT
    )
    if distance == math.inf:
        return False, contact
    kind, contact = _touch(scene, contact, 0.0)
    for other in range(count):
        if (
            dot(contact.normal, load_row(pieces.outwards, other)) > 0.9
            and _gap_to(pieces, other, contact.point) < _ON_IT
        ):
            return False, contact
    return kind == _STRAIGHT, contact


@inline
def _meet_seeds(pieces: _Pieces, first: int, stop: int, seeds: tuple[Floats, Floats], used: Flags) -> None:
    """Marks the seeds that lie on a run, and the pieces of it that have a seed near."""
    points, normals = seeds
    center, radius = load_row(pieces.starts, (first + stop) // 2), 0.0
    for row in range(first, stop):
        radius = max(radius, distance_between(center, load_row(pieces.starts, row)))
    for seed in range(len(used)):
        point = load_row(points, seed)
        offset = minus(point, center)
        if dot(offset, offset) > (radius + _SEEN_WITHIN + _STRIDE) ** 2:
            continue
        for row in range(first, stop):
            gap = _gap_to(pieces, row, point)
            agreement = dot(load_row(normals, seed), load_row(pieces.outwards, row))
            pieces.usable[row] |= gap < _SEEN_WITHIN and agreement > 0.3
            used[seed] |= gap < _ON_IT and agreement > 0.97


@kernel
def _trace_faces(
    scene: Scene, edges: Edges, seeds: tuple[Floats, Floats], used: Flags, pieces: _Pieces
) -> int:
    """Returns how many pieces there are, or -1 if they do not fit. `seeds` and `used` are room to work in."""
    used, count = used[: _find_seeds(scene, edges, seeds[0], seeds[1])], 0
    for seed in range(len(used)):
        used[seed] = False
    for seed in range(len(used)):
        if not used[seed]:
            point, out = load_row(seeds[0], seed), load_row(seeds[1], seed)
            contact = _face_hit(scene, plus(point, out, _OUT), scaled(out, -1.0), 2 * _OUT)[1]
            first, count = count, _follow(scene, contact, pieces, count)
            if count < 0:
                return count
            _meet_seeds(pieces, first, count, seeds, used)
    seeded = count
    for row in range(seeded):
        is_last = row + 1 == seeded or pieces.ends[row + 1, 0] != 0
        for sign, is_end in ((-1.0, pieces.ends[row, 0] != 0), (1.0, is_last)):
            if not (is_end and pieces.usable[row]):
                continue
            is_new, contact = _seed_round_corner(scene, pieces, count, row, sign)
            if is_new:
                first, count = count, _follow(scene, contact, pieces, count)
                if count < 0:
                    return count
                for new in range(first, count):
                    pieces.usable[new] = _gap_to(pieces, new, contact.point) < _SEEN_WITHIN
    for row in range(count):
        middle = scaled(plus(load_row(pieces.starts, row), load_row(pieces.stops, row)), 0.5)
        chest, up = plus(middle, load_row(pieces.outwards, row), STANDOFF), up_at(scene, middle)
        pieces.usable[row] &= not props_obstruct(scene.props, _TORSO, plus(chest, up, -_TORSO.height / 2), up)
    return count


@kernel
def _has_props(scene: Scene) -> bool:
    return len(scene.props.table) > 0


@kernel
def _flag_facing(scene: Scene, feet: Floats, facings: Floats, reach: float, flags: Flags) -> None:
    for row in range(len(feet)):
        origin = plus(load_row(feet, row), up_at(scene, load_row(feet, row)), CROUCHED_CHEST)
        facing = load_row(facings, row)
        before = _face_hit(scene, origin, facing, reach)[0]
        behind = _face_hit(scene, origin, scaled(facing, -1.0), reach)[0]
        flags[row] = False
        if min(before, behind) < math.inf:
            flags[row] = trace(scene, BOTH, origin, facing, reach).distance >= before


def are_at_faces(ground: Ground, feet: Floats, facings: Floats, reach: float) -> Flags:
    """Flags the places whose obstacle, before them or else behind, is a face that `find_faces` follows."""
    flags = np.empty(len(feet), np.bool_)
    ground.run(_flag_facing, np.ascontiguousarray(feet), np.ascontiguousarray(facings), reach, flags)
    return flags


def find_faces(ground: Ground, edges: Edges) -> Faces | None:
    """The whole of each face that is beside one of the edges, or None if the ground has no props."""
    if not ground.run(_has_props):
        return None
    edges = Edges(*map(np.ascontiguousarray, edges))
    most = len(edges.starts) * _SEEDS_PER_EDGE
    seeds, used = (np.empty((most, 3)), np.empty((most, 3))), np.empty(most, np.bool_)
    count, room = -1, most + 256
    while count < 0:
        starts, stops, outwards = np.empty((3, room, 3))
        pieces = _Pieces(starts, stops, outwards, np.empty((room, 2), np.int64), np.empty(room, np.bool_))
        count, room = ground.run(_trace_faces, edges, seeds, used, pieces), 4 * room
    starts, stops, ends = starts[:count], stops[:count], pieces.ends[:count]
    shift = outwards[:count] * STANDOFF - ground.up_at(starts) * CROUCHED_CHEST
    tape, firsts = np.append(0.0, np.cumsum(lengths_of(stops - starts))), np.flatnonzero(ends[:, 0])
    runs = Runs(Edges(starts + shift, stops + shift), tape, np.append(firsts, count))
    return Faces(runs, ends[firsts], pieces.usable[:count])
