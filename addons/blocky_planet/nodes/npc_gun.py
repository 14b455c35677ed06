"""The node that turns an NPC's or a player's shots into hits."""

from functools import cached_property
from typing import Any

from addons.blocky_planet.runtime.common.conversion import checked_point
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.common.main_thread import main_thread_only
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, NO_MAP, watch_warnings, watched
from addons.blocky_planet.runtime.npc.guns import GunRuntime, body_of
from blocky_planet import BlockyPlanetError, checks
from godot import Color, Node3D, Vector3, export, exposed, signal


@exposed(tool=True, global_name=True, icon="../icons/npc_gun.svg")
@main_thread_only
class NpcGun(Node3D):
    """A gun whose shots hit at once. It fires whenever its body's NpcCoverBehavior does, or by shoot().

    Put it anywhere under the body, such as on a bone. Flashes and tracers start where it is, or at the shot's
    muzzle if it was left at the body's origin. A shot hits blocks, the CoverMap's colliders, any
    CharacterBody3D, and any node that NPCs watch for. If its victim has a method take_damage(amount,
    shooter), it calls that.
    """

    damage = bounded(14.0, "", (0, 200), "", "What a hit passes to the victim's take_damage.")
    spread = bounded(2.0, "", (0, 45, 0.1), "°", "The standard deviation of a shot's aim.", hard=True)
    max_range = bounded(
        80.0,
        "",
        (1, 500),
        "m",
        "How far a shot flies. An NPC closes in to this.",
        limits=(0, 10_000),
        changed="runtime.tell_range",
    )
    friendly_fire = export(
        bool, False, doc="Otherwise shots pass through those who are not enemies of its body's NpcPerception."
    )
    seed = bounded(
        0, "", (0, 1000), "", "The same seed gives the same misses. 0 is random.", changed="runtime.reseed"
    )
    shows_shots = export(bool, True, group="Look", doc="Draws tracers, muzzle flashes and impacts.")
    tracer_color = export(Color, Color(1.0, 0.8, 0.2), group="Look", doc="Of the streak that a shot leaves.")
    fired = signal(muzzle=Vector3, doc="A shot has left. Play its sound here.")
    hit = signal(body=Node3D, position=Vector3, doc="A shot has hit a body, which takes its damage next.")
    level_hit = signal(position=Vector3, direction=Vector3, doc="A shot has hit a block or a collider.")

    runtime = cached_property(GunRuntime)

    def shoot(self, muzzle: Vector3, target: Vector3, spread: float = 1.0) -> None:
        """Fires from one global point towards another. It hits within a physics step.

        `spread` multiplies the gun's own, so 0 is a perfect shot.
        """
        self.runtime.shoot(*self._checked(muzzle, target), checks.number("spread", spread, 0, 1000))

    def intersect_shot(self, muzzle: Vector3, target: Vector3) -> dict[str, Any]:
        """What a perfect shot would hit: its `position`, and its `body`, which is null for the level.

        It is empty for a miss. Nothing is fired, so use it to find what is under a crosshair.
        """
        return self.runtime.intersect(*self._checked(muzzle, target))

    def _checked(self, muzzle: Vector3, target: Vector3) -> tuple[Vector3, Vector3]:
        if not self.is_inside_tree():
            raise BlockyPlanetError(f"The NpcGun '{self.name}' must be in the scene to shoot")
        muzzle, target = checked_point("muzzle", muzzle), checked_point("target", target)
        if muzzle == target:
            raise BlockyPlanetError("a shot needs a target that is not at its muzzle")
        return muzzle, target

    def _notification(self, what: int) -> None:
        self.runtime.notify(what)
        if IN_EDITOR and what == self.NOTIFICATION_ENTER_TREE:
            self.set_process_internal(True)
        elif IN_EDITOR and what == self.NOTIFICATION_INTERNAL_PROCESS:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        if not (body := body_of(self)):
            return ["It shoots for a body. Put it under an NPC's or the player's."]
        return [NO_MAP] if body.owner and not members_of(COVER_MAP_GROUP, body) else []
