"""A player and NPCs walk in through the door and up the stairs of an imported house."""

import gzip
import io

import nbtlib
import numpy as np
import pytest

from addons.blocky_planet.nodes.npc_navigator import NpcNavigator
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.resources.npc_profile import NpcProfile
from blocky_planet import Structure
from blocky_planet.npcs.motion.characters import ON_BLOCKS
from godot import Basis, Transform3D

from ..character.plots import RADIUS, Plot
from ..character.props import heard, ticks
from ..cover.levels import made
from .navigators import finish, globe, play

DOOR, OUTSIDE, UPSTAIRS = (3, 1, 0), (1, 0, -5), (2, 4, 6)


def house():
    """Its floor is a step up. The stairs climb along the east wall, behind a railing."""
    blocks = np.full((7, 7, 9), "oak_planks", object)
    blocks[1:6, [1, 2, 4, 5], 1:8] = blocks[5, 3, 1:6] = "air"
    blocks[:, 6] = "oak_slab[type=bottom]"
    blocks[3, 1:3, 0] = [
        f"oak_door[facing=south,half={it},hinge=left,open=false]" for it in ("lower", "upper")
    ]
    for step in range(3):
        blocks[5, 1 + step, 3 + step] = "oak_stairs[facing=south,half=bottom,shape=straight]"
    blocks[4, 4, 1:6] = "oak_fence[north=true,south=true]"
    blocks[3, 1, 1], blocks[2, 2, 1], blocks[0, 2, 3] = "red_carpet", "wall_torch[facing=south]", "glass_pane"
    porch = np.full((7, 7, 1), "air", object)
    porch[3, 0] = "stone_brick_stairs[facing=south,half=bottom,shape=straight]"
    states, numbers = np.unique(
        np.concatenate([porch, blocks], axis=2).transpose(1, 2, 0), return_inverse=True
    )
    sizes = {"Width": nbtlib.Short(7), "Height": nbtlib.Short(7), "Length": nbtlib.Short(10)}
    palette = nbtlib.Compound({f"minecraft:{state}": nbtlib.Int(index) for index, state in enumerate(states)})
    root = {"Version": nbtlib.Int(2), "BlockData": nbtlib.ByteArray(numbers.ravel()), "Palette": palette}
    written = io.BytesIO()
    nbtlib.File(root | sizes, root_name="Schematic").write(written)
    return Structure(
        Structure.from_bytes(gzip.compress(written.getvalue()), "house.schem").to_array(states=True),
        origin=(0, 0, 1),
    )


async def plots_with_houses(stage):
    site = globe(stage, RADIUS, levelled=False)
    plots = [Plot(site.source, place) for place in ("middle", "edge")]
    for plot in plots:
        plot.core.place(house(), plot.origin)
    sectors = {
        plots[1].core.grid.address_at(site.source.to_core(plots[1].center(*it))).sector
        for it in (DOOR, UPSTAIRS)
    }
    assert len(sectors) == 2
    site._reach = 1
    await site.finish()
    return site, plots


def add_npc(site, plot, batching, **profile):
    feet = plot.feet(*OUTSIDE)
    body = made(PlanetCharacter, batching=batching, step_height=0.5, transform=Transform3D(Basis(), feet))
    profile = made(NpcProfile, radius=0.25, step_height=0.5, **profile)
    body.add_child(navigator := made(NpcNavigator, profile=profile))
    site.root.add_child(body)
    return body, navigator


async def test_a_player_is_stopped_by_the_door_and_then_walks_upstairs(stage):
    site, plots = await plots_with_houses(stage)
    for plot in plots:
        player = await plot.add_player(stage, *OUTSIDE)
        await plot.steer(stage, player, (3, 0, -3), (3, 1, 2), steps=90)
        assert 0.6 < plot.miss(player, *DOOR) < 1 and plot.miss(player, 3, 1, 2) > 2
        assert site.source.set_block_state(plot.center(*DOOR), {"open": True})
        moments = await plot.steer(stage, player, (3, 1, 1), (5, 1, 2), (5, 4, 6), UPSTAIRS)
        await ticks(stage, 10)
        assert plot.miss(player, *UPSTAIRS) < 0.4 and plot.biggest_jolt(moments) < 0.2
        assert plot.height(player.global_position) == pytest.approx(4, abs=0.03)


async def test_an_npc_opens_the_door_and_walks_upstairs_and_out_again(stage):
    site, plots = await plots_with_houses(stage)
    for plot in plots:
        for batching in PlanetCharacter.Batching.NEVER, PlanetCharacter.Batching.AUTOMATIC:
            await visit(site, plot, batching)


async def visit(site, plot, batching):
    body, navigator = add_npc(site, plot, batching)
    opened, jumps, modes = heard(navigator.door_opened), heard(body.jumped), []

    def has_finished():
        modes.append(body.runtime.seat.mode)
        return navigator.is_navigation_finished()

    for goal in UPSTAIRS, OUTSIDE:
        site.source.set_block_state(plot.center(*DOOR), {"open": False})
        navigator.target_position, edit_count = plot.feet(*goal), site.source.core.editor.edit_count
        assert await play(site, 12, has_finished) < 9
        assert navigator.is_target_reached() and body.global_position.distance_to(plot.feet(*goal)) < 0.1
        assert site.source.get_block_state(plot.center(*DOOR))["open"]
        assert site.source.core.editor.edit_count == edit_count, "its door is not the player's to undo"
    assert (
        len(opened) == 2 and all(it.distance_to(plot.center(*DOOR)) < 1.01 for (it,) in opened) and not jumps
    )
    assert (modes.count(ON_BLOCKS) > 0.9 * len(modes)) == (batching != PlanetCharacter.Batching.NEVER)
    body.free()


async def test_an_npc_that_opens_no_doors_waits_until_another_does(stage):
    site, (plot, _) = await plots_with_houses(stage)
    body, navigator = add_npc(site, plot, PlanetCharacter.Batching.AUTOMATIC, can_open_doors=False)
    navigator.target_position = plot.feet(*UPSTAIRS)
    await finish(site, navigator)
    assert not navigator.is_target_reachable() and not site.source.get_block_state(plot.center(*DOOR))["open"]
    site.source.set_block_state(plot.center(*DOOR), {"open": True})
    await play(site, 15, navigator.is_target_reached)
    assert body.global_position.distance_to(plot.feet(*UPSTAIRS)) < 0.1


async def test_an_npc_climbs_over_a_wall_through_a_hatch_and_up_a_shaft(stage):
    site = globe(stage, RADIUS, levelled=False)
    plot, site._reach = Plot(site.source, "edge"), 1
    for x in -6, -1, 4:
        plot.fill("stone", range(x - 1, x + 2), range(5), [1])
        plot.fill("ladder", [x], range(5), [0], facing=(0, -1))
    plot.fill("stone", [-2, 0], [4], [0])
    plot.fill("trapdoor", [-1], [4], [0], facing=(0, -1), half="top", open=True)
    plot.fill("stone", range(3, 6), range(5, 8), [1])
    plot.fill("stone", range(3, 6), [4], [-2, -1])
    await site.finish()
    body, navigator = add_npc(site, plot, PlanetCharacter.Batching.AUTOMATIC, max_drop=1.0)
    landings, jumps = heard(body.landed), heard(body.jumped)
    for top in (-6, 5, 1), (-1, 5, 1), (4, 5, -2):
        for goal in top, OUTSIDE:
            navigator.target_position = plot.feet(*goal)
            assert await finish(site, navigator) < 7, goal
            assert navigator.is_target_reached() and body.global_position.distance_to(plot.feet(*goal)) < 0.1
    assert not jumps and all(speed < 4 for (speed,) in landings)
