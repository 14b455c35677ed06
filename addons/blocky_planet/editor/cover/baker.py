"""The top of the dock: it bakes and clears, and shows the bake's status."""

import math
from collections.abc import Callable
from typing import NamedTuple

from addons.blocky_planet.editor.common import undo
from addons.blocky_planet.editor.cover.focus import spot_in_view
from addons.blocky_planet.editor.cover.navigation_baker import NavigationBake, lacks_navigation
from addons.blocky_planet.editor.cover.widgets import add_button, add_paragraph, say
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.runtime.common.building import add
from addons.blocky_planet.runtime.cover.bake_plan import BakePlan
from addons.blocky_planet.runtime.cover.source import check_source
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.generation.background import BackgroundBake
from godot import Control, HBoxContainer, ProgressBar

_WARNING = "warning_color"


class _Running(NamedTuple):
    cover_map: CoverMap
    plan: BakePlan
    level_version: int
    job: BackgroundBake


class CoverBaker:
    """Runs a map's bake in the background, and stores the result as an undoable action."""

    def __init__(self, parent: Control, on_baked: Callable[[], None]) -> None:
        self._on_baked = on_baked
        self._map: CoverMap | None = None
        self._running: _Running | None = None
        self._navigation: NavigationBake | None = None
        self._notice = ""
        self._buttons = add(parent, HBoxContainer())
        self._bake = add_button(
            self._buttons, "Bake cover", "Finds the cover now. It is saved beside the scene.", self._start
        )
        self._bake.size_flags_horizontal = Control.SIZE_EXPAND_FILL
        self._clear = add_button(
            self._buttons, "Clear", "Removes the bake. The game then finds its own cover.", self._clear_bake
        )
        self._working = add(parent, HBoxContainer(), visible=False)
        self._bar = add(self._working, ProgressBar(), name="CoverProgress", max_value=1.0, step=0.001)
        self._bar.size_flags_horizontal = Control.SIZE_EXPAND_FILL
        self._bar.size_flags_vertical = Control.SIZE_SHRINK_CENTER
        add_button(self._working, "Cancel", "Stops, and keeps the earlier bake.", self._cancel)
        self._status = add_paragraph(parent)
        self._status.name = "CoverStatus"
        self._bake_navigation = add_button(
            parent, "Bake navigation mesh", "Finds the floor under the region.", self._start_navigation
        )

    def show(self, cover_map: CoverMap | None) -> None:
        if cover_map is not self._map:
            self._map, self._notice = cover_map, ""
        self._refresh()

    def process(self) -> None:
        if self._navigation and self._navigation.is_done():
            navigation, self._navigation = self._navigation, None
            self._notice = navigation.commit()
            self._refresh()
        if not self._running:
            return
        cover_map, plan, level_version, job = self._running
        self._bar.value = job.progress.share
        if not (cover_map and cover_map.is_inside_tree()):
            self._stop("")
        elif (
            cover_map.runtime.ensure_source() is not plan.source
            or cover_map.runtime.level_version != level_version
        ):
            self._stop("The level changed, so the bake was stopped.")
        elif job.future.done():
            self._running = None
            try:
                undo.set_properties("Bake cover", cover_map, cover_map, baked=plan.pack(job.future.result()))
                self._on_baked()
            except BlockyPlanetError as error:
                self._notice = f"The bake failed: {error}."
            finally:
                self._refresh()

    def close(self) -> None:
        if self._running:
            self._running.job.progress.cancel()
        self._running = None

    def _start(self) -> None:
        if self._running or not (cover_map := self._map):
            return
        self._notice = ""
        # The map notices moved props a few at a time, so it reads the level anew.
        cover_map.runtime.reset()
        if plan := cover_map.runtime.bake_plan():
            if not plan.spheres and isinstance(planet := plan.source.node, BlockyPlanet):
                plan = plan._replace(spheres=[(spot_in_view(planet), cover_map.bake_radius)])
            job = BackgroundBake(plan.source.ground, plan.settings, plan.hints, plan.spheres)
            self._running, self._bar.value = (
                _Running(cover_map, plan, cover_map.runtime.level_version, job),
                0,
            )
        self._refresh()

    def _cancel(self) -> None:
        self._stop("The bake was cancelled.")

    def _stop(self, notice: str) -> None:
        self.close()
        self._notice = notice
        self._refresh()

    def _clear_bake(self) -> None:
        if self._map and self._map.baked:
            self._notice = ""
            undo.set_properties("Clear cover", self._map, self._map, baked=None)
            self._refresh()

    def _start_navigation(self) -> None:
        if (
            self._map
            and not self._navigation
            and (region := lacks_navigation(self._map.runtime.source_node()))
        ):
            self._navigation, self._notice = NavigationBake(region), ""
            self._refresh()

    def _refresh(self) -> None:
        self._buttons.visible, self._working.visible = not self._running, bool(self._running)
        if not (self._map and self._map.is_inside_tree()):
            return
        source = self._map.runtime.source_node()
        self._bake_navigation.visible = bool(lacks_navigation(source))
        self._bake_navigation.disabled = bool(self._navigation)
        self._clear.disabled = not self._map.baked
        try:
            check_source(source)
        except BlockyPlanetError as error:
            self._bake.disabled = True
            needed = "Cover on a flat level needs a navigation mesh, and none is baked yet."
            problem = needed if self._bake_navigation.visible else str(error)
            say(self._status, self._notice or problem, _WARNING)
            return
        self._bake.disabled = False
        text, color = ("Baking…", "font_color") if self._running else _status_of(self._map)
        say(self._status, f"{self._notice} {text}".strip(), _WARNING if self._notice else color)


def _status_of(cover_map: CoverMap) -> tuple[str, str]:
    baked = cover_map.baked
    is_stale = cover_map.runtime.is_bake_stale()
    if cover_map.runtime.failure and not cover_map.runtime.ensure_source():
        return cover_map.runtime.failure, _WARNING
    if not baked:
        return "Not baked. The game will find its own cover as it runs.", "font_color"
    if problem := cover_map.runtime.problem_with_bake():
        return f"The saved bake cannot be used: {problem}. Bake it again.", _WARNING
    if is_stale:
        return "Out of date: the level, hints or settings have changed. Bake it again.", _WARNING
    if math.isinf(baked.radius):
        where = "on the whole level"
    elif baked.center.length() < 1:
        where = "on the whole planet"
    else:
        areas = f"{len(baked.more_centers) + 1} areas" if baked.more_centers else "an area"
        width = f"{2 * baked.radius:.0f}\N{NO-BREAK SPACE}m"
        where = f"in {areas} {width} across. The game finds the rest as it runs"
    count = len(baked.columns.get("weight", ()))
    return f"Up to date: {count:,} point{'s' * (count != 1)} {where}.", "success_color"
