"""Tells the designer why a click did less than they hoped."""

from godot import EditorInterface, EditorToaster

NO_GROUND = (
    "There is no ground there. Click on a BlockyPlanet, on something with a collider, "
    "or on a mesh under a NavigationRegion3D."
)


def tell(message: str) -> None:
    EditorInterface.get_editor_toaster().push_toast(message, EditorToaster.SEVERITY_WARNING)
