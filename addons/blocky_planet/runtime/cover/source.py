"""A planet or a navigation map, as a CoverMap sees it."""

import math
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP, PLANET_GROUP
from addons.blocky_planet.runtime.cover.collider_watcher import ColliderWatcher, Layers
from addons.blocky_planet.runtime.cover.navigation_meshes import baked_regions_round, is_baked, missing_mesh
from addons.blocky_planet.runtime.cover.navigation_watcher import NavigationWatcher
from addons.blocky_planet.runtime.cover.source_space import SourceSpace
from addons.blocky_planet.runtime.cover.visible_meshes import bare_meshes, parses_meshes
from blocky_planet import BlockyPlanetError, Planet
from blocky_planet.jit.decorators import load_imported_kernels
from blocky_planet.tactics.generation import PlanetWatcher
from blocky_planet.tactics.generation.space import Sphere
from blocky_planet.tactics.navmesh import LevelGround, Navigation, Region
from blocky_planet.tactics.navmesh.shelter import has_floor, has_shelter
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.arrays import Floats
from godot import Basis, Engine, NavigationRegion3D, Node, Node3D, Quaternion, Vector3

if TYPE_CHECKING:
    from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet

_SAME_UP = math.cos(math.radians(1))


def is_planet(node: Node | None) -> TypeGuard["BlockyPlanet"]:
    return bool(node and node.is_in_group(PLANET_GROUP))


def can_be_source(node: Node | None) -> TypeGuard["BlockyPlanet | NavigationRegion3D"]:
    return isinstance(node, NavigationRegion3D) or is_planet(node)


def check_source(node: Node3D | None) -> Node3D:
    """Raises an error that says what to change. A CoverMap stands in for its world's navigation map."""
    if not (node and node.is_inside_tree() and (can_be_source(node) or node.is_in_group(COVER_MAP_GROUP))):
        raise missing_mesh(None)
    has_mesh = isinstance(node, NavigationRegion3D) and is_baked(node)
    if not (is_planet(node) or has_mesh or baked_regions_round(node)):
        raise missing_mesh(node)
    return node


def _core_of(planet: "BlockyPlanet") -> Planet:
    try:
        return planet.core
    except Exception as error:
        # A terrain script can raise anything, and in the editor that is a warning.
        if Engine.is_editor_hint():
            raise BlockyPlanetError(f"{planet.name} has no blocks: {error}") from error
        raise


def _space_for(node: Node3D) -> SourceSpace:
    """A CoverMap that stands in for a source takes the up of the largest region, unless one has its own."""
    space = SourceSpace(node)
    if can_be_source(node):
        return space
    regions = sorted(baked_regions_round(node), key=lambda it: it.navigation_mesh.get_polygon_count())
    ups = [space.place_of(region).basis.y.normalized() for region in regions]
    if any(up.y > _SAME_UP for up in ups):
        return space
    return SourceSpace(node, Basis(Quaternion(Vector3.UP, ups[-1])))


class CoverSource:
    """The ground of a planet or a navigation map, and the changes to its blocks, regions and colliders."""

    def __init__(self, node: Node3D | None, layers: Layers) -> None:
        self.node = node = check_source(node)
        self.space = _space_for(node)
        self._blocks: PlanetWatcher | None = None
        self._navigation: NavigationWatcher | None = None
        self._colliders_shelter = False
        if not is_planet(node):
            self._navigation = NavigationWatcher(self.space)
            if not self._navigation.navigation.regions:
                self.close()
                raise missing_mesh(node)
        load_imported_kernels()
        self.colliders = ColliderWatcher(self.space, layers, node.get_viewport())
        self.ground: PlanetGround | LevelGround
        if is_planet(node):
            self._blocks = PlanetWatcher(_core_of(node))
            self.ground = PlanetGround(node.core, self.colliders.props)
        else:
            self.ground = LevelGround.of_map(Navigation(), (0.0, 1.0, 0.0), self.colliders.props)
            self.changed_props(is_extra=True, checks_all=True)
        self._made_from = self._identity()

    @property
    def is_planet(self) -> bool:
        return self._blocks is not None

    @property
    def has_new_regions(self) -> bool:
        return bool(self._navigation and self._navigation.has_news)

    @property
    def navigation(self) -> Navigation | None:
        """It is replaced whenever a region or a link changes."""
        return self.ground.navigation if isinstance(self.ground, LevelGround) else None

    def is_current(self) -> bool:
        """False once a planet is gone or has a new world, or a level has lost its source and all regions."""
        if self._navigation:
            is_kept = self.space.is_anchored and not Engine.is_editor_hint()
            return is_kept or bool(self._navigation.navigation.regions)
        return self.space.is_anchored and self._identity() == self._made_from

    def distances_to(self, places: Floats) -> Floats:
        """From each place in its space to the box round the nearest region. They are 0 on a planet."""
        if not self._navigation:
            return np.zeros(len(places))
        bounds, places = self._navigation.bounds, places[:, None]
        outside = np.maximum(bounds[:, 0] - places, places - bounds[:, 1]).clip(0)
        return np.asarray(np.linalg.norm(outside, axis=2).min(axis=1, initial=np.inf))

    def has_shelter(self) -> bool:
        """Whether a level has anything at all that could hide an NPC."""
        if not isinstance(ground := self.ground, LevelGround) or not all(
            it.solid for it in ground.props.props
        ):
            return True
        return has_shelter(ground.navigation_triangles, ground.props)

    def changed_blocks(self) -> list[Sphere]:
        return self._blocks.poll() if self._blocks else []

    def changed_props(self, *, is_extra: bool = False, checks_all: bool = False) -> list[Sphere]:
        """Brings the ground's props and regions up to date, and returns spheres round the props' changes.

        A call `is_extra` if it is not the one that each frame makes.
        """
        if self._navigation:
            self._navigation.poll(is_extra=is_extra, checks_all=checks_all)
        # A second look in one frame would take a moving body to be at rest.
        is_due = self.colliders.has_news or not is_extra
        spheres = self.colliders.poll(reads_all=checks_all) if is_due else []
        if isinstance(self.ground, PlanetGround):
            if spheres:
                self.ground.replace_props(self.colliders.props, spheres)
            return spheres
        assert self._navigation
        # A region that streams in waits for its colliders to be read, and then for its meshes.
        if not self.colliders.has_news and self._add_meshes(self._navigation.take_fresh()):
            spheres += self.colliders.poll(reads_all=checks_all)
        self.ground.props = self.colliders.props
        if spheres or not self.colliders.has_news:
            self.ground.navigation = self._navigation.navigation
        return spheres

    def close(self) -> None:
        if self._navigation:
            self._navigation.close()

    def _add_meshes(self, fresh: list[tuple[NavigationRegion3D, Region]]) -> bool:
        """Where colliders give a floor and some shelter, what has none is decoration, such as grass."""
        if not (fresh := [(node, region) for node, region in fresh if parses_meshes(node)]):
            return False
        props = self.colliders.colliders_alone()
        if not self._colliders_shelter:
            assert self._navigation
            triangles = np.concatenate([it.triangles for it in self._navigation.navigation.regions])
            self._colliders_shelter = has_shelter(triangles, props)
        for node, region in fresh:
            if not (self._colliders_shelter and has_floor(region.triangles, props)):
                self.colliders.add_meshes(bare_meshes(node))
        return self.colliders.has_news

    def _identity(self) -> object:
        # Asking for `core` would make a new world for each step of a slider.
        return is_planet(self.node) and self.node.runtime.made_data and self.node.core
