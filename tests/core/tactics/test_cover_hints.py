"""Hints that are lines and boxes, and changes to one hint among many."""

import dataclasses
import math

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.tactics.fingerprint import of_hints
from blocky_planet.tactics.generation import CoverField, Hint
from blocky_planet.tactics.generation.added import add_points
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.baking import finish, generate
from core.tactics.box_ground import BoxGround, wall

ORIGIN = (0, 0, 0)


def turned(angle):
    return (math.cos(angle), 0, math.sin(angle)), (0, 1, 0), (-math.sin(angle), 0, math.cos(angle))


def line(mode, position, length, **options):
    return Hint(mode, position, shape="line", size=(length, 0, 0), **options)


def summary(points, tags):
    return sorted(
        (
            *np.round(point["position"], 3).tolist(),
            bool(point["hinted"]),
            round(float(point["weight"]), 4),
            sorted(tag for bit, tag in enumerate(tags) if point["tags"] >> bit & 1),
        )
        for point in points
    )


def test_a_line_gives_spaced_points_skips_a_doorway_and_replaces_what_was_there():
    ground = BoxGround([wall(-0.5, 5, 3), wall(7, 12.5, 1)])
    hint = line("add", (6, 0.4, -0.5), 12, spacing=3, tags=["wall"], overrides={"fire_left": True})
    points = generate(ground, ORIGIN, 30, hints=[hint]).points
    added = points[points["hinted"]]
    assert added["position"] == pytest.approx(np.array([(x, 0, -0.5) for x in (0, 3, 9, 12)]))
    assert added["standing"].tolist() == [True, True, False, False] and (added["tags"] == 1).all()
    assert (added["peek_left"][:, 0] > added["position"][:, 0] + 0.5).all()
    assert len(points[points["facing"][:, 2] > 0.9]) == 4 < len(points[points["facing"][:, 2] < -0.9])


def test_a_line_follows_steps_and_a_small_planets_curve():
    steps = BoxGround([wall(-1, 9, 4), ((3, 0, -2), (9, 1, 0))])
    (added,) = add_points(steps, [line("add", (3.5, 0, -0.5), 6, facing=(0, 0, 1))], CoverStore())
    assert added.points["position"][:, 1] == pytest.approx([0, 0, 1, 1])

    planet = Planet(PlanetSettings(radius=32))
    top = math.ceil(planet.terrain_top) + 2
    planet.fill_sphere(ORIGIN, top, "stone")
    hint = line("add", (0, top, 0), 28, overrides={"protection": 1})
    (added,) = add_points(PlanetGround(planet), [hint], CoverStore())
    assert np.linalg.norm(added.points["position"], axis=1) == pytest.approx([top] * 15, abs=0.1)


def test_a_box_adds_the_cover_in_it_even_where_that_is_forbidden():
    ground = BoxGround([wall(0, 8, 1), wall(0, 8, 3, z=9)])
    box = Hint("add", (4, 0, -1), shape="box", size=(12, 2, 2), weight=3, overrides={"material": "gold"})
    plain = generate(ground, ORIGIN, 30).points
    bake = generate(ground, ORIGIN, 30, hints=[box, Hint("forbid", ORIGIN, radius=50)])
    expected = plain["position"][plain["position"][:, 2] < 0]
    assert np.sort(bake.points["position"], axis=0) == pytest.approx(np.sort(expected, axis=0))
    assert {(bake.materials[it["material"]], it["weight"], it["hinted"]) for it in bake.points} == {
        ("gold", 3, True)
    }
    sparse = generate(ground, ORIGIN, 30, hints=[dataclasses.replace(box, spacing=8)]).points
    assert np.count_nonzero(sparse["position"][:, 2] < 0) == 2 < len(expected)


def test_lines_and_boxes_that_give_nothing_say_why():
    hints = [line("add", (4, 0, -5), 4), line("add", (4, 9, -0.5), 4), Hint("add", (4, 0, -5), shape="box")]
    problems = generate(BoxGround([wall(0, 8, 1)]), ORIGIN, 20, hints=hints).problems
    for (_, problem), words in zip(problems, ("no obstacle", "in the air", "no cover in it"), strict=True):
        assert words in problem


def test_areas_of_every_shape_hold_the_points_that_a_plain_reckoning_finds():
    ground, axes = BoxGround([wall(-9, 9, 1, z=z) for z in (-6, -2, 2, 6)]), turned(0.6)
    hints = [
        line("prefer", (1, 0, 1), 9, radius=1.5, axes=axes),
        Hint("avoid", (-2, 0, 0), shape="box", size=(9, 1, 5), axes=axes, weight=3),
        Hint("forbid", (4, 0, -4), shape="box", size=(3, 1, 8), axes=axes),
    ]
    expected = []
    for position in generate(ground, ORIGIN, 30).points["position"]:
        to_line, in_avoided, in_forbidden = (
            np.abs(np.array(axes) @ (position - it.position)) for it in hints
        )
        weight = 2 if math.hypot(max(to_line[0] - 4.5, 0), to_line[2]) <= 1.5 else 1
        if not (in_forbidden <= (1.5, 0.5, 4)).all():
            expected.append(weight / 4 if (in_avoided <= (4.5, 0.5, 2.5)).all() else weight)
    assert generate(ground, ORIGIN, 30, hints=hints).points["weight"].tolist() == expected
    assert set(expected) == {0.25, 0.5, 1, 2} and len(expected) < 80


def random_hint(random):
    mode, shape = (
        random.choice(["add", "add", "prefer", "avoid", "forbid"]),
        random.choice(["point", "line", "box"]),
    )
    position = random.uniform(-9, 9), 0, random.choice([-0.5, 0.8, 5.5, 3])
    extent = {"radius": random.uniform(0.5, 4), "size": tuple(random.uniform(1, 6, 3)), "shape": shape}
    return Hint(mode, position, weight=random.uniform(0, 3), tags=[random.choice(["a", "b"])], **extent)


def test_changing_one_hint_at_a_time_ends_as_a_fresh_start_would():
    random, ground = np.random.default_rng(5), BoxGround([wall(-9, 9, 1), wall(-9, 9, 3, z=6)])
    field, hints = CoverField(ground, CoverStore()), [random_hint(random) for _ in range(8)]
    field.set_hints(hints)
    field.bake(ORIGIN, math.inf)
    for step in range(24):
        del hints[random.integers(len(hints))]
        hints += [random_hint(random) for _ in range(step % 3)]
        field.set_hints(hints)
        finish(field)
        fresh = generate(ground, ORIGIN, 30, hints=hints)
        assert summary(field.store.all(), field.store.tags) == summary(fresh.points, fresh.tags)
        assert field.problems == fresh.problems
        assert field.store.zones["center"].tolist() == [list(it.position) for it in hints if it.mode != "add"]
    field.close()


def test_moving_one_hint_casts_rays_only_for_that_one():
    ground = BoxGround([wall(0, 100, 1)])
    field, hints = CoverField(ground, CoverStore()), [Hint("add", (x + 0.5, 0, -0.5)) for x in range(100)]
    field.set_hints(hints)
    before, origins, cast = field.store.all(), [], ground.cast
    ground.cast = lambda starts, *rest: origins.append(starts) or cast(starts, *rest)
    field.set_hints([*hints[:50], Hint("add", (50.5, 0, 0.8)), *hints[51:], Hint("prefer", ORIGIN, radius=1)])
    assert np.abs(np.concatenate(origins)[:, 0] - 50.5).max() < 2
    after = field.store.all()
    assert after["id"][:99].tolist() == np.delete(before["id"], 50).tolist()
    assert after["weight"].tolist() == [2] + [1] * 99
    field.close()


def test_the_fingerprint_follows_each_part_of_a_shape():
    hint = Hint("add", ORIGIN, shape="box", size=(1, 2, 3))
    changes = [
        {},
        {"shape": "line"},
        {"shape": "point"},
        {"size": (3, 2, 1)},
        {"axes": turned(1)},
        {"spacing": 3},
    ]
    assert len({of_hints([dataclasses.replace(hint, **change)]) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": "ring"}, "shape"),
        ({"shape": "line", "size": (300, 0, 0)}, "length must be a number from 0 to 256"),
        ({"shape": "box", "size": (1, -1, 1)}, "size"),
        ({"shape": "box", "axes": [(1, 0, 0)] * 3}, "square"),
        ({"shape": "line", "spacing": 0}, "spacing"),
    ],
)
def test_a_bad_shape_names_its_cause(options, cause):
    with pytest.raises(BlockyPlanetError, match=cause):
        Hint("add", ORIGIN, **options)
