"""Every texture, by the name of its file."""

from . import crafted, fittings, foliage, ground, rock, wood
from .canvas import Pixels

PAINTERS = (
    *(ground.dirt, ground.grass, ground.grass_top, ground.snow, ground.snowy_grass),
    *(ground.sand, ground.clay, ground.gravel, ground.water, ground.ice),
    *(rock.stone, rock.cobblestone, rock.mossy_cobblestone, rock.sandstone, rock.sandstone_top),
    *(rock.basalt, rock.obsidian, rock.coal_ore, rock.iron_ore, rock.gold_ore, rock.crystal),
    *(wood.log, wood.log_top, wood.pine_log, wood.pine_log_top, wood.planks, wood.cactus, wood.cactus_top),
    *(foliage.leaves, foliage.pine_leaves),
    *(foliage.tall_grass, foliage.red_flower, foliage.yellow_flower, foliage.dead_bush),
    *(crafted.bricks, crafted.stone_bricks, crafted.glass, crafted.lamp, crafted.metal),
    *(fittings.door, fittings.door_lower, fittings.door_upper, fittings.door_edge, fittings.trapdoor),
    *(fittings.chest, fittings.chest_front, fittings.chest_top, fittings.torch, fittings.torch_top),
    *(fittings.ladder, fittings.bars, fittings.bars_top, fittings.pane_edge, fittings.carpet),
    *(fittings.stained_glass, fittings.stained_edge, fittings.colored_lamp),
)


def paint_all() -> dict[str, Pixels]:
    textures = {painter.__name__: painter() for painter in PAINTERS}
    textures["snowy_grass_top"] = ground.snow()
    textures["paint"] = fittings.paint_coat()
    textures["wool"] = crafted.wool("d9d9d9 e6e6e6 f2f2f2 fdfdfd")
    for colour, palette in crafted.WOOL_PALETTES.items():
        textures[f"{colour}_wool"] = crafted.wool(palette)
    return textures
