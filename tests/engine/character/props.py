"""Courses for the character's tests, and a recorder of how it takes them."""

import itertools
from typing import NamedTuple

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from godot import BoxShape3D, CollisionShape3D, StaticBody3D, Vector2, Vector3

from ..planet.props import ASKEW, up_at

FORWARD = Vector2(0, 1)


class Moment(NamedTuple):
    position: Vector3
    shown: Vector3
    on_floor: bool


def add_box(stage, center, size, **properties):
    body = stage.add(StaticBody3D(), position=Vector3(*center), **properties)
    shape = BoxShape3D()
    shape.size = Vector3(*size)
    stage.add(CollisionShape3D(), body, shape=shape)
    return body


def add_world(stage, radius, **properties):
    """With the demo's gravity. Nothing is drawn, since there is no camera."""
    planet = stage.add(
        BlockyPlanet(), radius=radius, **{"transform": ASKEW, "water_flows": False, **properties}
    )
    stage.add(RadialGravity(), planet, strength=22)
    return planet


def make_smooth(planet, radius):
    planet.fill_sphere(planet.global_position, planet.get_terrain_top() + 1, "air")
    planet.fill_sphere(planet.global_position, radius, "stone")


async def ticks(stage, count=1):
    """Returns between physics steps, however many of those a frame has."""
    for _ in range(count):
        await stage.get_tree().physics_frame


async def put(stage, character, position, towards=None):
    """Lets go of every control, and stands it there."""
    character.move_input = Vector2.ZERO
    character.running = character.crouching = character.thrusting = character.descending = False
    character.teleport(Vector3(*position))
    if towards is not None:
        face(character, towards)
    await ticks(stage, 6)
    return character


def face(character, direction):
    up = character.up_direction
    character.look_at(character.global_position + direction.slide(up), up)


def add_character(stage, **properties):
    return stage.add(PlanetCharacter(), **properties)


async def record(stage, character, count, push=FORWARD):
    character.move_input, moments = push, []
    for _ in range(count):
        await ticks(stage)
        position = character.global_position
        shown = position + character.up_direction * character.get_step_offset()
        moments.append(Moment(position, shown, character.is_on_floor()))
    character.move_input = Vector2.ZERO
    return moments


def heard(signal):
    calls = []
    signal.connect(lambda *arguments: calls.append(arguments))
    return calls


class Yard:
    """Blocks by their place from the middle of a sector: columns right, layers up and columns ahead."""

    def __init__(self, planet, layer):
        self.planet, self.grid, self.layer = planet, planet.core.grid, layer
        self.origin = self.grid.cell_of(self.grid.address_at((0.1, layer - 0.5, 0.1)))

    def center(self, right, up, ahead):
        sector, shell, x, _, z = self.origin
        address = self.grid.address_of((sector, shell, x + right, self.layer + up, z - ahead))
        return self.planet.to_global(Vector3(*self.grid.center(address).tolist()))

    def fill(self, name, rights, ups, aheads):
        for place in itertools.product(rights, ups, aheads):
            self.planet.set_block(self.center(*place), name)

    def height(self, position):
        return position.distance_to(self.planet.global_position) - self.layer

    async def put(self, stage, character, right, up, ahead):
        center = self.center(right, up, ahead)
        feet = center - up_at(self.planet, center) * 0.5
        return await put(stage, character, feet, self.center(right, up, ahead + 1) - center)
