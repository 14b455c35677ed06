"""What Minecraft's blocks become here, and ours there."""

import itertools
import warnings
from pathlib import Path

import nbtlib
import numpy as np
import pytest
from PIL import Image

from blocky_planet import Structure
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.structures.formats.minecraft.colors import OUR_COLORS
from core.structures.structure_files import schem

SHARED = {
    "oak_stairs[facing=east,half=top,shape=outer_left]": "stairs[corner=outer_left,facing=east,half=top]",
    "stone_brick_slab[type=top]": "stone_brick_slab[half=top]",
    "oak_door[facing=west,half=upper,hinge=right,open=true]": (
        "door[facing=west,hinge=right,open=true,part=upper]"
    ),
    "oak_trapdoor[facing=south,half=top,open=false]": "trapdoor[facing=south,half=top]",
    "oak_fence_gate[facing=east,open=true]": "gate[facing=east,open=true]",
    "oak_fence[east=true,north=false,south=true,west=false]": "fence[east=true,south=true]",
    "cobblestone_wall[east=low,north=none,south=none,up=false,west=low]": "wall[east=true,west=true]",
    "cobblestone_wall[east=none,north=low,south=none,up=true,west=none]": "wall[north=true]",
    "red_stained_glass_pane[east=false,north=true,south=false,west=false]": "pane[color=993333,north=true]",
    "iron_bars[east=false,north=false,south=false,west=true]": "bars[west=true]",
    "torch": "torch",
    "wall_torch[facing=south]": "torch[facing=south,wall=true]",
    "ladder[facing=west]": "ladder[facing=west]",
    "chest[facing=east]": "chest[facing=east]",
    "spruce_log[axis=z]": "pine_log[axis=z]",
    "light_blue_carpet": "carpet[color=3aafd9]",
    "cyan_wool": "wool[color=158a91]",
    "blue_wool": "blue_wool",
    "lime_stained_glass": "glass[color=7fcc19]",
    "grass_block[snowy=true]": "snowy_grass",
    "water[level=2]": "flowing_water_6",
}
PASSABLE = """
    oak_sign dark_oak_wall_sign bamboo_wall_hanging_sign stone_button polished_blackstone_pressure_plate lever
    heavy_weighted_pressure_plate rail detector_rail red_banner white_wall_banner vine cave_vines_plant
    weeping_vines twisting_vines glow_lichen sculk_vein redstone_wire redstone_wall_torch tripwire
    wheat carrots potatoes beetroots nether_wart attached_melon_stem pumpkin_stem sugar_cane sweet_berry_bush
    snow[layers=1] snow[layers=3] powder_snow cobweb fire soul_fire lava nether_portal end_portal end_gateway
    light dark_oak_sapling bamboo_sapling mangrove_propagule brown_mushroom crimson_fungus
    warped_roots hanging_roots nether_sprouts dead_tube_coral_wall_fan fire_coral kelp_plant tall_seagrass
    bubble_column pink_petals spore_blossom small_dripleaf big_dripleaf_stem torchflower_crop pitcher_plant
    lily_of_the_valley wither_rose large_fern frogspawn moving_piston scaffolding moss_carpet
    birch_fence_gate[open=true] somemod:steel_button tripwire_hook
"""


def load(states):
    data = schem(2, (len(states), 1, 1), dict(zip(states, itertools.count())), range(len(states)))
    return Structure.from_bytes(data, "a.schem")


def names_of(structure):
    return structure.to_array(states=True).ravel().tolist()


def test_blocks_that_both_games_have_go_in_and_out_unchanged(tmp_path):
    with warnings.catch_warnings(action="error"):
        structure = load([f"minecraft:{state}" for state in SHARED])
    assert names_of(structure) == list(SHARED.values())
    structure.save(tmp_path / "a.schem")
    root = nbtlib.load(tmp_path / "a.schem")["Schematic"].unpack(json=True)
    states = {number: state for state, number in root["Blocks"]["Palette"].items()}
    assert [states[number] for number in root["Blocks"]["Data"]] == [f"minecraft:{it}" for it in SHARED]
    assert "Metadata" not in root


def test_every_standard_block_is_saved_as_one_of_minecrafts(tmp_path):
    Structure([[sorted(set(STANDARD_BLOCKS.names))]]).save(tmp_path / "a.schem")
    palette = nbtlib.load(tmp_path / "a.schem")["Schematic"]["Blocks"]["Palette"]
    assert all(state.startswith("minecraft:") for state in palette)


def test_other_blocks_get_stand_ins_of_their_shape_and_colour_and_one_warning():
    expected = {
        "jungle_stairs[facing=west,half=bottom,shape=straight,waterlogged=true]": "stairs[facing=west]",
        "nether_brick_slab[type=top]": "paint_slab[color=2c161a,half=top]",
        "dark_oak_stairs[facing=east]": "paint_stairs[color=432b14,facing=east]",
        "red_bed[part=head]": "paint_slab[color=a12723]",
        "iron_door[facing=east,half=lower,powered=true]": "door[facing=east]",
        "mossy_stone_brick_wall[north=tall]": "wall[north=true]",
        "stripped_birch_wood[axis=x]": "log[axis=x]",
        "soul_wall_torch[facing=east]": "torch[facing=east,wall=true]",
        "campfire[facing=east]": "torch",
        "oak_slab[type=double]": "planks",
        "stone_brick_slab[type=double]": "stone_bricks",
        "dark_oak_slab[type=double]": "paint[color=432b14]",
        "lime_concrete": "paint[color=5ea919]",
        "light_gray_terracotta": "paint[color=876b62]",
        "waxed_oxidized_cut_copper": "paint[color=52a385]",
        "red_sandstone": "paint[color=bb631d]",
        "cracked_stone_bricks": "stone_bricks",
        "crimson_stem[axis=z]": "pine_log[axis=z]",
        "redstone_lamp[lit=true]": "lamp",
        "redstone_lamp[lit=false]": "paint[color=5f371e]",
        "oak_sign[waterlogged=true]": "water",
        "grass_path": "paint[color=947a41]",
        "oak_stairs[facing=up,half=]": "stairs",
        "somemod:gizmo": "stone",
    }
    with pytest.warns(UserWarning, match="stairs for jungle_stairs") as caught:
        structure = load(list(expected))
    assert len(caught) == 1 and caught[0].filename == __file__
    assert names_of(structure) == list(expected.values())
    assert structure.stand_ins["lime_concrete"] == "paint" and "oak_slab" not in structure.stand_ins


@pytest.mark.filterwarnings("ignore:.*Stand-ins")
def test_what_one_can_walk_through_is_never_solid():
    library, states = STANDARD_BLOCKS.extended([]), PASSABLE.split()
    names = zip(states, names_of(load(states)), strict=True)
    assert [state for state, name in names if library.solid[library.id_of(name)]] == []


def test_our_blocks_colours_are_their_textures():
    for name, color in OUR_COLORS.items():
        with Image.open(Path(__file__).parents[3] / f"addons/blocky_planet/textures/{name}.png") as image:
            mean = np.array(image)[..., :3].mean(axis=(0, 1))
        assert np.allclose(mean, list(bytes.fromhex(color)), atol=8), name
