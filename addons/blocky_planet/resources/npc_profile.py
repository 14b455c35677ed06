"""The resource that gives an NPC its size."""

from functools import lru_cache
from operator import attrgetter

from addons.blocky_planet.runtime.common.export_options import bounded
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.body import ALL_LAYERS, HUMAN, LIMITS, Body, checked_body
from blocky_planet.tactics.routing import Abilities
from godot import PROPERTY_HINT_LAYERS_3D_NAVIGATION, Resource, export, exposed


def _length(name: str, group: str, doc: str) -> float:
    return bounded(float(getattr(HUMAN, name)), group, LIMITS[name], "m", doc, hard=True)


@exposed(tool=True, global_name=True, icon="../icons/npc_profile.svg")
class NpcProfile(Resource):
    """The size of one kind of NPC, and how it gets about. Bodies of every size share one CoverMap."""

    height = _length("height", "Size", "From its feet to the top of its head.")
    radius = _length("radius", "Size", "Of its collision shape.")
    crouch_height = _length(
        "crouch_height", "Size", "Its height in cover. If it cannot crouch, use its height."
    )
    step_height = _length("step_height", "Walking", "The highest ledge that it climbs. A block is 1 m high.")
    max_drop = _length("max_drop", "Walking", "The deepest drop that it takes.")
    can_swim = export(
        bool,
        True,
        group="Walking",
        doc="Whether an NpcNavigator may swim across a planet's water. Turn it off for a body that sinks.",
    )
    can_open_doors = export(
        bool,
        True,
        group="Walking",
        doc="Whether an NpcNavigator opens a planet's doors and gates on its way.",
    )
    dig_cost = bounded(
        0.0,
        "Walking",
        (0, 20),
        "m",
        "How far an NpcNavigator would rather walk than dig one point of a block's toughness. Dirt has 1 "
        "and stone 3. With 0, it never digs.",
    )
    navigation_layers = export(
        int,
        ALL_LAYERS,
        hint=PROPERTY_HINT_LAYERS_3D_NAVIGATION,
        group="Walking",
        doc="On an ordinary level, the layers whose regions and links it may use.",
    )


_read_fields = attrgetter(*Body._fields)


@lru_cache(maxsize=256)
def _checked(values: tuple[float, ...]) -> Body:
    return checked_body(**dict(zip(Body._fields, values, strict=True)))  # type: ignore[arg-type]


def body_of(profile: NpcProfile | None) -> Body:
    if profile is None:
        return HUMAN
    if not isinstance(profile, NpcProfile):
        raise BlockyPlanetError(f"profile must be an NpcProfile, not {profile!r}")
    return _checked(_read_fields(profile))


def abilities_of(profile: NpcProfile | None, measured_body: Body, *, floats: bool = True) -> Abilities:
    """With no profile, an NPC has its measured size, swims if it floats, opens doors and never digs."""
    if profile is None:
        return Abilities(measured_body, floats, 0.0)
    return Abilities(
        body_of(profile), bool(profile.can_swim), float(profile.dig_cost), bool(profile.can_open_doors)
    )
