"""Compiles the kernels ahead of play, where compiling would stall frames."""

from collections.abc import Callable
from contextlib import suppress

from blocky_planet.kernel_cache import completion_marker
from blocky_planet.settings import MIN_RADIUS, PlanetSettings

__all__ = ["compile_kernels", "kernels_are_compiled"]


def kernels_are_compiled() -> bool:
    """Whether `compile_kernels` would only load them. This does not import numba."""
    return completion_marker().exists()


def compile_kernels(report: Callable[[str], None] = lambda step: None) -> None:
    """Compiles or loads every kernel, by playing on a tiny planet. `report` is told of each step."""
    report("Loading numba")
    from blocky_planet.grid import Direction
    from blocky_planet.lighting import light_at
    from blocky_planet.meshing import ChunkStreamer, Mesher
    from blocky_planet.structures.preview import preview_box
    from blocky_planet.tactics import choosing, generation, level, walking
    from blocky_planet.world import Planet
    from blocky_planet.world.water import WaterFlow

    report("Preparing the grid")
    planet = Planet(PlanetSettings(radius=MIN_RADIUS))
    position = (0.0, float(MIN_RADIUS), 0.0)
    address = planet.grid.address_at(position)
    planet.grid.center(address)
    planet.grid.corners(address)
    planet.grid.neighbors(address, Direction.LEFT)

    report("Preparing terrain")
    planet.get_block(address)
    Planet(planet.settings, terrain=lambda at: {"stone": at.noise(9) > 0}).get_block(address)

    report("Preparing rays")
    planet.surface_point(position)
    planet.spawn_point(position)

    report("Preparing edits")
    planet.set_block(address, "glass")
    planet.fill_sphere(position, 2, "air")
    planet.fill_box(position, (2, 2, 2), "water")
    planet.blast(position, 2)

    report("Preparing water and light")
    WaterFlow(planet).tick()
    light_at(planet, address)

    report("Preparing structures")
    planet.place(planet.copy(address, address), address, air=True)
    preview_box(planet, address, address)

    report("Preparing meshes")
    Mesher(planet).collider(int(planet.grid.chunks_near(position, 0)[0]))
    Mesher(planet).light.affected_by(planet.grid.chunks_near(position, 0))
    with ChunkStreamer(planet, workers=1) as streamer:
        streamer.set_viewers([position])
        streamer.next_update(wait=True)

    report("Preparing paths and cover")
    for package in (walking, level, generation, choosing):
        package.warm_up()

    with suppress(OSError):  # Then nothing was cached either.
        completion_marker().touch()
