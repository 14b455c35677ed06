"""Chooses the CoverQuery to test: a shipped one, that of one of the scene's evaluators, or any file."""

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.resources.cover_query import CoverQuery
from addons.blocky_planet.runtime.common.building import add
from godot import (
    AcceptDialog,
    Control,
    EditorFileDialog,
    EditorInterface,
    OptionButton,
    ResourceLoader,
    load,
)

_SHIPPED = "res://addons/blocky_planet/queries"
_DEFAULT = f"{_SHIPPED}/nearest.tres"


class QueryPicker:
    """The drop-down list of queries on the Test page."""

    def __init__(self, parent: Control) -> None:
        self._button = add(parent, OptionButton(), name="CoverQueryPicker", fit_to_longest_item=False)
        self._button.size_flags_horizontal, self._button.clip_text = Control.SIZE_EXPAND_FILL, True
        self._button.allow_reselect, self._button.tooltip_text = True, "The query to test."
        self._button.get_popup().about_to_popup.connect(self._list)
        self._button.item_selected.connect(self._on_selected)
        self._files = [f"{_SHIPPED}/{name}" for name in sorted(ResourceLoader.list_directory(_SHIPPED))]
        self._choices: list[str | CoverEvaluator] = []
        self._chosen: str | CoverEvaluator = _DEFAULT
        self._loaded: CoverQuery | None = None
        self._dialog: EditorFileDialog | None = None
        self._list()

    @property
    def evaluator(self) -> CoverEvaluator | None:
        """The evaluator whose query is chosen, if it is one's."""
        chosen = self._chosen
        return chosen if not isinstance(chosen, str) and chosen and chosen.is_inside_tree() else None

    @property
    def query(self) -> CoverQuery | None:
        """The chosen query, or None for an evaluator's default."""
        if isinstance(self._chosen, str):
            return self._loaded
        if evaluator := self.evaluator:
            return evaluator.query if isinstance(evaluator.query, CoverQuery) else None
        self._choose(_DEFAULT)
        return self._loaded

    def _list(self) -> None:
        root = EditorInterface.get_edited_scene_root()
        nodes = [root, *root.find_children("*", "Node3D", True, False)] if root else []
        self._choices = [*self._files, *(node for node in nodes if isinstance(node, CoverEvaluator))]
        self._button.clear()
        for choice in self._choices:
            self._button.add_item(
                _title(choice) if isinstance(choice, str) else str(root.get_path_to(choice))
            )
            if choice == self._chosen:
                self._button.select(self._button.item_count - 1)
        self._button.add_item("Other file…")

    def _on_selected(self, index: int) -> None:
        if index < len(self._choices):
            self._choose(self._choices[index])
            return
        self._list()
        if not self._dialog:
            self._dialog = add(self._button, EditorFileDialog(), name="CoverQueryDialog")
            self._dialog.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILE
            self._dialog.add_filter("*.tres, *.res", "CoverQuery")
            self._dialog.file_selected.connect(self._choose)
        self._dialog.popup_file_dialog()

    def _choose(self, choice: str | CoverEvaluator) -> None:
        if isinstance(choice, str):
            query = load(choice) if ResourceLoader.exists(choice) else None
            if not isinstance(query, CoverQuery):
                self._refuse(
                    f"{choice} is not a CoverQuery. Make one with New Resource in the FileSystem dock."
                )
                self._list()
                return
            self._loaded = query
            self._files += [choice] * (choice not in self._files)
        self._chosen = choice
        self._list()

    def _refuse(self, message: str) -> None:
        dialog = add(self._button, AcceptDialog(), name="NotAQuery", dialog_text=message, exclusive=False)
        dialog.confirmed.connect(dialog.queue_free)
        dialog.canceled.connect(dialog.queue_free)
        dialog.popup_centered()


def _title(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]
