"""A level yard on a planet or on a navigation mesh, and the people that fight in it."""

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_cover_behavior import NpcCoverBehavior
from addons.blocky_planet.nodes.npc_navigator import NpcNavigator
from addons.blocky_planet.nodes.npc_perception import NpcPerception
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from blocky_planet import Structure
from blocky_planet.util.scheduler import SCHEDULER
from godot import (
    OS,
    Area3D,
    Basis,
    BoxShape3D,
    CapsuleShape3D,
    CharacterBody3D,
    CollisionShape3D,
    PackedStringArray,
    Transform3D,
    Vector3,
)

from ..cover.levels import add_box, add_region, at, bake_navigation, made
from ..planet.props import ASKEW, physics_ray

SOURCES = ["planet", "level"]
_WIDTH = 60


class Yard:
    """X is to the right, and the enemy is usually towards -Z. Add the walls, and then call `open`."""

    def __init__(self, stage, source):
        self.stage, self.planet, self.region = stage, None, None
        if source == "planet":
            self.planet = stage.add(
                BlockyPlanet(),
                transform=ASKEW,
                radius=400,
                water_flows=False,
                view_distance=32,
                far_terrain=False,
            )
            stage.add(RadialGravity(), self.planet)
            self._height = self.planet.radius + 60
            self.place = ASKEW * Transform3D(Basis(), Vector3.UP * self._height)
            self.planet.fill_box(self.place * Vector3(0, 16, 0), Vector3(_WIDTH, 44, _WIDTH), "air")
            self._lay_floor()
        else:
            self.place = Transform3D(Basis(Vector3.UP, 0.7), Vector3(40, 3, -20))
            self.region = add_region(stage, _WIDTH, self.place)

    def _lay_floor(self):
        """The floor follows the curve of the blocks, or it would have steps."""
        core, names = self.planet.core, np.full((_WIDTH, 3, _WIDTH), "stone", object)
        top = core.grid.address_at((0.01, self._height - 0.5, 0.01))
        core.place(Structure(names, origin=(_WIDTH // 2, 2, _WIDTH // 2)), top)

    def at(self, x, z, y=0.0):
        if not self.planet:
            return self.place * Vector3(x, y, z)
        return ASKEW * (Vector3(x, self._height, z).normalized() * (self._height + y))

    def local(self, position):
        return self.place.affine_inverse() * position

    def wall(self, x, z, width, height, depth=1.5, block="bricks"):
        """Returns a function that takes it away."""
        if not self.planet:
            box = add_box(self.region, (width, height, depth), at(x, height / 2, z))
            return box.queue_free
        middle, size = self.at(x, z, height / 2), Vector3(width, height - 0.2, depth)
        self.planet.fill_box(middle, size, block, self.place.basis)
        return lambda: self.planet.fill_box(middle, size, "air", self.place.basis)

    def open(self):
        if self.region:
            self.wall(-28, 28, 1, 2)  # A level with no shelter at all gets a warning.
            bake_navigation(self.region)
        self.map = self.stage.add(CoverMap(), self.planet or self.region)
        self.map.ensure(self.at(0, 0), _WIDTH / 2)
        return self

    def dummy(self, x, z, group="player"):
        """A body that stands wherever it is put."""
        body = CharacterBody3D()
        shape = made(CapsuleShape3D, radius=0.3, height=1.8)
        body.add_child(made(CollisionShape3D, shape=shape, position=Vector3.UP * 0.9))
        body.add_to_group(group)
        return self.stage.add(body, transform=Transform3D(self.place.basis, self.at(x, z)))

    def watcher(self, x, z, parent=None, **settings):
        """Gives the NpcPerception of a body that looks towards -Z, and never moves."""
        body = self.stage.add(CharacterBody3D(), parent)
        body.global_transform = Transform3D(self.place.basis, self.at(x, z))
        return self.stage.add(NpcPerception(), body, **settings)

    def fighter(self, x, z, parent=None, enemies=("player",), **settings):
        body = made(PlanetCharacter, transform=Transform3D(self.place.basis, self.at(x, z)))
        return arm(self.stage, body, parent, enemies, **settings)

    def area(self, x, z, width, depth):
        area = made(Area3D, transform=Transform3D(self.place.basis, self.at(x, z, 1)))
        area.add_child(made(CollisionShape3D, shape=made(BoxShape3D, size=Vector3(width, 2, depth))))
        return self.stage.add(area)

    def is_clear(self, start, end):
        """By the planet's own rays or by Godot's, and not by those that NPCs use."""
        if self.planet:
            return not self.planet.raycast(start, (end - start).normalized(), start.distance_to(end))
        hit = physics_ray(self.stage, start, end)
        return not hit or isinstance(hit["collider"], CharacterBody3D)


def arm(stage, body, parent, enemies, **settings):
    """Adds a body with the three nodes, and gives it those as attributes."""
    body.navigator, body.behavior = NpcNavigator(), made(NpcCoverBehavior, **settings)
    body.perception = made(NpcPerception, enemy_groups=PackedStringArray(enemies))
    for node in (body.navigator, body.perception, body.behavior):
        body.add_child(node)
    return stage.add(body, parent)


def heard(signal):
    """A list that fills with what a signal gives."""
    told = []
    signal.connect(lambda *values: told.append(values[0] if len(values) == 1 else values))
    return told


async def play(stage, seconds, until=bool):
    """Time stands still while a search is under way, so that a slow machine changes nothing."""
    for _ in range(round(seconds * 60)):
        if until():
            return True
        wait_for_workers()
        await stage.frames()
    return bool(until())


def wait_for_workers():
    for _ in range(2000):
        if not any(
            it.name in ("cover queries", "routes") for it in [*SCHEDULER._busy.values(), *SCHEDULER._waiting]
        ):
            return
        OS.delay_usec(500)


def for_each(*cases):
    """Runs a test once for each value or tuple of values, on an empty stage."""

    def decorate(test):
        async def run_all(stage):
            for case in cases:
                print(f"With {case}")
                await test(stage, *(case if isinstance(case, tuple) else (case,)))
                for child in stage.get_children():
                    child.queue_free()
                await stage.frames(2)

        return run_all

    return decorate
