"""What the planet's engine tests put on the stage."""

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from godot import (
    Area3D,
    Basis,
    CollisionShape3D,
    PhysicsRayQueryParameters3D,
    RigidBody3D,
    SphereShape3D,
    Transform3D,
    Vector3,
)

ASKEW = Transform3D(Basis(Vector3(1, 2, 3).normalized(), 1.1), Vector3(300, -200, 50))
BALL_RADIUS = 0.3


def with_sphere(body, radius):
    collision = CollisionShape3D()
    collision.shape = SphereShape3D()
    collision.shape.radius = radius
    body.add_child(collision)
    return body


def add_planet(stage, **properties):
    """A moved and turned planet, with the engine's own point gravity."""
    planet = stage.add(BlockyPlanet(), transform=ASKEW, **{"water_flows": False, **properties})
    gravity = with_sphere(Area3D(), 3 * planet.radius)
    gravity.gravity_space_override = Area3D.SPACE_OVERRIDE_REPLACE
    stage.add(gravity, planet, gravity_point=True, gravity_point_center=Vector3.ZERO, gravity=20.0)
    return planet


def add_ball(stage, position, **properties):
    return stage.add(
        with_sphere(RigidBody3D(), BALL_RADIUS), position=position, lock_rotation=True, **properties
    )


def up_at(planet, position):
    return (position - planet.global_position).normalized()


def height_above_ground(planet, position):
    up = up_at(planet, position)
    return (position - planet.surface_point(up)).dot(up)


def physics_ray(stage, start, end):
    return stage.get_world_3d().direct_space_state.intersect_ray(
        PhysicsRayQueryParameters3D.create(start, end)
    )


def parts(planet, kind):
    """Without those of far terrain."""
    found = planet.find_children("*", kind, True, False)
    return [node for node in found if node.get_parent().name != "FarTerrain"]


async def loaded(stage, planet):
    await stage.until(lambda: planet.load_progress() == 1, frames=5000, pause_ms=2)
