from functools import partial
from random import Random

from addons.blocky_planet.runtime.common.building import add
from godot import VERTICAL_ALIGNMENT_BOTTOM, BaseMaterial3D, Label3D, Node, Node3D, Vector3, signal

_MOST, _SECONDS, _HEIGHT = 3, 1.8, 2.0
_OF_SQUADS = {
    "advancing": "Moving up!",
    "flanking": "Flanking!",
    "covering": "Covering fire!",
    "retreating": "Falling back!",
    "searching": "Find them!",
}
_ON_LEAVING_COVER = {"flanked": "I'm flanked!", "suppressed": "I'm pinned!", "destroyed": "My cover's gone!"}


class Calls(Node):
    """What soldiers call out, over their heads."""

    called = signal(soldier=Node3D, text=str)

    def __init__(self) -> None:
        self._labels: dict[Node3D, Label3D] = {}
        self._random = Random(0)

    def listen_to(self, soldier: Node3D) -> None:
        behavior = soldier.get_node("NpcCoverBehavior")
        behavior.cover_left.connect(lambda reason: self.say(soldier, _ON_LEAVING_COVER.get(reason, "")))
        behavior.reload_started.connect(partial(self.say, soldier, "Reloading!", 0.15))

    def on_squad_call(self, member: Node3D, call: str) -> None:
        self.say(member, _OF_SQUADS.get(call, ""))

    def count(self) -> int:
        self._labels = {soldier: label for soldier, label in self._labels.items() if label}
        return len(self._labels)

    def say(self, soldier: Node3D, text: str, chance: float = 1.0) -> None:
        """More than a few at once could not be read, so the rest are not shown."""
        if not text or self._random.random() > chance:
            return
        self.called.emit(soldier, text)
        if self.count() < _MOST and soldier not in self._labels:
            label = self._labels[soldier] = add(soldier, _label(), text=text)
            self.get_tree().create_timer(_SECONDS, False).timeout.connect(label.queue_free)


def _label() -> Label3D:
    label = Label3D()
    label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
    label.fixed_size = label.no_depth_test = True
    label.pixel_size, label.outline_size, label.position = 0.0011, 10, Vector3.UP * _HEIGHT
    label.vertical_alignment = VERTICAL_ALIGNMENT_BOTTOM
    return label
