"""Puts a planet node's brush_edits on its blocks, and says what stands in the way."""

from functools import cached_property

from addons.blocky_planet.resources.brush_edits import BrushEdits, own_file, unpack
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.brush.session import BrushSession

_MENU = "in the block brush's Edits menu"


class BrushLoader:
    """Reads a BrushEdits resource for one planet, and lays its blocks there.

    Attributes:
        stored: All that the resource holds, shown or not; None if it is blank or cannot be read.
        obstacle: Why the brush must not add to it, with the remedy.
        problems: The obstacle, and any other reason why blocks are missing.
    """

    def __init__(self, planet: Planet) -> None:
        self._planet = planet
        self.stored: BrushLayer | None = None
        self.is_unreadable = False
        self.obstacle = ""
        self.problems: list[str] = []

    @cached_property
    def canvas(self) -> BrushSession:
        return BrushSession(self._planet)

    def lay(self, edits: BrushEdits | None) -> int:
        """Lays the edits in the editor, and returns how many blocks changed.

        Whatever was built over the previous edits is removed.
        """
        return self.canvas.lay(self.read(edits))

    def read(self, edits: BrushEdits | None) -> BrushLayer:
        """Returns the part of the edits that can be laid on this planet."""
        settings = self._planet.settings
        self.stored, self.is_unreadable = None, False
        try:
            self.stored = _read(edits)
            self.obstacle = _mismatch(self.stored, settings) if self.stored else ""
        except BlockyPlanetError as error:
            self.is_unreadable = True
            name = f"brush_edits ({own_file(edits) or 'in the scene'})"
            self.obstacle = f"{name} is left as it is, and not applied, since {error}."
        layer = self.stored if self.stored and self.stored.fits(settings) else BrushLayer(settings)
        self.problems = [self.obstacle] if self.obstacle else []
        if unknown := sorted(name for name in layer.names if not self._planet.library.knows(name)):
            self.problems.append(
                f"brush_edits has blocks that this planet lacks: {', '.join(unknown)}. "
                "They are kept, and show again once you add them to custom_blocks."
            )
        return layer


def _read(edits: BrushEdits | None) -> BrushLayer | None:
    if edits is not None and not isinstance(edits, BrushEdits):
        raise BlockyPlanetError("it is not a BrushEdits resource")
    return unpack(edits) if edits else None


def _mismatch(layer: BrushLayer, settings: PlanetSettings) -> str:
    old, new = vars(layer.settings), vars(settings)
    made_for = " and ".join(f"{name} {value}" for name, value in old.items() if value != new[name])
    if not made_for:
        return ""
    if layer.fits(settings):
        return (
            f"The brush's edits were made for {made_for}, so they may now float or be buried. "
            f"Set that back, or choose Keep on This Terrain or Clear {_MENU}."
        )
    return (
        f"The brush's edits were made for {made_for}. They are kept, but not applied at another radius. "
        f"Set that back, or choose Clear {_MENU}."
    )
