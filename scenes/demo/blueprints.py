import itertools
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from blocky_planet import BlockAddress, BlockyPlanetError, Structure
from blocky_planet.structures.formats.files import EXTENSIONS_IN_WORDS
from blocky_planet.structures.preview import Preview, preview_box, preview_placing
from godot import InputEvent, Node, ProjectSettings, export, exposed
from scenes.demo.builder import Builder
from scenes.demo.ghost import Ghost
from scenes.demo.menus.widgets import sentence
from scenes.demo.settings import with_keys

# After drawing a preview, it rests for so many times as long: a huge one then lags, and the game does not.
_REST_PER_WORK, _LONGEST_REST = 4.0, 2.0
_HINT = "{turn_structure} turns it, {paste} pastes it, {save_structure} saves it and {cancel} cancels."


@exposed
class Blueprints(Node):
    """Copies a box of blocks, previews it, pastes it, and keeps it in a file."""

    planet = export(BlockyPlanet)
    builder = export(Builder)
    reach = export(float, 64.0, range=(1, 256), unit="m", doc="How far away the player can mark and paste.")
    folder = export(str, "user://structures", doc="Where structures are saved.")

    def _ready(self) -> None:
        self.structure: Structure | None = None
        self._ghost: Ghost = self.get_node("Ghost")
        self._corner: BlockAddress | None = None
        self._is_pasting = False
        self._turns = 0
        self._drawn: object = None
        self._rest = 0.0
        self.get_window().files_dropped.connect(self._on_files_dropped)

    def move_to(self, planet: BlockyPlanet) -> None:
        """Switches to another planet. It keeps the copied structure, and drops a marked corner."""
        self._cancel()
        self.planet = planet

    def _unhandled_input(self, event: InputEvent) -> None:
        actions = {
            "mark_corner": self._mark_corner,
            "paste": self._paste,
            "turn_structure": self._turn,
            "save_structure": self._save,
            "cancel": self._cancel,
        }
        for action, act in actions.items():
            if event.is_action_pressed(action):
                self._attempt(act)

    def _process(self, delta: float) -> None:
        self._rest -= delta
        if self._rest <= 0 and (self._corner or self._is_pasting):
            self._attempt(self._redraw)
        if self._ghost.mesh:
            self._ghost.follow(self._planet())

    def _redraw(self) -> None:
        target = self._aimed_block("center" if self._corner else "adjacent")
        if (wanted := (target, self._corner, self.structure, self._turns)) != self._drawn:
            self._drawn, self._ghost.mesh, started = wanted, None, time.perf_counter()
            try:
                self._ghost.draw(self._planet(), self._preview(target))
            finally:
                self._rest = min((time.perf_counter() - started) * _REST_PER_WORK, _LONGEST_REST)

    def _preview(self, target: BlockAddress | None) -> Preview | None:
        core = self._planet().core
        if self._corner:
            return preview_box(core, self._corner, target or self._corner)
        return preview_placing(core, self._held(), target, self._turns) if target else None

    def _mark_corner(self) -> None:
        first, target = self._corner, self._required_block("center")
        if first is None:
            self._cancel()
            self._corner = target
            self._say(
                with_keys("Corner marked. Press {mark_corner} on the opposite one, or {cancel} to cancel.")
            )
            return
        structure = self._planet().core.copy(first, target)
        self._hold(structure)
        advice = with_keys("Press {paste} to preview it, or {save_structure} to save it.")
        self._say(f"Copied {_describe(structure)}. {advice}")

    def _paste(self) -> None:
        structure, planet = self._held(), self._planet()
        if not self._is_pasting:
            self._cancel()
            self._is_pasting = True
            self._say(with_keys(_HINT))
            return
        changed = planet.core.place(structure, self._required_block("adjacent"), self._turns)
        self._cancel()
        self._say(f"Pasted {changed:,} blocks.")

    def _turn(self) -> None:
        if self._is_pasting:
            self._turns, self._rest = (self._turns + 1) % 4, 0.0
            self.get_viewport().set_input_as_handled()  # a gamepad starts the skirmish with this button too

    def _save(self) -> None:
        structure, folder = self._held(), Path(ProjectSettings.globalize_path(self.folder))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            paths = (folder / f"structure_{number}.schem" for number in itertools.count(1))
            path = next(path for path in paths if not path.exists())
        except OSError as error:
            raise BlockyPlanetError(f"cannot save in '{folder}': {error.strerror}") from None
        structure.save(path)
        self._say(f"Saved {path}. Drop it on the window to load it.")

    def _cancel(self) -> None:
        self._corner, self._is_pasting = None, False
        self._drawn, self._ghost.mesh, self._rest = None, None, 0.0

    def _on_files_dropped(self, paths: Iterable[str]) -> None:
        self._attempt(lambda: self._load(Path(next(iter(paths)))))

    def _load(self, path: Path) -> None:
        structure = Structure.load(path)
        self._hold(structure)
        self._is_pasting = True
        stand_ins = (
            f" Kinds of block with stand-ins: {len(structure.stand_ins)}." if structure.stand_ins else ""
        )
        self._say(f"Loaded {path.name}: {_describe(structure)}.{stand_ins} {with_keys(_HINT)}")

    def _hold(self, structure: Structure) -> None:
        self._cancel()
        self.structure, self._turns = structure, 0

    def _held(self) -> Structure:
        if self.structure is None:
            raise BlockyPlanetError(
                with_keys("first mark two corners with {mark_corner}")
                + f", or drop a {EXTENSIONS_IN_WORDS} file here"
            )
        return self.structure

    def _aim(self) -> dict[str, Any]:
        """Finds the block under the crosshair. It reaches further than the builder, to span a house."""
        return (self.builder.aim() or self.builder.aim(self.reach, plants=False)) if self.builder else {}

    def _aimed_block(self, part: str) -> BlockAddress | None:
        planet, hit = self._planet(), self._aim()
        return planet.core.grid.address_at(planet.to_core(hit[part])) if hit else None

    def _required_block(self, part: str) -> BlockAddress:
        if (address := self._aimed_block(part)) is None:
            raise BlockyPlanetError(f"aim at a block within {self.reach:g} m")
        return address

    def _planet(self) -> BlockyPlanet:
        if not self.planet:
            raise BlockyPlanetError("the Blueprints node has no planet")
        return self.planet

    def _attempt(self, act: Callable[[], None]) -> None:
        try:
            act()
        except BlockyPlanetError as error:
            self._say(sentence(error))

    def _say(self, text: str) -> None:
        self.get_tree().call_group("messages", "say", text)


def _describe(structure: Structure) -> str:
    return f"{structure.block_count:,} blocks in a box of {' x '.join(map(str, structure.size))}"
