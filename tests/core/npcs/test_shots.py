"""Shots, against marching along each in small steps."""

import numpy as np
import pytest

from blocky_planet import BlockType, Planet, PlanetSettings, Shelter
from blocky_planet.npcs.roster import BODY, NOBODY
from blocky_planet.npcs.shots import LEVEL, SHOT, new_shot, trace_shots
from blocky_planet.npcs.sparks import Sparks
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.vec3_rows import units_of

STEP = 0.002


def bare_planet(**options):
    return Planet(PlanetSettings(radius=32), terrain=lambda at: {"stone": at.height < 0}, **options)


def marched_to(body, start, direction, reach):
    distances = np.arange(0, reach, STEP)
    offsets = start + distances[:, None] * direction - body["feet"]
    radius = min(body["radius"], body["height"] / 2)
    on_spine = np.clip(offsets @ body["up"], radius, body["height"] - radius)[:, None] * body["up"]
    return distances[np.linalg.norm(offsets - on_spine, axis=1) <= radius].min(initial=np.inf)


def test_a_shot_ends_at_the_first_body_or_block():
    random, planet = np.random.default_rng(1), bare_planet()
    bodies = np.zeros(12, BODY)
    bodies["up"] = units_of(random.uniform(-3, 3, (12, 3)) + 18)
    bodies["feet"], bodies["is_here"], bodies["is_solid"] = bodies["up"] * 32, True, True
    bodies["height"], bodies["radius"] = random.uniform(0.4, 2.5, 12), random.uniform(0.2, 0.6, 12)
    bodies["is_here"][0], bodies["is_solid"][1:3], bodies["groups"][2] = False, False, 4
    starts = units_of(random.uniform(-3, 3, (200, 3)) + 18) * random.uniform(32.2, 36, (200, 1))
    marks = (bodies["feet"] + bodies["up"])[random.integers(12, size=200)] + random.normal(0, 0.4, (200, 3))
    starts[:12], marks[:12] = bodies["feet"] + bodies["up"] * 4, bodies["feet"]  # straight down
    rays = zip(starts, units_of(marks - starts), random.integers(12, size=200), strict=True)
    shots = np.array([new_shot(start, way, 7.0, shooter) for start, way, shooter in rays], SHOT)
    shots["passed"][::5] = 2.0
    PlanetGround(planet).run(trace_shots, bodies, shots)

    for shot in shots:
        ray = shot["start"], shot["direction"], 7.0
        found = {row: marched_to(bodies[row], *ray) for row in range(2, 12) if row != shot["shooter"]}
        found = {row: distance for row, distance in found.items() if distance > shot["passed"]}
        found |= {NOBODY: 7.0, LEVEL: block.distance if (block := planet.raycast(*ray)) else np.inf}
        assert shot["distance"] == pytest.approx(min(found.values()), abs=2 * STEP)
        assert shot["distance"] == pytest.approx(found[shot["victim"]], abs=2 * STEP)
        assert shot["end"] == pytest.approx(shot["start"] + shot["direction"] * shot["distance"])
    assert {NOBODY, LEVEL, 2} < set(shots["victim"]) and (shots["victim"] >= 0).sum() > 60


def test_a_shot_passes_what_only_hides_and_stops_at_glass():
    planet = bare_planet(blocks=[BlockType("paper", shelter=Shelter.SIGHT)])
    for height, name in (34.5, "glass"), (37.5, "paper"):
        planet.set_block(planet.grid.address_at((0.2, height, 0.2)), name)
    shots = np.array([new_shot((0.2, 40.0, 0.2), (0.0, -1.0, 0.0), 20.0, NOBODY)], SHOT)
    PlanetGround(planet).run(trace_shots, np.zeros(0, BODY), shots)
    assert shots["victim"][0] == LEVEL and shots["end"][0, 1] == pytest.approx(35, abs=0.01)


def test_a_tracer_flies_from_the_barrel_to_the_end_and_no_further():
    shots, sparks = np.array([new_shot((0.0, 0.0, 0.0), (1.0, 0.0, 0.0), 30.0, 0)], SHOT), Sparks(16)
    shots["end"], spans = (30, 0, 0), []
    sparks.add_shots(shots, np.array([(1.0, 0.0, 0.0), (0.0, 0.0, 1.0)]))
    while count := sparks.fly(1 / 60):
        (tracer,) = (box for box in sparks.boxes[:count] if box[3].tolist() == [0, 0, 1, 1])
        spans.append(tracer[0, 3] + tracer[0, 2] * np.array([-0.5, 0.5]))
    assert spans[0][0] == pytest.approx(1) and 28.5 < spans[-1][1] < 30.1
