"""The Cover dock. It works on the selected CoverMap, or on the scene's only one."""

from addons.blocky_planet.editor.common import undo
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar, icon
from addons.blocky_planet.editor.cover.baker import CoverBaker
from addons.blocky_planet.editor.cover.counts import CoverCounts
from addons.blocky_planet.editor.cover.overlays import CoverOverlays
from addons.blocky_planet.editor.cover.threat_test import ThreatTest
from addons.blocky_planet.editor.cover.widgets import add_button, add_legend, add_paragraph, say
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.runtime.common.building import add
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import nearest_in
from godot import (
    Camera3D,
    Control,
    EditorDock,
    EditorInterface,
    EditorPlugin,
    InputEvent,
    NavigationRegion3D,
    Node3D,
    ScrollContainer,
    TabContainer,
    VBoxContainer,
)

_POLL_SECONDS = 0.25


class CoverDock(EditorTool):
    """Builds the dock, and tells its pages which CoverMap to work on."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._map: CoverMap | None = None
        self._seconds = 0.0
        # The editor's 3D views show the world of its main window, which the plugin is in.
        self._holder = add(plugin, Node3D(), name="BlockyPlanetCoverView")
        dock = self._dock = EditorDock()
        dock.name, dock.title, dock.dock_icon = "BlockyPlanetCover", "Cover", icon("cover_map")
        # There it hides neither the scene tree nor the inspector.
        dock.default_slot = EditorDock.DOCK_SLOT_LEFT_BR
        column = add(dock, VBoxContainer())
        self._heading = add_paragraph(column)
        self._heading.name = "CoverHeading"
        self._add = add_button(column, "Add a CoverMap", "For the scene's planet or region.", self._add_map)
        self._body = add(column, VBoxContainer(), size_flags_vertical=Control.SIZE_EXPAND_FILL)
        self._baker = CoverBaker(self._body, self._on_baked)
        pages = add(self._body, TabContainer(), name="CoverPages", theme_type_variation="TabContainerOdd")
        pages.size_flags_vertical = Control.SIZE_EXPAND_FILL
        self._counts = CoverCounts(_add_page(pages, "Counts"))
        self._overlays = CoverOverlays(_add_page(pages, "Overlays"), self._holder)
        self._test = ThreatTest(_add_page(pages, "Test"), self._holder, self._overlays.sight_switch)
        add_legend(self._body)
        plugin.add_dock(dock)
        dock.visibility_changed.connect(self._refresh_soon)
        EditorInterface.get_selection().selection_changed.connect(self._on_selection_changed)

    def process(self, delta: float) -> None:
        self._seconds += delta
        has_gone = self._map is not None and not (self._map and self._map.is_inside_tree())
        if has_gone or self._seconds >= _POLL_SECONDS:
            self._refresh()
        if self._map and self._holder.transform != self._map.global_from_source:
            self._holder.transform = self._map.global_from_source
        self._baker.process()
        self._overlays.make_way(self._test.is_on)
        self._overlays.process(delta)
        self._test.process()

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        return self._test.viewport_input(camera, event)

    def close(self) -> None:
        EditorInterface.get_selection().selection_changed.disconnect(self._on_selection_changed)
        for page in self._baker, self._overlays, self._test:
            page.close()
        self._holder.free()
        self.plugin.remove_dock(self._dock)
        self._dock.free()

    def _refresh_soon(self) -> None:
        self._seconds = _POLL_SECONDS

    def _on_baked(self) -> None:
        self._overlays.switch_cover_on()
        self._refresh()

    def _on_selection_changed(self) -> None:
        selected = EditorInterface.get_selection().get_selected_nodes()
        if any(isinstance(node, CoverMap | CoverHint) for node in selected):
            self._come_into_view()
        self._refresh()

    def _come_into_view(self) -> None:
        if not self._dock.is_visible_in_tree():
            # Showing a dock takes the keyboard, which the scene tree or the 3D view is using.
            focused = EditorInterface.get_base_control().get_viewport().gui_get_focus_owner()
            self._dock.make_visible()
            if focused and focused.is_visible_in_tree():
                focused.grab_focus(True)

    def _refresh(self) -> None:
        self._seconds = 0.0
        maps = _edited_maps()
        selected = [
            nearest_in(COVER_MAP_GROUP, it) for it in EditorInterface.get_selection().get_selected_nodes()
        ]
        likeliest = [*selected, self._map, maps[0] if len(maps) == 1 else None]
        self._map = next((found for node in likeliest for found in maps if found is node), None)
        self._body.visible = bool(self._map)
        self._add.visible = not maps and bool(EditorInterface.get_edited_scene_root())
        say(self._heading, self._heading_for(maps))
        self._overlays.show(self._map)
        self._test.show(self._map)
        # Telling whether a bake is out of date means reading the level.
        if self._dock.is_visible_in_tree():
            self._baker.show(self._map)
            self._counts.show(self._map.baked if self._map else None)

    def _heading_for(self, maps: list[CoverMap]) -> str:
        if self._map:
            return f"Working on {self._map.name}." if len(maps) > 1 else ""
        if maps:
            return f"This scene has {len(maps)} CoverMaps. Select the one to work on."
        if self._add.visible:
            return "This scene has no CoverMap, the node that finds where NPCs can take cover."
        return "Open a scene to work on its cover."

    def _add_map(self) -> None:
        root, selection = EditorInterface.get_edited_scene_root(), EditorInterface.get_selection()
        nodes = [*selection.get_selected_nodes(), root, *root.find_children("*", "Node3D", True, False)]
        source = next((node for node in nodes if isinstance(node, BlockyPlanet | NavigationRegion3D)), None)
        cover_map = CoverMap()
        cover_map.name, parent = "CoverMap", root
        if source and root in (source, source.owner):
            parent = source
        else:
            cover_map.source = source
        undo.add_and_select("Add a CoverMap", parent, cover_map)
        self._refresh()


def _add_page(pages: TabContainer, title: str) -> Control:
    scroll = add(pages, ScrollContainer(), name=title)
    scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
    return add(scroll, VBoxContainer(), size_flags_horizontal=Control.SIZE_EXPAND_FILL)


def _edited_maps() -> list[CoverMap]:
    root = EditorInterface.get_edited_scene_root()
    nodes = root.get_tree().get_nodes_in_group(COVER_MAP_GROUP) if root and root.is_inside_tree() else ()
    return [
        node for node in nodes if isinstance(node, CoverMap) and (node == root or root.is_ancestor_of(node))
    ]
