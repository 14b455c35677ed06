"""Cover that is made by regions, and kept up to date while the level changes."""

import math
import threading

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.claims import Claim
from blocky_planet.tactics.generation import CoverField, CoverSettings, Hint
from blocky_planet.tactics.generation.background import BackgroundBake
from blocky_planet.tactics.generation.field import FORGET_SECONDS
from blocky_planet.tactics.generation.progress import CancelledError
from blocky_planet.tactics.points import Fire
from blocky_planet.tactics.store import CoverStore
from core.tactics.baking import finish, generate
from core.tactics.box_ground import BoxGround, wall

ORIGIN = (0, 0, 0)


class WatchedGround(BoxGround):
    """Notes who asks for edges."""

    def __init__(self, boxes, **options):
        super().__init__(boxes, **options)
        self.asked = []

    def edges(self, center, radius, box=None):
        self.asked.append((threading.current_thread(), center, radius))
        return super().edges(center, radius, box)


@pytest.fixture
def make_field():
    fields = []

    def make(boxes, settings=None, clock=lambda: 0.0, **options):
        fields.append(CoverField(WatchedGround(boxes, **options), CoverStore(), settings, clock=clock))
        return fields[-1]

    yield make
    for field in fields:
        field.close()


def places(points):
    return sorted(map(tuple, np.round(points["position"], 4).tolist()))


def reserve(field, point_id, holder):
    position = tuple(field.store.get(point_id)["position"].tolist())
    assert field.store.claims.reserve(Claim(holder, point_id, position, 0.3))


def id_at(field, position):
    (point,) = field.store.near(position, 0.3)
    return int(point["id"])


@pytest.mark.parametrize("method", ["edges", "grid"])
def test_region_borders_neither_lose_nor_double_points(make_field, method):
    length = 60 if method == "edges" else 18
    boxes = [wall(-length, length, 1, z=0.4), wall(15.55, 19, 3, z=-16), wall(-0.3, 0, 3, z=3, thickness=15)]
    field = make_field(boxes, CoverSettings(method=method))
    for x in range(-length, length + 1, 12):
        for z in (-16, 0, 16):
            field.ensure((x, 0, z), 7)
    whole = generate(field.ground, ORIGIN, 100, field.settings)
    assert places(field.store.all()) == places(whole.points)
    assert {field.store.materials[index] for index in field.store.all()["material"]} == {"wood"}


def test_wanted_cover_is_made_on_a_worker_once(make_field):
    field = make_field([wall(0, 8, 1), wall(200, 208, 1)])
    field.want(ORIGIN, 10)
    assert field.is_busy
    assert len(field.store) == 0
    while field.is_busy:
        field.poll()
    assert len(field.store) == 10
    assert threading.current_thread() not in [thread for thread, *_ in field.ground.asked]
    field.ground.asked.clear()
    field.ensure((1, 0, 0), 8)
    assert not field.ground.asked


def test_unwanted_cover_is_dropped_unless_it_is_baked_or_held(make_field):
    now = [0.0]
    field = make_field([wall(x, x + 8, 1, z=4) for x in (4, 68, 132, 196)], clock=lambda: now[0])
    field.bake((8, 0, 4), 5)
    for x in (72, 136, 200):
        field.ensure((x, 0, 4), 5)
    reserve(field, id_at(field, (72, 0, 3.6)), 1)
    for _ in range(4):
        now[0] += FORGET_SECONDS / 2
        field.want((136, 0, 4), 5)
        field.poll()
    assert [len(field.store.near((x, 0, 4), 6)) for x in (8, 72, 136, 200)] == [10, 10, 10, 0]
    field.ensure((200, 0, 4), 5)
    assert len(field.store) == 40


@pytest.mark.parametrize("radius", [120, math.inf])
def test_broken_cover_goes_at_once_and_the_rest_keeps_its_ids(make_field, radius):
    field = make_field([wall(0, 8, 3), wall(100, 108, 3)])
    field.bake(ORIGIN, radius)
    kept, lost = id_at(field, (2.16, 0, -0.4)), id_at(field, (7.55, 0, -0.4))
    reserve(field, kept, 1)
    reserve(field, lost, 2)
    field.ground.asked.clear()
    field.ground.boxes[0] = wall(0, 5, 3)
    field.invalidate((6.5, 1, 0), 2)
    assert field.store.claims.take_lost() == [(2, lost)]
    assert field.store.near(ORIGIN, 20)["position"][:, 0].max() < 5
    finish(field)
    assert field.store.claims.held_by(1).id == kept
    assert field.store.get(id_at(field, (4.55, 0, -0.4)))["fire"] & Fire.LEFT
    assert all(math.dist(center, ORIGIN) + reach < 40 for _, center, reach in field.ground.asked)


def test_a_lowered_wall_stops_hiding_a_standing_npc_at_once(make_field):
    field = make_field([wall(0, 8, 3)])
    field.bake(ORIGIN, 20)
    ids = field.store.all()["id"].tolist()
    field.ground.boxes[0] = wall(0, 8, 1)
    field.invalidate((4, 2, 0), 4)
    assert not field.store.all()["standing"].any()
    finish(field)
    assert field.store.all()["id"].tolist() == ids
    assert (field.store.all()["fire"] & int(Fire.OVER)).all()


def test_cover_goes_with_its_floor_and_comes_with_a_new_wall(make_field):
    field = make_field([wall(0, 8, 3)])
    field.bake(ORIGIN, 20)
    field.ground.floors = [((-20, -1, 0), (20, 0, 20))]
    field.invalidate((4, 0, -1), 5)
    assert field.store.all()["position"][:, 2].tolist() == pytest.approx([0.7] * 5)
    field.ground.boxes.append(wall(0, 8, 1, z=9))
    field.invalidate((4, 0, 9), 4)
    finish(field)
    assert len(field.store.near((4, 0, 9), 4)) == 10


def test_a_result_from_before_a_change_brings_no_lost_cover_back(make_field):
    field = make_field([wall(1, 7, 3, z=4), wall(1, 7, 3, z=10)])
    field.want((8, 8, 8), 1)
    field.poll()
    (job,) = field._jobs
    assert len(job.future.result().new) == 16
    del field.ground.boxes[0]
    field.invalidate((4, 1, 4), 3)
    while field.is_busy:
        field.poll()
        assert len(field.store.near((4, 0, 4), 4)) == 0
    assert len(field.store) == 8


def test_hints_survive_every_rebake(make_field):
    field = make_field([wall(0, 8, 1)])
    hints = [
        Hint("add", (3, 0, -0.5), tags=["nest"]),
        Hint("forbid", (8, 0, 0), radius=1),
        Hint("prefer", ORIGIN, radius=1),
        Hint("add", (4, 0, 0.1)),
    ]
    field.set_hints(hints)
    field.bake(ORIGIN, 20)
    before = field.store.all()
    assert places(before) == places(generate(field.ground, ORIGIN, 20, hints=hints).points)
    assert (before["hinted"].sum(), (before["weight"] == 2).sum(), len(before)) == (1, 2, 9)
    field.invalidate(ORIGIN, 10)
    finish(field)
    field.bake(ORIGIN, math.inf)
    assert (field.store.all() == before).all()
    assert [index for index, _ in field.problems] == [3]

    field.set_hints([Hint("forbid", ORIGIN, radius=1)])
    assert len(field.store.near(ORIGIN, 1)) == 0
    finish(field)
    assert (len(field.store), field.problems) == (8, [])


def test_an_added_point_is_lost_with_its_obstacle_and_returns_with_it(make_field):
    field = make_field([wall(0, 8, 1)])
    field.set_hints([Hint("add", (3, 0, -0.5), (0, 0, 1))])
    reserve(field, added := id_at(field, (3, 0, -0.5)), 1)
    box = field.ground.boxes.pop()
    field.invalidate((4, 0, 0), 4)
    assert (field.store.claims.take_lost(), len(field.store)) == ([(1, added)], 0)
    field.ground.boxes.append(box)
    field.invalidate((4, 0, 0), 4)
    assert id_at(field, (3, 0, -0.5)) != added


@pytest.mark.parametrize("radius", [60, math.inf])
def test_a_saved_bake_is_adopted_without_work_and_still_follows_damage(make_field, radius):
    field = make_field([wall(0, 8, 1)])
    bake = generate(field.ground, ORIGIN, radius, hints=[Hint("prefer", ORIGIN, radius=1, tags=["door"])])
    field.store.material_index("glass")
    field.store.tag_mask(["roof"])
    field.ground.asked.clear()
    field.adopt(bake.points, bake.materials, bake.tags, ORIGIN, radius)
    field.ensure(ORIGIN, 10)
    assert not field.ground.asked
    assert places(field.store.all()) == places(bake.points)
    corner = field.store.get(id_at(field, (0.45, 0, -0.4)))
    assert (corner["material"], corner["tags"], corner["weight"]) == (1, 2, 2)
    field.ground.boxes[0] = wall(0, 8, 1, z=3)
    field.invalidate((4, 0, 1.5), 5)
    finish(field)
    assert places(field.store.all()) == places(generate(field.ground, ORIGIN, 20).points)


def test_bad_requests_are_refused(make_field):
    field = make_field([])
    with pytest.raises(BlockyPlanetError, match="radius"):
        field.want(ORIGIN, 1e6)
    with pytest.raises(BlockyPlanetError, match="bake it again"):
        field.adopt(np.zeros(3), [], [], ORIGIN, 10)
    field.close()
    with pytest.raises(BlockyPlanetError, match="closed"):
        field.ensure(ORIGIN, 10)


def test_a_background_bake_of_overlapping_spheres_reports_progress_and_doubles_nothing(make_field):
    field = make_field([wall(-60, 60, 1, z=0.4)])
    hints, spheres = [Hint("forbid", (5, 0, 0), radius=4)], [((-40, 0, 0), 60), ((40, 0, 0), 60)]
    started, shares, edges = threading.Event(), [], field.ground.edges

    def noting_edges(*where):
        started.wait()
        shares.append(bake.progress.share)
        return edges(*where)

    whole = generate(field.ground, ORIGIN, 200, hints=hints)
    field.ground.edges = noting_edges
    bake = BackgroundBake(field.ground, field.settings, hints, spheres)
    started.set()
    assert places(bake.future.result().store.all()) == places(whole.points)
    assert min(shares) == 0 < max(shares) < bake.progress.share == 1


def test_a_cancelled_bake_starts_no_more_jobs(make_field):
    field, cancelled = make_field([wall(-9, 9, 1)]), threading.Event()
    edges = field.ground.edges
    field.ground.edges = lambda *ball: cancelled.wait() and edges(*ball)
    bake = BackgroundBake(field.ground, field.settings, [], [(ORIGIN, 200)])
    bake.progress.cancel()
    cancelled.set()
    with pytest.raises(CancelledError):
        bake.future.result()
    assert len(field.ground.asked) < 20 and bake.progress.share == 0
