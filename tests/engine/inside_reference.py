"""What the editor and docs/reference/nodes.md say of the addon's nodes and resources."""

import posixpath

from godot import (
    PROPERTY_HINT_LAYERS_3D_NAVIGATION,
    PROPERTY_HINT_LAYERS_3D_PHYSICS,
    FileAccess,
    ProjectSettings,
    import_script,
    load,
)

_page = import_script("res://tools/reference/page.py")
PAGE, help_pages, render = _page.PAGE, _page.help_pages, _page.render


def gaps_in(page):
    classes = {entry["path"]: entry for entry in ProjectSettings.get_global_class_list()}
    listed = classes.get(page["script_path"])
    if not listed:
        yield "no global name"
    elif not (listed["icon"] and FileAccess.file_exists(listed["icon"])):
        yield "no icon"
    if not page["brief_description"]:
        yield "no docstring"
    for entry in (*page["properties"], *page["methods"], *page["signals"]):
        if not entry["description"]:
            yield f"no help for {entry['name']}"
    hints = {it["name"]: it["hint"] for it in load(page["script_path"]).get_script_property_list()}
    for entry in page["properties"]:
        is_amount = entry["type"] in ("int", "float") and "choices" not in entry
        is_layers = hints.get(entry["name"]) in (
            PROPERTY_HINT_LAYERS_3D_PHYSICS,
            PROPERTY_HINT_LAYERS_3D_NAVIGATION,
        )
        if entry.get("export") and is_amount and not is_layers and "range" not in entry:
            yield f"no range for {entry['name']}"


async def test_every_class_has_an_icon_a_name_help_and_ranges(stage):
    pages = help_pages()
    assert {"BlockyPlanet", "BlockType"} < {page["name"] for page in pages}
    gaps = [f"{posixpath.basename(page['script_path'])}: {gap}" for page in pages for gap in gaps_in(page)]
    assert not gaps, "\n".join(gaps)


async def test_the_reference_is_up_to_date(stage):
    assert PAGE.read_text(encoding="utf-8") == render(help_pages()), "run: python -m tools.reference"
