"""Far terrain, judged by its triangles and texels against the planet's real blocks."""

import threading

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.grid.sectors import AXES
from blocky_planet.streaming.far import PATCH_INDICES, TEXELS, FarStreamer
from blocky_planet.streaming.far.patches import LIFT, SIDE
from blocky_planet.streaming.far.tree import unpack
from blocky_planet.terrain.surface import COVER, CROWN, CROWN_HEIGHT, GROUND, LEVEL, SurfaceSampler

CORNER = np.ones(3) / 3**0.5


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def directions(count, around=0.0, spread=1.0):
    return unit(around + spread * np.random.default_rng(4).normal(size=(count, 3)))


class Screen:
    """Applies updates as the engine does. Red wool is the only red block."""

    def __init__(self, planet):
        colors = np.full((len(planet.library.names), 3), 0.1)
        colors[planet.library.id_of("red_wool")] = 1, 0, 0
        colors[planet.library.kinds == planet.library.kinds[planet.library.id_of("paint")]] = 1
        self.streamer = FarStreamer(planet, colors)
        self.patches, self.layers = {}, set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.streamer.close()

    def steps(self, eye, **view):
        self.streamer.set_view([tuple(eye)], **view)
        while update := self.streamer.next_update(wait=True):
            if patch := update.patch:
                assert patch.layer not in self.layers or self.patches[patch.layer].key == patch.key
                self.patches[patch.layer] = patch
            self.layers = self.layers - set(update.hidden) | set(update.shown)
            yield update

    def look_from(self, eye, **view):
        list(self.steps(eye, **view))
        return self.shown()

    def shown(self):
        return [self.patches[layer] for layer in self.layers]


def points(patch):
    return patch.positions.astype(float) + patch.origin


def shares(patch, ups):
    """Where directions lie in a patch, which spans 0 to 1."""
    level, sector, x, z = unpack(patch.key)
    local = ups @ AXES[sector].T
    return (np.arctan2(local[:, ::2], local[:, 1:2]) / (np.pi / 2) + 0.5) * 2**level - (x, z)


def cover_counts(patches, ups):
    return sum((np.abs(shares(patch, ups) - 0.5) < 0.5).all(axis=1) * 1 for patch in patches)


def first_hits(patches, eye, rays):
    """The distance along each ray to the nearest triangle that faces it, by Möller and Trumbore."""
    a, b, c = np.concatenate(
        [points(p).reshape(-1, 3)[PATCH_INDICES.reshape(-1, 3)] for p in patches]
    ).swapaxes(0, 1)
    normals, out = np.cross(b - a, c - a), eye - a
    facing = (normals * out).sum(axis=1) < 0  # Clockwise.
    first, second, normals, out = (b - a)[facing], (c - a)[facing], normals[facing], out[facing]
    with np.errstate(all="ignore"):
        scale = -1 / (rays @ normals.T)
        u, v = rays @ np.cross(second, out).T * scale, rays @ np.cross(out, first).T * scale
        distances = (normals * out).sum(axis=1) * scale
        is_hit = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9) & (distances > 0)
    return np.where(is_hit, distances, np.inf).min(axis=1)


def height_and_texel(patches, up, top):
    (patch,) = (patch for patch in patches if cover_counts([patch], up[None])[0])
    x, z = (shares(patch, up[None])[0] * TEXELS).astype(int)
    return top - first_hits([patch], up * top, -up[None])[0], patch.texels[x, z]


@pytest.mark.parametrize("preset", ["earth", "ice", "moon"])
def test_samples_are_the_tops_of_the_real_columns(preset):
    planet = Planet(PlanetSettings(radius=100, preset=preset))
    ups = directions(250)
    samples = SurfaceSampler(planet.terrain).sample(ups, exact_trees=True)
    agreeing = 0
    for up, sample in zip(ups, samples, strict=True):
        top = np.linalg.norm(planet.surface_point(up))
        block = planet.get_block(planet.grid.address_at(up * (top - 0.5)))
        name = planet.library.names[sample[CROWN] or sample[COVER]]
        agreeing += abs(top - sample[GROUND] - sample[CROWN_HEIGHT]) < 0.1 and block == name
        if sample[LEVEL] > sample[GROUND]:
            assert planet.get_block(planet.grid.address_at(up * (sample[LEVEL] - 0.5))) == "water"
    # The rest are mouths of caves, and trees that are turned or span two shells.
    assert agreeing > 0.93 * len(ups)


def test_patches_lie_on_the_ground_and_can_drop_under_it():
    planet = Planet(PlanetSettings(radius=160))
    with Screen(planet) as screen:
        patches = screen.look_from(CORNER * 200)
    tops = np.concatenate([points(patch)[1:-1, 1:-1].reshape(-1, 3) for patch in patches])
    drops = np.concatenate([p.attributes.view(np.float32)[1:-1, 1:-1, 1].ravel() for p in patches])
    ground = planet.terrain.ground_radii(unit(tops))
    errors = np.linalg.norm(tops, axis=1) - np.maximum(ground, 160)
    assert np.median(np.abs(errors - LIFT)) < 0.3 and errors.min() > -3 and errors.max() < 12
    assert (errors - drops)[ground > 163].max() < 0


@pytest.mark.parametrize("radius", [16, 700, 8192])
def test_all_in_sight_is_covered_once_by_few_patches_at_every_step(radius):
    planet = Planet(PlanetSettings(radius=radius))
    ups, was_covered = directions(3000), False
    near = directions(300, CORNER, 0.02)
    with Screen(planet) as screen:
        for height in (5 * radius, 20):
            eye = CORNER * (radius + height)
            in_sight = np.concatenate([ups[ups @ eye > radius], near])
            for step, update in enumerate(screen.steps(eye, nearest=240)):
                if update.shown or update.hidden:
                    assert len(screen.layers) <= 150
                    counts = cover_counts(screen.shown(), in_sight)
                    assert (counts == 1).all() or not (was_covered or step >= 5)
                    was_covered = True
        assert was_covered and len(screen.patches) <= screen.streamer.layer_count
        if radius > 16:
            assert not cover_counts(screen.shown(), ups[ups @ CORNER < -0.5]).any(), "below the horizon"
            assert max(np.abs(patch.positions).max() for patch in screen.shown()) < 0.8 * radius


def test_no_ray_slips_between_levels_or_sectors():
    planet = Planet(PlanetSettings(radius=400))
    eye = unit(CORNER + np.array([0.2, 0, 0])) * 560
    with Screen(planet) as screen:
        for _ in screen.steps(eye):
            if len(screen.patches) >= 30 and len({unpack(patch.key)[0] for patch in screen.shown()}) > 1:
                break
        patches = screen.shown()
    assert len({unpack(patch.key)[0] for patch in patches}) > 1
    rims = np.concatenate(
        [rim for p in patches for rim in (*points(p)[[1, -2]], *points(p)[:, [1, -2]].swapaxes(0, 1))]
    )
    rims = rims[unit(rims) @ eye > 460]
    # Just under the rim of a patch is where a crack would be.
    aims = np.random.default_rng(1).choice(rims, 150) * (1 - 0.02 / 400)
    hits = first_hits(patches, eye, unit(aims - eye))
    assert (hits < np.linalg.norm(aims - eye, axis=1) + 30).all()
    for patch in patches:
        assert np.linalg.norm(points(patch)[[0, SIDE - 1]], axis=-1).max() < planet.terrain.surface_bottom


def test_blocks_take_the_place_of_patches_only_within_their_reach():
    with Screen(Planet(PlanetSettings(radius=64))) as screen:
        gaps = [((0.0, 64.0, 0.0), 200.0)]
        assert not screen.look_from((0, 90, 0), gaps=gaps, block_reach=800)
        assert screen.look_from((0, 900, 0), gaps=gaps, block_reach=800)


def test_craters_and_towers_show_whether_made_before_or_after():
    planet = Planet(PlanetSettings(radius=100, preset="moon"))
    pit, tower = unit(np.array([1.0, 1.02, 0.1])), unit(np.array([0.5, 1.0, 0.43]))
    ground = np.linalg.norm(planet.surface_point(pit))
    planet.fill_sphere(pit * ground, 14, "air")
    with Screen(planet) as screen:
        eye = unit(pit + tower) * 200
        assert height_and_texel(screen.look_from(eye), pit, 300)[0] == pytest.approx(ground - 14, abs=1.5)
        untouched = height_and_texel(screen.shown(), tower, 300)[0]
        for radius in (130, planet.grid.shell_radii(planet.grid.shell_count - 1)[0] + 20):
            planet.fill_sphere(tower * radius, 12, "red_wool")
            height, texel = height_and_texel(screen.look_from(eye), tower, 300)
            assert height == pytest.approx(radius + 12, abs=2) and tuple(texel[:3]) == (255, 0, 0)
        planet.fill_sphere(tower * radius, 12, "paint", {"color": "20c080"})
        texel = height_and_texel(screen.look_from(eye), tower, 300)[1]
        assert np.allclose(texel[:3], (0x20, 0xC0, 0x80), atol=8)
        for _ in range(3):
            planet.undo()
        assert height_and_texel(screen.look_from(eye), tower, 300)[0] == pytest.approx(untouched, abs=0.6)


def test_a_terrain_function_gives_the_far_form_and_its_failure_is_told_once():
    is_broken = False

    def terrain(at):
        assert not is_broken
        return {"red_wool": at.height < np.where(at.up[0] > 0, 9, -5), "water": at.height < 0}

    planet = Planet(PlanetSettings(radius=40), terrain=terrain)
    with Screen(planet) as screen:
        patches = screen.look_from((0, 99, 0))
    land, sea = (height_and_texel(patches, unit(np.array([x, 1, 0.1])), 99) for x in (0.5, -0.5))
    assert (land[0], sea[0]) == pytest.approx((49 + LIFT, 40 + LIFT), abs=0.1)
    assert tuple(land[1]) == (255, 0, 0, 128) and sea[1][3] > 180
    is_broken = True
    with Screen(planet) as screen:
        with pytest.raises(BlockyPlanetError, match="AssertionError"):
            screen.look_from((0, 99, 0))
        assert screen.streamer.next_update() is None
    assert not any(thread.name.startswith("blocky-planet-far") for thread in threading.enumerate())
