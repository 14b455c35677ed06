"""Each event of the demo starts its sound. The test ends with sounds playing: a leak at exit fails it."""

import numpy as np

from godot import AudioServer, Button, Control, Input, Vector2
from scenes.demo.button_sounds import ButtonSounds

from .controls import start_demo


def playing(sounds):
    voices = sounds.find_children("*", "AudioStreamPlayer3D", False, False)
    return {voice.stream.get_stream(0).resource_path.split("/")[-1] for voice in voices if voice.playing}


async def hold(stage, action, frames):
    Input.action_press(action)
    await stage.frames(frames)
    Input.action_release(action)


def check_loop(stream):
    """As the engine plays it, the second time round is the first again."""
    period = round(stream.loop_end * AudioServer.get_mix_rate() / stream.mix_rate)
    playback = stream.instantiate_playback()
    playback.start()
    heard = np.asarray(playback.mix_audio(1.0, period + 2000))[:, 0]
    assert heard[period:].std() > 0.03 and np.abs(heard[period + 20 :] - heard[20:2000]).max() < 1e-3
    bends = np.abs(np.diff(heard, 2))
    assert bends[period - 20 : period + 20].max() < 4 * np.sqrt(np.mean(bends**2))


def test_buttons_click_and_quitting_at_once_leaks_nothing(stage):
    menu, stranger = stage.add(Control()), stage.add(Button())
    early = stage.add(Button(), menu)
    clicks = stage.add(ButtonSounds(), menu)
    late = stage.add(Button(), stage.add(Control(), menu))
    stage.get_tree().paused = True
    for button in (stranger, stage.add(Button()), early, late):
        clicks.stop()
        button.pressed.emit()
        assert clicks.has_stream_playback() == (button in (early, late)) and not clicks.stream_paused
    stage.get_tree().paused = False


async def test_each_event_starts_its_sound(stage):
    demo = await start_demo(stage, radius=32, smooth=True)
    player, planet, builder = demo.player, demo.planet, demo.get_node("Builder")
    sounds = demo.get_node("Sounds")
    jetpack, wind, heard = sounds.get_node("Jetpack"), sounds.get_node("Wind"), []
    check_loop(jetpack.stream)
    check_loop(wind.stream)

    def note(sound):
        heard.append(sound if f"{sound}_1.wav" in playing(sounds) or sound in ("jetpack", "wind") else "mute")

    def news():
        found, heard[:] = heard[:], []
        return found

    await stage.frames(10)
    sounds.started.connect(note)
    await stage.frames(30)
    assert not news()
    for block, material in (("stone", "stone"), ("planks", "wood")):
        planet.fill_sphere(planet.global_position, planet.radius * 1.2, block)
        await hold(stage, "move_forward", 90)
        await stage.frames(10)
        steps = news()
        assert set(steps) == {f"step_{material}"} and 3 <= len(steps) <= 5

    player.jump()
    await stage.frames(70)
    assert news() == ["jump", "step_wood", "land"]

    demo.camera.look(Vector2(0, -20))
    await stage.frames(3)
    demo.get_node("Hud/Hotbar").select("glass")
    for action in ("place", "dig"):
        builder._act(action)
    assert news() == ["place_glass", "dig_glass"]
    planet.blast(-player.global_position, 2.0)
    assert news() == ["blast"]

    start = player.global_position
    await hold(stage, "jump", 100)
    assert {"jetpack", "wind"} <= set(news()) and jetpack.playing and wind.playing
    assert jetpack.volume_linear > 0.5
    player.teleport(start)
    await stage.frames(60)
    assert not jetpack.playing and not wind.playing

    planet.fill_sphere(start * 0.8, 9, "water")
    news()
    player.teleport(start * 0.85)
    await hold(stage, "move_forward", 80)
    assert {"splash", "swim"} <= set(news())

    while planet.undo():  # Ruins are not built on a planet of planks.
        pass
    demo.skirmish().toggle()
    demo.skirmish().gunner.shoot_at(player.global_position + player.up_direction * 9)
    assert "shot" in news()
    await hold(stage, "jump", 30)
    assert jetpack.playing
