"""The Structure tool's options: which file, and how it is turned."""

from addons.blocky_planet.editor.common.notices import tell
from addons.blocky_planet.editor.common.toolbar import add_flat_button
from addons.blocky_planet.runtime.common.building import add
from addons.blocky_planet.runtime.placement.structure_builder import FILE_FILTER, remembered_structure
from blocky_planet import BlockyPlanetError
from blocky_planet.structures.formats.files import EXTENSIONS_IN_WORDS
from godot import Button, EditorFileDialog, EditorInterface, HBoxContainer

_LONGEST_NAME = 20


class StructureChoice:
    """The toolbar buttons that choose a structure's file and its quarter turns."""

    def __init__(self) -> None:
        self.file, self.turns = "", 0
        self.bar = HBoxContainer()
        self._file_button = self._add_button(
            "Structure file", "Load", f"The {EXTENSIONS_IN_WORDS} file to build."
        )
        self._turn_button = self._add_button("Quarter turn", "RotateLeft", "Turns it anticlockwise (R).")
        self._file_button.pressed.connect(self.ask_for_file)
        self._turn_button.pressed.connect(self.turn)
        self._dialog = add(self.bar, EditorFileDialog(), name="StructureFiles")
        self._dialog.file_mode, self._dialog.title = (
            EditorFileDialog.FILE_MODE_OPEN_FILE,
            "Choose a structure",
        )
        self._dialog.add_filter(FILE_FILTER, "Structures")
        self._dialog.file_selected.connect(self._choose)
        self._show()

    def ask_for_file(self) -> None:
        self._dialog.popup_file_dialog()

    def turn(self) -> None:
        self.turns = (self.turns + 1) % 4
        self._show()

    def _choose(self, path: str) -> None:
        try:
            remembered_structure(path)
        except BlockyPlanetError as error:
            tell(f"Choose another file: {error}.")
            return
        self.file = path
        self._show()

    def _show(self) -> None:
        name = self.file.rpartition("/")[2]
        self._file_button.text = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
        self._file_button.text = self._file_button.text or "Choose a file…"
        self._turn_button.text = f"{self.turns * 90}°"

    def _add_button(self, name: str, icon: str, help_text: str) -> Button:
        picture = EditorInterface.get_editor_theme().get_icon(icon, "EditorIcons")
        return add_flat_button(self.bar, name, help_text, icon=picture)
