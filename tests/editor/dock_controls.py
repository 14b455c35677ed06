"""Reads and works the Cover dock, for its tests."""

import numpy as np

from godot import EditorInterface


def dock_control(name):
    return (
        EditorInterface.get_base_control()
        .find_child("BlockyPlanetCover", True, False)
        .find_child(name, True, False)
    )


def drawn(editor, name):
    return (
        editor.get_tree().root.find_child("BlockyPlanetCoverView", True, False).find_child(name, True, False)
    )


def vertices(view):
    surfaces = range(view.mesh.get_surface_count())
    return np.concatenate([np.empty((0, 3)), *(view.mesh.surface_get_arrays(index)[0] for index in surfaces)])


def table(name):
    grid = dock_control(name)
    cells = [label.text.strip() for label in grid.get_children() if label.visible]
    return {
        cells[first]: cells[first + 1 : first + grid.columns] for first in range(0, len(cells), grid.columns)
    }


def add(editor, parent, node, **properties):
    parent.add_child(node, True)
    for name, value in (properties | {"owner": editor.scene}).items():
        setattr(node, name, value)
    return node


async def select(editor, node):
    EditorInterface.get_selection().clear()
    EditorInterface.get_selection().add_node(node)
    await editor.frames(3)


async def status(editor, text):
    label = dock_control("CoverStatus")
    await editor.until(lambda: label.is_visible_in_tree() and text in label.text, seconds=30)
    await editor.frames(2)


async def show_page(editor, index):
    dock_control("CoverPages").current_tab = index
    await editor.frames(2)


async def bake(editor, cover_map):
    earlier = cover_map.baked
    await editor.press("Bake cover")
    await editor.until(lambda: cover_map.baked != earlier)
    await status(editor, "Up to date")
