"""The engine's main loop while it writes the page."""

from godot import SceneTree, exposed


@exposed
class WriteReference(SceneTree):
    def _initialize(self) -> None:
        self.quit(1)  # stands if anything below raises
        from .page import PAGE, help_pages, render

        PAGE.write_text(render(help_pages()), encoding="utf-8", newline="\n")
        print(f"Wrote {PAGE}")
        self.quit(0)
