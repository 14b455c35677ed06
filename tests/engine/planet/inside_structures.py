"""The BlockStructure node, and the demo's tool for copying and pasting."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from blocky_planet import BlockyPlanetError, Structure
from godot import (
    KEY_B,
    KEY_C,
    KEY_R,
    KEY_V,
    KEY_X,
    OK,
    Mesh,
    Node3D,
    PackedStringArray,
    PCKPacker,
    ProjectSettings,
    Vector3,
    load,
)

from ...core.structures import structure_files as files
from ..demo.controls import aim_with_mouse, key, start_demo, tap, turn_with_mouse

ARM = Structure([[["lamp"]], [["bricks"]], [["metal"]]], origin=(0, 0, 0))


@contextmanager
def packed_arm():
    """Gives a path that is only in a pack, as in an exported game."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ARM.save(Path(folder, "arm.schem"))
        packer, path = PCKPacker(), "res://in a pack/Ärm.SCHEM"
        packer.pck_start(f"{folder}/game.pck")
        packer.add_file(path, f"{folder}/arm.schem")
        assert packer.flush() == OK and ProjectSettings.load_resource_pack(f"{folder}/game.pck")
        yield path


async def test_the_node_builds_from_a_pack(stage):
    with packed_arm() as file:
        planet = stage.add(BlockyPlanet(), radius=48, position=Vector3(300, 0, 0), rotation=Vector3(1, 2, 3))
        edits = []
        planet.blocks_changed.connect(lambda: edits.append(1))
        sky = Vector3(0.4, 100, 0.4)
        arm = stage.add(BlockStructure(), stage.add(Node3D(), planet), file=file, position=sky, turns=1)
        stage.add(BlockStructure(), planet, file=file, position=-sky, on_ground=True)
        planet.seed = 11
        ground = planet.surface_point(planet.global_basis * -sky)
        await stage.frames(2)

        found = [planet.get_block(planet.to_global(sky + Vector3(0, 0.5, -1.23 * step))) for step in range(4)]
        assert found == ["lamp", "bricks", "metal", "air"] and len(edits) == 2
        assert planet.get_block(ground.move_toward(planet.global_position, -0.5)) == "lamp"
        assert not planet.core.undo()
        arm.position, higher = sky * 1.1, planet.to_global(sky * 1.105)
        assert arm.place() == 3 and planet.get_block(higher) == "lamp"
        assert planet.core.undo() and planet.get_block(higher) == "air"


async def test_the_node_builds_the_chosen_frame_and_minecrafts_formats(stage):
    dots = (files.model((1, 1, 1), [(0, 0, 0, color)]) for color in (1, 2))
    glowing = files.material(2, _type="_emit")
    builds = {
        "a.vox": (files.vox(files.chunk(b"PACK", files.ints(2)), *dots, glowing), 1, "lamp"),
        "a.litematic": (
            files.litematic(files.region((0, 0, 0), (1, 1, 1), ["oak_stairs"], [0])),
            0,
            "stairs",
        ),
        "a.schematic": (files.mcedit((1, 1, 1), [(85, 0)]), 0, "fence"),
        "a.nbt": (files.structure_nbt((1, 1, 1), ["cyan_wool"], {(0, 0, 0): 0}), 0, "wool"),
    }
    planet = stage.add(BlockyPlanet(), radius=16)
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, (data, frame, block)) in enumerate(builds.items()):
            Path(folder, name).write_bytes(data)
            at = Vector3(0.4, 28.5 + number, 0.4)
            stage.add(BlockStructure(), planet, file=f"{folder}/{name}", frame=frame, position=at)
            await stage.frames(2)
            assert planet.get_block(at) == block


async def test_a_node_that_cannot_build_says_why(stage):
    planet = stage.add(BlockyPlanet(), radius=16)
    for parent, file, cause in [
        (stage, "res://a.vox", "must be under a BlockyPlanet"),
        (planet, "", "has no file"),
        (planet, "res://missing.vox", "missing.vox': File not found"),
        (planet, "res://icon.svg", "svg files are not supported"),
    ]:
        stage.expect_error(cause)
        with pytest.raises(BlockyPlanetError, match=cause):
            stage.add(BlockStructure(), parent, file=file).place()
    await stage.frames(2)


async def start_with_blueprints(stage):
    demo = await start_demo(stage, smooth=True)
    tool = demo.get_node_or_null("Blueprints")
    if not tool:
        tool = load("res://scenes/demo/blueprints.tscn").instantiate()
        stage.add(tool, demo, planet=demo.planet, builder=demo.get_node("Builder"))
    turn_with_mouse(demo, 0, -5)
    await stage.frames(3)
    return demo, tool


def message(stage):
    return stage.get_tree().get_first_node_in_group("messages").text


def ghost_points(tool):
    """A point just behind each of its triangles."""
    ghost = tool.get_node("Ghost")
    triangles = np.asarray(ghost.mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX]).reshape(-1, 3, 3)
    inward = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return [ghost.to_global(Vector3(*point)) for point in (triangles.mean(axis=1) + inward * 0.1).tolist()]


async def test_copying_previewing_turning_pasting_and_saving(stage):
    demo, tool = await start_with_blueprints(stage)
    planet, ghost, builder = demo.planet, tool.get_node("Ghost"), demo.get_node("Builder")
    await tap(stage, key, KEY_V)
    assert "mark two corners" in message(stage) and not ghost.mesh

    turn_with_mouse(demo, 0, -15)
    await stage.frames(3)
    grid, start = planet.core.grid, builder.aim()["adjacent"]
    planet.core.place(ARM, grid.address_at(planet.to_core(start)))
    ends = [block for block in nearby_blocks(planet, start) if planet.get_block(block) in ("lamp", "metal")]
    for end in ends:
        aim_with_mouse(demo, end + end.normalized() * 0.45 - demo.camera.get_look_at_point())
        await stage.frames(3)
        if end == ends[1]:
            await stage.until(lambda: len(ghost_points(tool)) == 2 * 14)
        await tap(stage, key, KEY_C)
    assert "Copied 3 blocks" in message(stage) and not ghost.mesh

    turn_with_mouse(demo, 150, -10)
    await tap(stage, key, KEY_V)
    await stage.until(lambda: ghost.mesh)
    unturned = ghost_points(tool)
    await tap(stage, key, KEY_X)
    assert not ghost.mesh
    await tap(stage, key, KEY_V)
    await tap(stage, key, KEY_R)
    shown = ghost_points(tool)
    assert {planet.get_block(point) for point in shown} == {"air"}
    await tap(stage, key, KEY_V)
    assert {planet.get_block(point) for point in shown} == {"lamp", "bricks", "metal"}
    assert {planet.get_block(point) for point in unturned} == {"air", "bricks"}
    assert message(stage) == "Pasted 3 blocks." and not ghost.mesh

    assert tool.folder == "user://structures"
    with tempfile.TemporaryDirectory() as folder:
        tool.folder = f"{folder}/new"
        await tap(stage, key, KEY_B)
        await tap(stage, key, KEY_B)
        assert [Structure.load(path).block_count for path in Path(tool.folder).iterdir()] == [3, 3]


def nearby_blocks(planet, center):
    grid, steps = planet.core.grid, np.ndindex(13, 13, 13)
    addresses = {grid.address_at(np.add(planet.to_core(center), np.array(step) / 2 - 3)) for step in steps}
    return [planet.to_global(Vector3(*grid.center(address).tolist())) for address in sorted(addresses)]


async def test_a_dropped_file_is_previewed_and_does_not_bury_the_player(stage):
    demo, tool = await start_with_blueprints(stage)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bad.vox").write_bytes(b"VOX ")
        Structure(np.full((41, 4, 41), "glass")).save(Path(folder, "slab.schem"))
        for name, said in [("bad.vox", "cut off"), ("slab.schem", "Loaded slab.schem: 6,724 blocks")]:
            stage.get_window().emit_signal("files_dropped", PackedStringArray([f"{folder}/{name}"]))
            await stage.frames(2)
            assert said in message(stage) and bool(tool.get_node("Ghost").mesh) == (name == "slab.schem")
    height = demo.player.global_position.length()
    await tap(stage, key, KEY_V)
    await stage.frames(60)
    assert demo.player.global_position.length() == pytest.approx(height + 4, abs=0.2)
