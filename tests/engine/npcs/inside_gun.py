"""NpcGun, fired by hand."""

import numpy as np
import pytest

from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_gun import NpcGun
from addons.blocky_planet.runtime.npc.shot_effects import ShotEffects
from blocky_planet import BlockyPlanetError
from godot import CapsuleShape3D, CharacterBody3D, CollisionShape3D, Node3D, Vector3

from ..cover.levels import add_box, add_region, at, bake_navigation

VICTIM = """
    extends CharacterBody3D
    var wounds := []
    var is_fragile := false
    func take_damage(amount: float, shooter: Node) -> void:
        wounds.append([amount, shooter])
        if is_fragile:
            shooter.free()
            get_parent().remove_child(self)
            queue_free()
"""


def shooting_range(stage):
    """A tilted floor with a low wall at z = -4. Gives a function for global points, and one to add a body."""
    region = add_region(stage, 40)
    add_box(region, (4, 1, 0.5), at(0, 0.5, -4))
    bake_navigation(region)
    stage.add(CoverMap(), region)
    script = stage.gdscript(VICTIM)

    def add_body(x, z):
        body = script.new()
        stage.add(CollisionShape3D(), body, shape=CapsuleShape3D(), position=Vector3.UP)
        return stage.add(body, region, position=Vector3(x, 0, z))

    return lambda *point: region.to_global(Vector3(*point)), add_body


async def test_a_shot_hurts_the_first_body_or_marks_the_level(stage):
    place, add_body = shooting_range(stage)
    shooter, near, far, hits, marks = add_body(0, 0), add_body(0, -6), add_body(0, -9), [], []
    gun = stage.add(NpcGun(), stage.add(Node3D(), shooter, position=Vector3(0.2, 1.5, -0.5)), damage=9.0)
    gun.hit.connect(lambda body, position: hits.append((body, position)))
    gun.level_hit.connect(lambda position, direction: marks.append((position, direction)))
    await stage.frames(2)
    assert gun.intersect_shot(place(0, 1.4, 0), place(0, 1.4, -1))["body"] == near
    assert gun.intersect_shot(place(0, 0.5, 0), place(0, 0.5, -1))["body"] is None
    assert not gun.intersect_shot(place(0, 3, 0), place(0, 3, -1))
    for height in 0.5, 1.4, 3.0:
        gun.shoot(place(0, height, 0), place(0, height, -1), 0.0)
    await stage.frames(2)
    assert list(map(list, near.wounds)) == [[9.0, shooter]] and not far.wounds and not shooter.wounds
    ((body, position),), ((mark, direction),) = hits, marks
    assert body == near and position.distance_to(place(0, 1.4, -5.5)) < 0.01
    assert mark.distance_to(place(0, 0.5, -3.75)) < 0.01
    assert direction.distance_to(place(0, 0, -1) - place(0, 0, 0)) < 0.01

    effects = gun.runtime.crowd.system(ShotEffects)
    assert effects.count >= 6
    await stage.until(lambda: not effects.count, frames=120)
    gun.max_range, gun.shows_shots = 5.0, False
    gun.shoot(place(0, 1.4, 0), place(0, 1.4, -1), 0.0)
    await stage.frames(2)
    assert len(hits) == 1 and not effects.count


async def test_shots_spread_as_far_as_is_set_and_alike_for_a_seed(stage):
    place, add_body = shooting_range(stage)
    gun, volleys = stage.add(NpcGun(), add_body(9, 9), spread=1.5), []
    gun.level_hit.connect(
        lambda position, direction: volleys[-1].append(position.distance_to(place(0, 0, 9)))
    )
    await stage.frames(2)
    for gun.seed in 5, 6, 5:
        volleys.append([])
        for _ in range(300):
            gun.shoot(place(0, 10, 9), place(0, 0, 9), 2.0)
        await stage.frames(2)
    assert volleys[0] == volleys[2] != volleys[1] and len(volleys[0]) == 300
    assert np.degrees(np.sqrt(np.mean(np.square(volleys[0])) / 2) / 10) == pytest.approx(3.0, rel=0.1)


async def test_a_victim_may_free_itself_and_its_shooter(stage):
    place, add_body = shooting_range(stage)
    shooter, victim = add_body(0, 0), add_body(5, 0)
    gun, victim.is_fragile = stage.add(NpcGun(), shooter), True
    await stage.frames(2)
    for _ in range(3):
        gun.shoot(place(0, 1, 0), place(5, 1, 0), 0.0)
    await stage.frames(3)
    assert not (shooter or victim or gun)


async def test_misuse_is_named(stage):
    gun = NpcGun()
    with pytest.raises(BlockyPlanetError, match="must be in the scene"):
        gun.shoot(Vector3.ZERO, Vector3.ONE)
    stage.expect_error("NpcGun .* does nothing. Add a CoverMap")
    stage.add(gun, stage.add(CharacterBody3D()))
    for arguments, problem in [
        ((Vector3.ONE, Vector3.ONE), "not at its muzzle"),
        ((Vector3.INF, Vector3.ONE), "muzzle"),
        ((Vector3.ZERO, Vector3.ONE, -1.0), "spread"),
    ]:
        with pytest.raises(BlockyPlanetError, match=problem):
            gun.shoot(*arguments)
    gun.shoot(Vector3.ZERO, Vector3.ONE)
    await stage.frames(2)
