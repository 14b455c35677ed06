"""Plays the sounds of the demo. `python -m tools.sounds` makes the files."""

import math
from typing import Any

from godot import (
    AudioStreamPlayer,
    AudioStreamPlayer3D,
    AudioStreamRandomizer,
    Node,
    Vector3,
    exposed,
    signal,
)
from scenes.demo import mixer

_VOICES = 16
_STRIDE, _STRIDE_PER_SPEED, _STROKE = 1.1, 0.13, 2.2
_SOFT_LANDING, _HARD_LANDING = 3.0, 16.0
_WIND_STARTS, _WIND_IS_FULL = 9.0, 60.0
_LOOP_FADE_SECONDS = 0.12
_SILENT = 0.002
# From the middle of the soles, then from their rim: the player can stand on an edge.
_SOLE = ((0.0, 0.0), (0.3, 0.0), (-0.3, 0.0), (0.0, 0.3), (0.0, -0.3))


@exposed
class Sounds(Node):
    """A child of the Demo. Every file is equally loud, so the volumes here are the mix."""

    started = signal(sound=str, doc="A sound began, such as step_wood or jetpack.")

    def _ready(self) -> None:
        demo = self._demo = self.get_parent()
        self._player: Any = demo.get_node("Player")
        self._jetpack: AudioStreamPlayer = self.get_node("Jetpack")
        self._wind: AudioStreamPlayer = self.get_node("Wind")
        self._takes: dict[str, AudioStreamRandomizer] = {}
        self._voices = [AudioStreamPlayer3D() for _ in range(_VOICES)]
        for voice in self._voices:
            voice.attenuation_filter_db, voice.panning_strength = -6.0, 0.7
            self.add_child(voice)
        self._travelled, self._has_played = 0.0, False
        self._player.jumped.connect(self._jump)
        self._player.landed.connect(self._land)
        self._player.entered_water.connect(self._splash)
        self.listen_to(self._planet)
        builder = demo.get_node("Builder")
        builder.connect("dug", self._dig)
        builder.connect("placed", self._place)
        self.add_to_group("sounds")

    @property
    def _planet(self) -> Any:
        return self._demo.planet

    def listen_to(self, planet: Any) -> None:
        if not planet.blasted.is_connected(self._blast):
            planet.blasted.connect(self._blast)

    def _exit_tree(self) -> None:
        if self._has_played:
            for voice in self.get_children():
                voice.call("stop")
            mixer.wait_for_the_mixer()

    def _physics_process(self, delta: float) -> None:
        player = self._player
        velocity, is_swimming = player.get_real_velocity(), player.is_swimming()
        speed = velocity.length()
        if is_swimming:
            if self._has_gone(_STROKE, speed * delta):
                self._play("swim", player.global_position, 0.45)
        elif player.is_on_floor():
            pace = velocity.slide(player.up_direction).length()
            if self._has_gone(_STRIDE + _STRIDE_PER_SPEED * pace, pace * delta):
                self._step(min(0.12 + pace * 0.05, 0.55))
        is_burning = player.thrusting or (player.descending and player.is_flying())
        self._fade(self._jetpack, 0.6 if is_burning and not is_swimming else 0.0, delta)
        rush = 0.0 if is_swimming else _share(speed, _WIND_STARTS, _WIND_IS_FULL)
        self._fade(self._wind, rush and rush * self._air(), delta)
        self._wind.pitch_scale = 0.8 + 0.7 * rush

    def shoot(self, position: Vector3) -> None:
        self._play("shot", position, 0.7, carries=10.0)

    def throw(self) -> None:
        self._play("throw", self._player.global_position, 0.6)

    def warn(self) -> None:
        self._play("alarm", self._player.global_position, 0.5)

    def crash(self, position: Vector3, radius: float) -> None:
        self._play("impact", position, 2.5, carries=12 * radius)

    def _jump(self) -> None:
        self._play("jump", self._player.global_position, 0.35)

    def _land(self, speed: float) -> None:
        if speed > _SOFT_LANDING:
            force = _share(speed, _SOFT_LANDING, _HARD_LANDING)
            self._travelled = 0.0
            self._step(0.5)
            self._play("land", self._player.global_position, 0.2 + 0.9 * force)

    def _splash(self, speed: float) -> None:
        self._play("splash", self._player.global_position, 0.3 + 0.8 * _share(speed, 0, _HARD_LANDING))

    def _blast(self, center: Vector3, radius: float) -> None:
        self._play("blast", center, 2.0, carries=8.0 + 3 * radius)

    def _dig(self, block: str, position: Vector3) -> None:
        self._play(self._sound_of("dig", block), position, 0.9)

    def _place(self, block: str, position: Vector3) -> None:
        self._play(self._sound_of("place", block), position, 0.8)

    def _step(self, volume: float) -> None:
        feet, basis = self._player.global_position, self._player.global_basis
        if self._planet.is_in_water(feet + basis.y * 0.1):
            self._play("swim", feet, volume)
            return
        hits = (self._planet.raycast(feet + basis * Vector3(x, 0.2, z), -basis.y, 0.7) for x, z in _SOLE)
        block = next((hit["block"] for hit in hits if hit), "stone")
        self._play(self._sound_of("step", block), feet, volume)

    def _has_gone(self, stride: float, distance: float) -> bool:
        strides, self._travelled = divmod(self._travelled + distance, stride)
        return strides > 0

    def _air(self) -> float:
        """From 1 among the hills to 0 in space."""
        top = self._planet.get_terrain_top()
        distance = self._player.global_position.distance_to(self._planet.global_position)
        return 1 - _share(distance, top, top + self._planet.radius)

    def _sound_of(self, action: str, block: str) -> str:
        """A material that has no sounds of its own gets those of stone."""
        sound = f"{action}_{self._planet.block_info(block)['material']}"
        return sound if self._takes_of(sound).streams_count else f"{action}_stone"

    def _takes_of(self, sound: str) -> AudioStreamRandomizer:
        if sound not in self._takes:
            self._takes[sound] = mixer.takes_of(sound)
        return self._takes[sound]

    def _play(self, sound: str, position: Vector3, volume: float, carries: float = 8.0) -> None:
        """It has that volume up to `carries` metres from the camera, so zooming does not change the mix."""
        voice = next((voice for voice in self._voices if not voice.playing), self._voices[0])
        self._voices.remove(voice)
        self._voices.append(voice)
        voice.stream, voice.global_position = self._takes_of(sound), position
        voice.volume_linear, voice.unit_size = volume, carries
        voice.max_db = voice.volume_db
        voice.play()
        self._announce(sound)

    def _fade(self, loop: AudioStreamPlayer, volume: float, delta: float) -> None:
        if loop.playing:
            loop.volume_linear += (volume - loop.volume_linear) * -math.expm1(-delta / _LOOP_FADE_SECONDS)
            if max(volume, loop.volume_linear) < _SILENT:
                loop.stop()
        elif volume > _SILENT:
            loop.volume_linear = _SILENT
            loop.play()
            self._announce(loop.name.lower())

    def _announce(self, sound: str) -> None:
        self._has_played = True
        self.started.emit(sound)


def _share(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
