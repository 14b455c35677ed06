"""Makes a menu's buttons click."""

from godot import AudioStreamPlayer, BaseButton, Node, exposed
from scenes.demo import mixer

_VOLUME_DB = -8.0


@exposed
class ButtonSounds(AudioStreamPlayer):
    """Serves every button under its parent, those added later too. It works while the game is paused."""

    _has_played = False

    def _ready(self) -> None:
        self.stream, self.volume_db = mixer.takes_of("click"), _VOLUME_DB
        self.process_mode = self.PROCESS_MODE_ALWAYS
        for button in self.get_parent().find_children("*", "BaseButton", True, False):
            self._adopt(button)
        self.get_tree().node_added.connect(self._adopt)

    def _exit_tree(self) -> None:
        if self._has_played:
            self.stop()
            mixer.wait_for_the_mixer()

    def _adopt(self, node: Node) -> None:
        is_ours = isinstance(node, BaseButton) and self.get_parent().is_ancestor_of(node)
        if is_ours and not node.is_connected("pressed", self._click):
            node.connect("pressed", self._click)

    def _click(self) -> None:
        # The button's own handler may have taken the menu out of the tree.
        if self.is_inside_tree():
            self._has_played = True
            self.play()
