"""Bodies with navigators, on the sites of cover's tests."""

import numpy as np

from addons.blocky_planet.nodes.npc_navigator import NpcNavigator
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from blocky_planet import Structure
from godot import OS, Basis, CapsuleShape3D, CollisionShape3D, Transform3D, Vector3
from scenes.skirmish import ruins

from ..cover.inside_cover_acceptance import Globe, Level
from ..cover.levels import made


def flat(stage):
    site = Level(stage, Transform3D(), width=40)
    site.build((1, 2, 1), (18, 1, 18))  # A map warns of a level that has no cover.
    return site


def globe(stage, radius=300, **settings):
    site = Globe(stage, radius=radius, water_flows=False, **settings)
    stage.add(RadialGravity(), site.source, strength=22)
    return site


def yard(stage):
    """A level place on a planet. The frame's x and z count blocks, from the middle of one."""
    site = globe(stage, radius=300, levelled=False)
    planet = site.source
    plot = ruins.site_at(planet.core, np.array([0.0, planet.get_terrain_top() + 5, 0.0]))
    right, back, center = (Vector3(*it.tolist()) for it in (plot.right, plot.back, plot.center))
    site.plot, site._reach = plot, 20
    site.frame = planet.global_transform * Transform3D(Basis(right, center.normalized(), back), center)
    set_blocks(site, (-16, 16), (-4, -1), (-16, 16))
    return site


def set_blocks(site, xs, ys, zs, name="stone"):
    """Each pair is the first block and the last. The layer 0 lies on the floor."""
    size = [last - first + 1 for first, last in (xs, ys, zs)]
    core, floor = site.source.core, site.plot.place(xs[0], zs[0])
    corner = core.grid.address_at(floor * (1 + (ys[0] + 0.5) / np.linalg.norm(floor)))
    core.place(Structure(np.full(size, name, object), origin=(0, 0, 0)), corner, air=True)


def point(site, x, z, y=0.0):
    return site.frame * Vector3(x, y, z)


def add_walker(site, x, z, body=None, y=0.05, **settings):
    """Returns the navigator. A body that is given gets a capsule, if it can have one."""
    if body is None:
        body = PlanetCharacter()
    elif hasattr(body, "collision_layer"):
        capsule = made(CapsuleShape3D, radius=0.28, height=1.8)
        body.add_child(made(CollisionShape3D, shape=capsule, position=Vector3.UP * 0.9))
    body.transform = Transform3D(site.frame.basis.orthonormalized(), point(site, x, z, y))
    navigator = made(NpcNavigator, name="NpcNavigator", **settings)
    body.add_child(navigator)
    site.root.add_child(body)
    return navigator


def place_of(site, navigator):
    return site.frame.affine_inverse() * navigator.get_parent().global_position


def miss(site, navigator, x, z):
    """How far it is from a place, seen from above."""
    up = site.map.up_at(point(site, x, z))
    return (navigator.get_parent().global_position - point(site, x, z)).slide(up).length()


def unfinished(site):
    names = "mode", "remaining", "stalled_for", "yields_to", "ticket", "is_off_path", "is_searching"
    return "".join(
        f"\n{it.row} at {place_of(site, it.node)}: {it.agent[list(names)]}"
        for it in site.map.runtime.crowd.members
        if hasattr(it, "agent") and not it.is_finished
    )


async def play(site, seconds, until=None):
    """Plays until a condition holds, which it must, or else for all of the time. Returns the time taken.

    While a search is under way the frames are slowed, since they would outrun it.
    """
    for frame in range(round(seconds * 60)):
        if until and until():
            return frame / 60
        crowd = site.map.runtime.crowd
        navigator = next((it for it in (crowd.members if crowd else ()) if hasattr(it, "agent")), None)
        if navigator and navigator._system.steering.agents["is_searching"].any():
            OS.delay_msec(15)
        await site.stage.get_tree().physics_frame
    assert not until or until(), f"still not so after {seconds} s: {unfinished(site)}"
    return seconds


async def finish(site, *navigators, seconds=20):
    return await play(site, seconds, lambda: all(it.is_navigation_finished() for it in navigators))
