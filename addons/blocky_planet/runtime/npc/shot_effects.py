"""Draws the shots of a whole crowd in one call."""

from addons.blocky_planet.runtime.common.building import add, configured, unlit_material
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from blocky_planet.npcs.roster import Rows
from blocky_planet.npcs.sparks import Sparks
from blocky_planet.util.arrays import Floats
from godot import BoxMesh, MultiMesh, MultiMeshInstance3D, Node, Node3D

_MOST = 1024


class ShotEffects(System):
    """Tracers, muzzle flashes and impacts."""

    ORDER = 45

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.count = 0
        """How many boxes are shown."""
        self._sparks, self._has_news = Sparks(_MOST), False
        self._boxes = configured(MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, use_colors=True)
        configured(self._boxes, mesh=BoxMesh(), instance_count=_MOST, visible_instance_count=0)
        self._space = add(crowd, Node3D())
        # A box has another place in the buffer from step to step, so only their space is interpolated.
        add(
            self._space,
            MultiMeshInstance3D(),
            physics_interpolation_mode=Node.PHYSICS_INTERPOLATION_MODE_OFF,
            multimesh=self._boxes,
            material_override=unlit_material(),
            cast_shadow=MultiMeshInstance3D.SHADOW_CASTING_SETTING_OFF,
        )

    def add(self, shots: Rows, looks: Floats) -> None:
        self._sparks.add_shots(shots, looks)
        self._has_news = True

    def step(self, seconds: float) -> None:
        if not (self.count or self._has_news):
            return
        self._space.global_transform = self.crowd.global_from_source
        if not self.count:
            self._space.reset_physics_interpolation()
        self.count, self._has_news = self._sparks.fly(seconds), False
        self._boxes.visible_instance_count = self.count
        self._boxes.buffer = self._sparks.boxes.ravel()

    def restart(self) -> None:
        self._sparks = Sparks(_MOST)
