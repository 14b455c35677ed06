"""Runs a PlanetScatter: its planet draws it in each frame, and closes it along with its own view."""

import math
from typing import Any

from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import nearest_in
from addons.blocky_planet.runtime.common.places import place_in
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.scatter.showing import Showing
from blocky_planet import BlockyPlanetError, Planet
from blocky_planet.checks import Triple
from blocky_planet.scatter import ScatterField, ScatterRule
from godot import push_error

# More than so many in range make a warning.
_MANY_SCENES, _MANY_MESHES = 5_000, 500_000


class ScatterRuntime:
    """What the addon's own code needs of a PlanetScatter.

    Attributes:
        showing: Its instances, once its planet has drawn it.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        self._planet: Any = None
        self.showing: Showing | None = None
        self._is_due, self._failure = True, ""

    def enter_tree(self) -> None:
        self._planet = nearest_in(PLANET_GROUP, self._node)
        if self._planet:
            self._planet.runtime.scatters.append(self)
        elif not IN_EDITOR:
            push_error(f"PlanetScatter '{self._node.name}' must be under a BlockyPlanet")

    def exit_tree(self) -> None:
        if self._planet:
            self._planet.runtime.scatters.remove(self)
        self.close()
        self._planet = None

    def start_over(self) -> None:
        """Several properties may change in a row, so this takes effect in the next frame."""
        self._is_due, self._failure = True, ""
        self._node.update_configuration_warnings()

    def draw(self, planet: Planet, viewers: list[Triple]) -> None:
        try:
            if self._is_due:
                self._begin(planet)
            if self.showing:
                self.showing.update(viewers)
        except BlockyPlanetError as error:
            self.close()
            self._is_due, self._failure = False, str(error)
            if IN_EDITOR:
                self._node.update_configuration_warnings()
            else:
                push_error(f"PlanetScatter '{self._node.name}' shows nothing: {error}")

    def close(self) -> None:
        showing, self.showing, self._is_due = self.showing, None, True
        if showing:
            showing.close()

    def is_settled(self) -> bool:
        return not (self._is_due or (self.showing and self.showing.is_busy))

    def planet(self) -> Any:
        if not self._planet:
            raise BlockyPlanetError(
                f"PlanetScatter '{self._node.name}' must be under a BlockyPlanet in the tree"
            )
        return self._planet

    def restore_all(self) -> int:
        core = self.planet().core
        if self.showing and not self._is_due:
            return self.showing.restore_all()
        return ScatterField(core, self._rule(), 0).restore_all()

    def note_doomed(self) -> None:
        if self.showing:
            self.showing.note_doomed()

    def keep_to_planet(self) -> None:
        """The node's own place counts for nothing."""
        if self.showing and (place := place_in(self._planet, self._node)).basis.determinant():
            self.showing.holder.transform = place.affine_inverse()

    def warnings(self) -> list[str]:
        node = self._node
        if not nearest_in(PLANET_GROUP, node):
            return ["It is not under a planet. Drag it onto a BlockyPlanet in the Scene dock."]
        found = [f"It shows nothing: {self._failure}."] if self._failure else []
        if not (node.scene or node.mesh):
            found.append("It has nothing to scatter. Give it a scene or a mesh.")
        if node.scene and node.mesh:
            found.append("It has both a scene and a mesh, and uses only the scene. Clear one.")
        count = node.density / 100 * math.pi * node.distance**2
        if count > (_MANY_SCENES if node.scene else _MANY_MESHES):
            advice = ", or use a mesh" if node.scene else ""
            found.append(f"About {count:,.0f} may be in range at once. Lower density or distance{advice}.")
        return found

    def _begin(self, planet: Planet) -> None:
        node = self._node
        self.close()
        self._is_due, self._failure = False, ""
        if IN_EDITOR:
            node.update_configuration_warnings()
        if (node.scene or node.mesh) and (node.preview or not IN_EDITOR):
            self.showing = Showing(node, planet, self._rule())
            self.keep_to_planet()

    def _rule(self) -> ScatterRule:
        node = self._node
        return ScatterRule(
            key=self._key(),
            seed=node.seed,
            density=node.density,
            biomes=list(node.biomes),
            ground=list(node.ground_blocks),
            water=node.water,
            slope=(node.min_slope, node.max_slope),
            height=(node.min_height, node.max_height),
            scale=(node.min_scale, node.max_scale),
            random_turn=node.random_turn,
            tilt=node.max_tilt,
            lift=node.lift,
        )

    @property
    def own_key(self) -> str:
        """Empty if the engine made up a name in the node's path, which may differ in the next game."""
        path = str(self._planet.get_path_to(self._node))
        return self._node.key or ("" if "@" in path else path)

    def _key(self) -> str:
        nameless = [scatter for scatter in self._planet.runtime.scatters if not scatter.own_key]
        return self.own_key or f"@{nameless.index(self)}"
