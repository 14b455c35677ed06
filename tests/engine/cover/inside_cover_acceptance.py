"""Cover on both sources, judged by Godot's own physics. Run with -s to see the rates."""

import math
import os
from collections import Counter

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.cover_query import CoverQuery
from blocky_planet.tactics import body
from godot import Basis, CylinderShape3D, Node3D, SphereShape3D, Transform3D, Vector3, load

from ..planet.props import ASKEW
from .levels import add_body, add_box, add_region, at, bake_navigation, made
from .referee import STRIDE, Referee

PLACEMENTS = 400
# Set it to see the rates on other levels and planets.
SEED = int(os.environ.get("COVER_SEED", "0"))
UPSIDE_DOWN = Transform3D(Basis(Vector3.BACK, math.pi), Vector3.ZERO)


class Site:
    """A source, with an NPC to ask for cover. Positions are in `frame`, whose Y is up at its origin."""

    def __init__(self, stage):
        self.stage, self.root = stage, stage.add(Node3D())

    async def finish(self):
        self.map = self.stage.add(CoverMap(), self.root, source=self.source)
        self.npc = self.stage.add(CoverEvaluator(), self.root, cover_map=self.map)
        await self.stage.frames(2)
        self.map.get_points()  # A query does not wait for a level's points.

    def find(self, npc, threat, **conditions):
        """The point, and where it is in the frame. Whatever it promises must be true."""
        self.npc.query = made(CoverQuery, **{"max_distance": 12.0} | conditions)
        self.npc.global_position = self.frame * Vector3(*npc)
        found = self.npc.find_cover(self.frame * Vector3(*threat))
        if not found:
            return None, None
        eye = self.referee.eye(self.frame * Vector3(*threat))
        assert self.referee.hides(found["position"], eye, found["crouch"])
        assert not found["peek_side"] or self.referee.can_shoot(found, eye)
        return found, self.frame.affine_inverse() * found["position"]


class Level(Site):
    RISE, TREAD = 0.2, 0.4

    def __init__(self, stage, frame=ASKEW, width=48):
        super().__init__(stage)
        self.frame, self.source = frame, add_region(stage, width, frame)
        self.source.reparent(self.root)
        self.referee = Referee(stage, frame, lambda _: frame.basis.y, step=0.4, drop=0.4)

    def build(self, size, center):
        add_box(self.source, size, at(*center))

    async def finish(self):
        bake_navigation(self.source)
        await super().finish()


class Globe(Site):
    RISE, TREAD = 1.0, 2.0

    def __init__(self, stage, frame=ASKEW, radius=2000, levelled=True, **settings):
        super().__init__(stage)
        self.source = planet = stage.add(
            BlockyPlanet(), self.root, transform=frame, radius=radius, **settings
        )
        ground = (planet.surface_point if levelled else planet.spawn_point)(frame.basis.y)
        up = (ground - frame.origin).normalized()
        east = frame.basis.x.slide(up).normalized()
        self.frame = Transform3D(Basis(east, up, east.cross(up)), ground)
        self.referee = Referee(
            stage,
            self.frame,
            lambda place: (place - frame.origin).normalized(),
            body.STEP_UP,
            body.SAFE_DROP,
            planet.is_in_water,
        )
        self._reach = 28 if levelled else 60
        if levelled:
            self.build((56, 4, 56), (0, -2, 0))
            self.build((56, 24, 56), (0, 12, 0), "air")

    def build(self, size, center, block="stone"):
        self.source.fill_box(self.frame * Vector3(*center), Vector3(*size), block, self.frame.basis)

    async def finish(self):
        await super().finish()
        self.source.prepare_ground(self.frame.origin, self._reach)


def random_place(referee, random, half_width):
    while True:
        column, row = (random.uniform(-half_width, half_width, 2) // STRIDE).tolist()
        place = referee.floor_under(column, row, random.uniform(-4, 12), 16)
        if place and referee.fits(place):
            return place


def play_placements(site, seed, count, half_width):
    """Asks for the nearest cover within 8, 15 and 30 m, and for cover to defend from.

    The threat is 6 to 25 m off, even up a tree, and sees the NPC, who could have walked to where it is.
    """
    random, referee, tally = np.random.default_rng(seed), site.referee, Counter()
    queries = {
        name: load(f"res://addons/blocky_planet/queries/{name}.tres") for name in ("nearest", "defend")
    }
    queries |= {reach: made(CoverQuery, max_distance=float(reach)) for reach in (8, 15)}
    starts = list(filter(referee.fits, referee.walk(referee.floor_under(0, 0, 1, 2), half_width)))
    assert len(starts) > 1000
    site.map.ensure(site.frame.origin, half_width + 30)
    while tally["placed"] < count:
        start, threat = starts[random.integers(len(starts))], random_place(referee, random, half_width)
        feet, eye = referee.feet(start), referee.eye(referee.feet(threat))
        if not 6 < feet.distance_to(referee.feet(threat)) < 25 or referee.ray(
            eye, feet + referee.up_at(feet) * 1.2
        ):
            continue
        tally["placed"] += 1
        site.npc.global_position, nearest = feet, referee.search(start, eye, 14.5)
        for name, query in queries.items():
            site.npc.query = query
            found = site.npc.find_cover(referee.feet(threat))
            if name in (8, 15) and nearest < name - 0.5:
                tally[f"found within {name} m", bool(found)] += 1
            if found:
                position = found["position"]
                tally[
                    "hidden", referee.hides(position, eye, found["crouch"]) and referee.is_on_floor(position)
                ] += 1
                tally["fits", referee.has_room(position) and referee.has_room(found["peek"])] += 1
                aside = (eye - position).cross(referee.up_at(eye)).normalized()
                tally["steady", all(referee.hides(position, eye + aside * it, True) for it in (-1, 1))] += 1
                if found["peek_side"]:
                    tally["clear", referee.can_shoot(found, eye)] += 1
                if name == "defend":
                    tally["defend has a shot", bool(found["peek_side"])] += 1
    site.root.free()
    return tally


def check(source, tally):
    least = {"found within 8 m": 0.97, "found within 15 m": 0.97, "hidden": 0.99, "clear": 0.99, "fits": 0.99}
    least |= {"steady": 0.9, "defend has a shot": 0.9}
    rates = {}
    for name in least:
        total = tally[name, True] + tally[name, False]
        rates[name] = tally[name, True] / total
        print(f"{source}: {name} {tally[name, True]} of {total}, {rates[name]:.1%}")
        assert total >= 100
    assert {name: rate for name, rate in rates.items() if rate < least[name]} == {}


def scatter_props(parent, random, count, place_at):
    for index in range(count):
        # The middle strip is left for the ramp, and for walks to start from.
        x, z = random.uniform(-17, 17), random.uniform(4.5, 17) * random.choice([-1, 1])
        place = place_at(x, z) * at(0, 0, 0, random.uniform(0, math.tau))
        height = random.choice([1.1, 1.3, 2.5])
        if index % 4 == 0:
            pillar = made(CylinderShape3D, radius=random.uniform(0.5, 1), height=3.0)
            add_body(parent, pillar, place * at(0, 1.5, 0))
        elif index % 7 == 0:
            add_body(parent, made(SphereShape3D, radius=1.4), place * at(0, 0.6, 0))
        else:
            add_box(
                parent, (random.uniform(1, 6), height, random.uniform(0.3, 2)), place * at(0, height / 2, 0)
            )


async def test_placements_on_levels(stage):
    tally = Counter()
    for seed, frame in enumerate([ASKEW, UPSIDE_DOWN], SEED):
        site, random = Level(stage, frame, width=40), np.random.default_rng(seed)
        site.build((8, 0.3, 8), (14, 2.85, 0))
        site.build((8, 1.1, 0.3), (14, 3.55, 3.85))
        add_box(site.source, (math.hypot(8, 3), 0.2, 3), at(6, 1.4, 0, math.atan2(3, 8), Vector3.BACK))
        scatter_props(site.source, random, 16, lambda x, z: at(x, 0, z))
        await site.finish()
        # These are not in the navigation mesh.
        scatter_props(site.source, random, 4, lambda x, z: at(x, 0, z))
        await stage.frames(2)
        await stage.until(lambda site=site: not site.map.is_busy(), pause_ms=2)
        tally += play_placements(site, seed, PLACEMENTS // 2, 19)
    check("level", tally)


async def test_placements_on_planets(stage):
    tally = Counter()
    for seed, radius in (SEED + 1, 160), (SEED + 2, 64):
        site, random = Globe(stage, radius=radius, levelled=False, seed=seed), np.random.default_rng(seed)

        def on_ground(x, z, site=site):
            feet = site.source.surface_point(site.frame * Vector3(x, 0, z) - ASKEW.origin)
            up = site.referee.up_at(feet)
            east = site.frame.basis.x.slide(up).normalized()
            return Transform3D(Basis(east, up, east.cross(up)), feet)

        for _ in range(4):
            wall = on_ground(*random.uniform(-15, 15, 2)) * at(0, 0, 0, random.uniform(0, math.tau))
            site.source.fill_box(wall.origin, Vector3(6, 5, 1.5), "bricks", wall.basis)
        scatter_props(site.root, random, 8, on_ground)
        await site.finish()
        tally += play_placements(site, seed, PLACEMENTS // 2, 18)
    check("ruins", tally)


async def test_placements_on_wild_planets(stage):
    for radius in 32, 160:
        tally = Counter()
        for seed in SEED + 3, SEED + 4:
            site = Globe(stage, radius=radius, levelled=False, seed=seed)
            await site.finish()
            tally += play_placements(site, seed, PLACEMENTS // 2, 14)
        check(f"radius {radius}", tally)


async def test_a_wall_with_one_open_end_is_fired_round_at_that_end(stage):
    for kind in Level, Globe:
        for frame, open_end, side in (ASKEW, 1, "right"), (ASKEW, -1, "left"), (UPSIDE_DOWN, 1, "right"):
            site = kind(stage, frame)
            site.build((24, 3, 2), (-12 * open_end, 1.5, 0))
            await site.finish()
            found, where = site.find((-6 * open_end, 0, 5), (0, 0, -14), line_of_fire=True)
            assert found and found["peek_side"] == side and not found["crouch"]
            assert -1.5 < where.x * open_end < 0.5 and 0 < where.z < 2.5
            site.root.free()


async def test_cover_on_an_upper_floor_is_offered_below_only_if_there_are_stairs(stage):
    for kind in Level, Globe:
        for has_stairs in True, False:
            site = kind(stage)
            site.build((24, 1, 12), (0, 3.5, 0))
            site.build((2, 2, 4), (-6, 5, 0))
            for step in range(round(4 / kind.RISE) * has_stairs):
                height = 4 - step * kind.RISE
                site.build((kind.TREAD, height, 4), (12 + (step + 0.5) * kind.TREAD, height / 2, 0))
            await site.finish()
            threat = (8, 4, 0)
            assert site.find((-10, 4, 4), threat)[0]
            assert abs(site.find((-8, 0, 0), threat)[1].y) < 0.2  # The floor itself hides who is under it.
            site.map.ensure(site.frame.origin, 24)
            found, where = site.find((-8, 0, 0), threat, improvise=False)
            if has_stairs:
                assert found and abs(where.y - 4) < 0.2 and where.x < -6
                path = site.map.find_path(site.npc.global_position, found["position"])
                assert max((site.frame.affine_inverse() * point).x for point in path) > 16
            else:
                assert not found and "not reachable on foot" in {
                    lost["reason"] for lost in site.npc.explain()
                }
            site.root.free()


async def test_open_ground_has_no_cover(stage):
    stage.expect_error("found nothing to hide behind")
    for kind in Level, Globe:
        site = kind(stage)
        await site.finish()
        assert not site.map.get_points()
        for threat in (10, 0, 0), (-3, 0, 14):
            assert site.find((0, 0, 0), threat) == (None, None)
            eye = site.referee.eye(site.frame * Vector3(*threat))
            assert site.referee.search((0, 0, 0), eye, 12) == math.inf
        assert site.npc.explain() == []
        site.root.free()
