"""Compiles the kernels ahead of play, where compiling would stall frames.

A step here must call each new kernel, with the types that it gets in play: an export links those alone. Steps
import what they use, so that this module loads without numba.
"""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from blocky_planet.jit.cache_keys import completion_marker, mark_complete
from blocky_planet.jit.linked import IS_LINKED
from blocky_planet.jit.precompiling import share_out
from blocky_planet.settings import MIN_RADIUS, PlanetSettings

if TYPE_CHECKING:
    from blocky_planet.planet import Planet
    from blocky_planet.tactics.navmesh import LevelGround

__all__ = ["compile_kernels", "kernels_are_compiled"]

_POSITION = (0.0, float(MIN_RADIUS), 0.0)


def kernels_are_compiled() -> bool:
    """Whether `compile_kernels` would only load them. This does not import numba."""
    return IS_LINKED or completion_marker().exists()


def compile_kernels(report: Callable[[str], None] = lambda step: None) -> None:
    """Compiles or loads every kernel, by playing on a tiny planet. `report` is told of each step."""
    if IS_LINKED:
        return
    if not kernels_are_compiled():
        share_out(list(_STEPS), report)
    for name, step in _STEPS.items():
        report(f"Preparing {name}")
        step()
    mark_complete()


def _plain_planet() -> "Planet":
    """Its terrain is Python's, so a step that plays on it need not wait for the terrain's kernels."""
    from blocky_planet.planet import Planet

    return Planet(PlanetSettings(radius=MIN_RADIUS), terrain=lambda at: {"stone": at.height < 0})


def _terrain() -> None:
    import numpy as np

    from blocky_planet import Biome, Ore, Planet, Structure, StructureRule, TerrainRules
    from blocky_planet.terrain import column_sampler
    from blocky_planet.terrain.surface import SurfaceSampler

    planet = Planet(PlanetSettings(radius=MIN_RADIUS))
    address = planet.grid.address_at(_POSITION)
    planet.get_block(address)
    planet.spawn_point(_POSITION)
    SurfaceSampler(planet.terrain).sample(np.eye(3), exact_trees=True)
    columns = planet.terrain.columns(np.eye(3), range(1)).reshape(3, 1, 1, 1)
    column_sampler.cut_caves(planet.terrain, np.eye(3).reshape(3, 1, 1, 3), np.zeros(3, np.int64), columns)
    Planet(planet.settings, terrain=lambda at: {"stone": at.noise(9) > 0}).get_block(address)
    posts = StructureRule(Structure([[["log"]]]), spacing=4)
    rules = TerrainRules(
        biomes=[Biome("patches", coverage=0.5)], ores=[Ore("clay", biomes=["patches"])], structures=[posts]
    )
    SurfaceSampler(Planet(planet.settings, terrain=rules).terrain).sample(np.eye(3), exact_trees=True)
    Planet(planet.settings, terrain=rules).terrain.generate(planet.grid.chunks_near(_POSITION, 32))
    _scatter()


def _scatter() -> None:
    from blocky_planet.scatter import ScatterField, ScatterRule

    planet = _plain_planet()
    ScatterField(planet, ScatterRule(), 16).spots_of(int(planet.grid.chunks_near(_POSITION, 0)[0]))


def _meshes() -> None:
    from blocky_planet.meshing import Mesher
    from blocky_planet.meshing.collision_mesher import CollisionMesher
    from blocky_planet.streaming import ChunkStreamer
    from blocky_planet.world.storage.block_cache import BlockCache

    planet = _plain_planet()
    BlockCache(planet).block_at(_POSITION)
    planet.set_block(planet.grid.address_at(_POSITION), "slab")
    planet.set_block(planet.grid.address_at((1.0, MIN_RADIUS + 2.0, 0.0)), "lamp[color=ff0000]")
    Mesher(planet).meshes(planet.grid.chunks_near(_POSITION, 0))
    CollisionMesher(planet, smooth=True).find_now(planet.grid.chunks_near(_POSITION, 2).tolist())
    Mesher(planet).light.affected_by(planet.grid.chunks_near(_POSITION, 0))
    with closing(ChunkStreamer(planet, workers=1)) as streamer:
        streamer.set_viewers([_POSITION])
        streamer.next_update(wait=True)
        streamer.hidden_from([_POSITION])


def _far_terrain() -> None:
    import numpy as np

    from blocky_planet.streaming.far import FarStreamer

    # The planet is so small that the samples meet every chunk, and so the edited one.
    planet = _plain_planet()
    key = planet.grid.chunks_near(_POSITION, 0)
    planet.store.write(key, planet.store.read(key))
    with closing(FarStreamer(planet, np.zeros((len(planet.library.names), 3)))) as streamer:
        streamer.set_view([(0.0, 2.0 * MIN_RADIUS, 0.0)])
        streamer.next_update(wait=True)


def _paths() -> None:
    import numpy as np

    from blocky_planet.tactics.body import Body
    from blocky_planet.tactics.colliders import Prop, PropSet, shapes
    from blocky_planet.tactics.walking import PlanetGround
    from blocky_planet.tactics.walking.doors import doors_in_way

    planet = _plain_planet()
    ground = PlanetGround(planet)
    x, y, z = planet.spawn_point(_POSITION)
    feet = np.array([[x, y, z]])
    ground.cast(feet, ground.up_at(feet), np.ones(1))
    ground.edges((x, y, z), 1)
    ground.standing_places((x, y, z), 1, 1)
    ground.path_distances((x, y, z), feet, 1)
    ground.path((x, y, z), (x, y, z))
    ground.path((x, y - 1, z), (x, y, z))
    ground.is_clear(feet)
    ground.standing_places((x, y, z), 1, 1, Body(radius=0.5))
    ground.props = PropSet([Prop(shapes.box((0.2, 2, 0.2)) + feet, convex=True)])
    ground.is_clear(feet)
    ground.path((x, y, z), (x, y, z))
    planet.set_block(planet.grid.address_at((x, y + 0.5, z)), "stairs")
    ground.standing_places((x, y, z), 1, 1)
    ground.path((x, y + 1, z), (x, y + 1, z))
    doors_in_way(planet, Body(), (x, y, z), (x, y, z))


def _routes() -> None:
    import numpy as np

    from blocky_planet.tactics.routing import Abilities, RouteQueue
    from blocky_planet.tactics.routing.digging import node_at
    from blocky_planet.tactics.routing.graph import RouteGraph, gaits_of
    from blocky_planet.tactics.routing.regions import mark_ways_in
    from blocky_planet.tactics.walking import PlanetGround

    planet, digger = _plain_planet(), Abilities(can_swim=True, dig_cost=0.1)
    ground, (x, y, z) = PlanetGround(planet), planet.spawn_point(_POSITION)
    # Only a goal with no floor and a long search need these.
    graph = RouteGraph(ground, gaits_of(digger))
    node_at(graph.graph, (x, y, z))
    mark_ways_in(graph.graph, graph.regions, np.zeros(0, np.int64), np.zeros(0, np.bool_))
    planet.fill_sphere((x, y - 4.5, z), 1.5, "air")
    for level, start, goal in (ground, (x, y + 9, z), (x, y - 5, z)), (_small_level(), (3, 0, 0), (9, 0, 0)):
        with closing(RouteQueue(level)) as queue:
            queue.request(0, start, goal, digger)
            queue.wait()
            queue.poll()


def _small_level() -> "LevelGround":
    import numpy as np

    from blocky_planet.tactics.colliders import Prop, PropSet, shapes
    from blocky_planet.tactics.navmesh import LevelGround

    floor = np.array([(-4, 0, -4), (4, 0, -4), (4, 0, 4), (-4, 0, 4)], np.float64)
    boxes = shapes.box((1, 4, 1)), shapes.box((9, 1, 9)) - (0, 0.5, 0)
    return LevelGround(floor, [range(4)], (0, 1, 0), PropSet(Prop(box, convex=True) for box in boxes))


def _levels() -> None:
    import numpy as np

    from blocky_planet.tactics.body import HUMAN
    from blocky_planet.tactics.generation.pairs import close_pairs
    from blocky_planet.tactics.generation.weighing import effects
    from blocky_planet.tactics.zones import new_zones

    level = _small_level()
    level.path((-3, 0, 0), (3, 0, 0))
    level.path((-3, 0, 0), (3, 0, 0), HUMAN._replace(radius=1.0))
    level.standing_places((0, 0, 0), 3, 1)
    close_pairs(np.eye(3), np.eye(3), 1.0)
    effects(new_zones(0), np.eye(3))


def _cover_queries() -> None:
    import numpy as np

    from blocky_planet.tactics.body import HUMAN
    from blocky_planet.tactics.claims import Claim
    from blocky_planet.tactics.points import new_points
    from blocky_planet.tactics.query import CoverSearch, Querier, Query, Sight
    from blocky_planet.tactics.store import CoverStore

    level, store, start = _small_level(), CoverStore(), (0.0, 0.0, 2.0)
    sight = Sight(level, [(0.0, 0.0, -3.0)])
    CoverSearch(store.nearby(start, 1), sight, Query(threat_clearance=0), Querier(start)).run()
    # Only a stored point is flooded to.
    points = new_points(1)
    points["position"], points["facing"], points["up"] = (0, 0, 1), (0, 0, -1), (0, 1, 0)
    store.add(points)
    CoverSearch(store.nearby(start, 2), sight, Query(threat_clearance=0), Querier(start)).run()
    store.claims.is_free(Claim(1, 1, start, 1.0))
    sight.sees(np.array([start]), 1)
    sight.exposure(start, HUMAN, 1, 0)


def _cover_places() -> None:
    from blocky_planet.tactics.body import HUMAN
    from blocky_planet.tactics.generation import CoverSettings
    from blocky_planet.tactics.generation.pipeline import checked_sphere, find_points
    from blocky_planet.tactics.query import Sight
    from blocky_planet.tactics.query.routes import sheltered_path
    from blocky_planet.tactics.query.sight import can_stand

    level, start = _small_level(), (-3.0, 0.0, 2.0)
    find_points(level, checked_sphere(start, 5), CoverSettings())
    can_stand(level, HUMAN, start)
    sheltered_path(Sight(level, [(0.0, 0.0, 3.0)]), HUMAN, start, (3.0, 0.0, 2.0), 2.0)


def _senses() -> None:
    import numpy as np

    from blocky_planet.npcs.peeking import blind_muzzle_height, can_suppress, choose_peek, shelter_from
    from blocky_planet.npcs.roster import Roster, place_bodies
    from blocky_planet.npcs.senses.briefs import settle
    from blocky_planet.npcs.senses.hearing import NOISE, hear
    from blocky_planet.npcs.senses.knowledge import add_tables, tell
    from blocky_planet.npcs.senses.sight import look, new_room
    from blocky_planet.npcs.turns import TURN, list_due
    from blocky_planet.tactics.body import HUMAN

    roster, level, nobody = Roster(), _small_level(), np.zeros(0, np.int64)
    minds, contacts = (table.rows for table in add_tables(roster))
    tables = roster.bodies, minds, contacts
    place_bodies(roster.bodies, 0, np.zeros((2, 3), np.float32), _POSITION, 1.0)
    level.run(look, tables, nobody, 0.0, new_room(0))
    for kernel in (choose_peek, blind_muzzle_height):
        level.run(kernel, HUMAN, _POSITION, (_POSITION, 1.0, 0.0))
    level.run(can_suppress, _POSITION, _POSITION)
    level.run(shelter_from, HUMAN, _POSITION, (_POSITION, 1.0, 0.0), 0)
    hear(*tables, np.zeros(0, NOISE), 0.0)
    tell(roster.bodies, contacts, 0, 1, 0.0)
    settle(tables, np.zeros((0, 0)), (0.0, 0.0), np.zeros((0, 0), np.int64))
    list_due(roster.bodies, roster.add_table(TURN).rows, 0.0, np.zeros((2, 0), np.int64))


def _shots() -> None:
    import numpy as np

    from blocky_planet.npcs.roster import Roster
    from blocky_planet.npcs.shots import SHOT, new_shot, trace_shots
    from blocky_planet.npcs.sparks import Sparks

    shots, sparks = np.array([new_shot(_POSITION, (1.0, 0.0, 0.0), 1.0, 0)], SHOT), Sparks(8)
    _small_level().run(trace_shots, Roster().bodies, shots)
    sparks.add_shots(shots, np.zeros((2, 3)))
    sparks.fly(1.0)


def _steering() -> None:
    import numpy as np

    from blocky_planet.npcs.motion.driving import READING
    from blocky_planet.npcs.roster import Roster
    from blocky_planet.npcs.steering import Steering
    from blocky_planet.npcs.steering.results import gather_drives, take_readings
    from blocky_planet.tactics.colliders import PropSet
    from blocky_planet.tactics.navmesh import LevelGround, Navigation
    from blocky_planet.tactics.routing import Abilities
    from blocky_planet.tactics.routing.route import route_along

    roster, rows, vectors = Roster(), np.zeros(1, np.int64), np.eye(3)
    with closing(Steering(roster, lambda row: Abilities())) as steering:
        steering.add(row := roster.add())
        roster.bodies["is_here"][row] = True
        steering.waypoints.lay(steering.agents, roster.bodies, row, route_along(vectors))
        steering.step(LevelGround.of_map(Navigation(), (0, 1, 0), PropSet()), [(_POSITION, 1.0)], 1.0, 0.1)
        take_readings(steering.agents, roster.bodies, rows, np.zeros(1, READING))
        gather_drives(steering.agents, roster.bodies, rows, rows, vectors, (rows, vectors, vectors, rows))


def _characters() -> None:
    import numpy as np

    from blocky_planet.npcs.motion import driving, exchange
    from blocky_planet.npcs.motion.characters import new_characters
    from blocky_planet.npcs.motion.on_blocks import Site
    from blocky_planet.npcs.motion.on_floors import step_on_floors
    from blocky_planet.npcs.motion.stepper import BlockStepper

    rows, spheres, vectors = new_characters(1), np.zeros((0, 4)), np.zeros((8, 3), np.float32)
    slots = np.zeros(0, np.int64)
    with closing(BlockStepper(_plain_planet(), (_POSITION,) * 3)) as stepper:
        stepper.step(rows, Site(0, _POSITION, 1.0, 1.0, False, 1.0, 1.0, spheres), 0, 1.0)
    step_on_floors(rows, 0, 1.0)
    exchange.adopt(rows, spheres, 0)
    exchange.list_looks(rows, 0, 1.0, vectors)
    exchange.note_answers(rows, vectors, slots)
    exchange.list_writes(rows, 0, spheres, vectors)
    driving.drive(rows, slots, spheres, spheres, slots, 0)
    driving.read(rows, slots, np.zeros(0, driving.READING))
    driving.catch_up(rows, slots, np.eye(4, 3), vectors)


def _edits() -> None:
    from blocky_planet.lighting import light_at
    from blocky_planet.structures.preview import preview_box
    from blocky_planet.world.editing.events import BlockEdit
    from blocky_planet.world.water import WaterFlow

    planet = _plain_planet()
    address = planet.grid.address_at(_POSITION)
    edits: list[BlockEdit] = []
    planet.changes.listen(edits.append)
    planet.set_block(address, "fence")
    planet.set_block(address, "chest", {"facing": edits[0].positions[0]})
    planet.fill_sphere(_POSITION, 2, "air")
    planet.fill_box(_POSITION, (2, 2, 2), "water")
    planet.blast(_POSITION, 2)
    WaterFlow(planet).tick()
    light_at(planet, address)
    planet.place(planet.copy(address, address), address, air=True)
    preview_box(planet, address, address)


def _structure_files() -> None:
    import nbtlib

    from blocky_planet.structures.formats.nbt import List, read_nbt, write_nbt

    root = read_nbt(write_nbt({"blocks": nbtlib.List([nbtlib.Compound()])}))
    next(root.need("blocks", List).batches()).where("", "")


def _collapse() -> None:
    import numpy as np

    from blocky_planet.collapse import Collapse, immersion, occupancy
    from blocky_planet.collapse.hulls import hulls_of

    planet = _plain_planet()
    collapse = Collapse(planet)
    # A log that hangs by its leaves from another, once the block under it is dug.
    for x, y, name in (0, 1, "dirt"), (0, 2, "log"), (1, 2, "leaves"), (2, 2, "log"), (2, 1, "log"):
        sector, shell, middle, layer, z = planet.grid.cell_of(planet.grid.address_at(_POSITION))
        planet.set_parts({(sector, shell, middle + x, layer + y - 1, z): planet.library.id_of(name)})
    planet.set_block(planet.grid.address_at(_POSITION), "air")
    collapse.catch_up()
    hulls_of(collapse.surveyor()().cuts[0].piece)
    collapse.finish(occupancy.cells_in_boxes(planet.grid.layout, np.eye(4, 3)[None]))
    immersion.wet_shares(planet, np.eye(3), np.ones(3))


def _mass() -> None:
    from blocky_planet.mass import MassField, block_mass

    planet = _plain_planet()
    MassField(planet).pull([_POSITION])
    block_mass(planet, "stone", _POSITION)


def _orbits() -> None:
    import numpy as np

    from blocky_planet.orbits import Orrery, Viewpoint

    orrery, state = Orrery(), np.ones((1, 6))
    body = orrery.add((0, 0, 0), 1)
    orrery.feel(np.array([body], np.int64), state)
    orrery.dominant_at(body, state[0])
    orrery.predict(body, state[0], 1)
    viewpoint = Viewpoint(orrery)
    viewpoint.center_on(body)
    viewpoint.poses()


def _impacts() -> None:
    import numpy as np

    from blocky_planet.impacts.continuous_collision import ContinuousCollision
    from blocky_planet.impacts.crater import Crater
    from blocky_planet.impacts.matter import ground_at, weigh
    from blocky_planet.impacts.overlap import Overlap
    from blocky_planet.impacts.poses import Pose
    from blocky_planet.orbits import Orrery

    planet, orrery, ground = _plain_planet(), Orrery(), np.array(_POSITION)
    orrery.add((0, 0, 0), 1)
    ContinuousCollision(orrery, lambda body: planet).advance(1)
    weigh(planet)
    Overlap(planet, planet, Pose(np.eye(3), 2 * ground))
    Crater(planet, ground, 2, ground_at(planet, ground, 2).names).dig()


def _grid() -> None:
    import numpy as np

    from blocky_planet.grid import Direction
    from blocky_planet.world.raycast.many_rays import transformed

    planet = _plain_planet()
    address = planet.grid.address_at(_POSITION)
    planet.grid.center(address)
    planet.grid.corners(address)
    planet.grid.neighbors(address, Direction.LEFT)
    planet.surface_point(_POSITION)
    transformed(planet.raycast_many(_POSITION, _POSITION, 1.0).positions, np.eye(4, 3), True)


# Each can run alone, in a process of its own. The slowest come first, so that all cores end together.
_STEPS: dict[str, Callable[[], None]] = {
    "cover queries": _cover_queries,
    "paths": _paths,
    "routes": _routes,
    "cover": _cover_places,
    "terrain": _terrain,
    "characters": _characters,
    "meshes": _meshes,
    "levels": _levels,
    "steering": _steering,
    "edits": _edits,
    "collapse": _collapse,
    "far terrain": _far_terrain,
    "senses": _senses,
    "mass": _mass,
    "shots": _shots,
    "orbits": _orbits,
    "impacts": _impacts,
    "the grid and rays": _grid,
    "structure files": _structure_files,
}
