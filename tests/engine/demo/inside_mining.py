"""The mining example, played through its own controls."""

from pathlib import Path

from godot import Input, InputEventAction, Vector3, Vector3i, load

FOLDER = Path(__file__).parents[3] / "scenes/examples/mining"


def start(stage):
    game = load("res://scenes/examples/mining/mining.tscn").instantiate()
    planet = game.get_node("Planet")
    planet.save_path, planet.view_distance, planet.far_terrain = "", 32, False
    return stage.add(game), planet


async def act_on(stage, game, action, point):
    camera = game.get_node("Camera")
    for pressed in (True, False):
        camera.update_camera(camera.ideal_distance, point - camera.get_look_at_point())
        await stage.frames(10)
        event = InputEventAction()
        event.action, event.pressed = action, pressed
        Input.parse_input_event(event)
    await stage.frames(2)


async def walk_to(stage, game, point):
    player, camera = game.get_node("Player"), game.get_node("Camera")

    def has_arrived():
        camera.update_camera(camera.ideal_distance, (point - player.position).replace(y=0))
        return (point - player.position).replace(y=0).length() < 0.3

    Input.action_press("move_forward")
    await stage.until(has_arrived, pause_ms=1)
    Input.action_release("move_forward")


async def test_it_is_short_and_can_be_played_to_its_end(stage):
    files = [it for it in FOLDER.iterdir() if it.suffix in (".gd", ".tscn")]
    assert sum(len(it.read_text("utf-8").splitlines()) for it in files) < 200
    game, planet = start(stage)
    await stage.until(game.get_node("Player").is_on_floor, pause_ms=2)
    hut, tower = game.get("HUT"), game.get("TOWER")
    door, chest, pebble, porch = (game.cell(hut, Vector3i(0, 0, z)) for z in (2, -1, 3, 4))

    await walk_to(stage, game, porch)
    planet.set_block(pebble, "ruby")
    await act_on(stage, game, "dig", pebble)
    await stage.until(lambda: dict(game.pack) == {"ruby": 1})
    await act_on(stage, game, "place", door + Vector3.UP)
    await walk_to(stage, game, game.cell(hut, Vector3i(0, 0, 1)))
    await act_on(stage, game, "place", chest)
    assert (dict(planet.get_block_data(chest)), dict(game.pack)) == ({"ruby": 1}, {})
    await act_on(stage, game, "dig", chest)
    await stage.until(lambda: dict(game.pack) == {"ruby": 1, "chest": 1})

    top = game.cell(tower, Vector3i(0, 11, 0))
    assert planet.get_block(top) == "planks"
    planet.blast(tower, 3)
    await stage.until(lambda: planet.get_block(top) == "air" and not planet.is_collapsing(), 1500, 1)
    planet.blast(Vector3(0, -25, 0), 8)
    assert {drop.get_meta("block") for drop in game.drops} == {"ruby"}
