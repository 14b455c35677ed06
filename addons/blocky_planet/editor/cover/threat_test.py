"""The dock's page that asks a real CoverEvaluator about a test threat, and explains its answer."""

import time

from addons.blocky_planet.editor.cover.focus import editor_camera
from addons.blocky_planet.editor.cover.query_picker import QueryPicker
from addons.blocky_planet.editor.cover.threat_figures import ThreatFigures, add_caption
from addons.blocky_planet.editor.cover.threat_sight import ThreatSight
from addons.blocky_planet.editor.cover.widgets import Table, add_button, add_paragraph, say
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core, with_fallbacks
from addons.blocky_planet.resources.npc_profile import NpcProfile, body_of
from addons.blocky_planet.runtime.common.building import add, configured
from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.cover import debug_draw
from addons.blocky_planet.runtime.cover.bodies import Measures, measure
from addons.blocky_planet.runtime.cover.debug_draw import PLACES
from addons.blocky_planet.runtime.cover.user_tests import game_only_tests, name_of
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.query import Choice
from blocky_planet.tactics.query.review import Finalist, Review, review
from godot import (
    Camera3D,
    CheckBox,
    Control,
    EditorInterface,
    EditorResourcePicker,
    HBoxContainer,
    InputEvent,
    Label,
    Node3D,
    Resource,
    VBoxContainer,
    Vector3,
)

_WARNING = "warning_color"
_INTRODUCTION = "Puts a threat and an NPC in the 3D view. Drag them about to see which cover the NPC takes."
_PROFILE_HELP = (
    "The NpcProfile to try. If empty, it is the size of the chosen evaluator's NPC, or else a person's."
)
# During a drag, the editor gets this many times as long as each answer took.
_REST = 2
_SCORES = {
    "distance": "1 at the NPC, and 0 after a walk of Max Distance.",
    "protection": "The share of the point's scan that was blocked.",
    "facing": "1 if an obstacle beside the point faces the threat.",
    "range": "1 at the Preferred Range from the threat.",
    "flank": "1 at a right angle round the threat, or more.",
    "exposure": "1 if the threat sees none of the path.",
    "steadiness": "1 if it still hides when the threat steps 1 m aside.",
    "hint": "The weight that hints give the point, less 1.",
}


class _Rig:
    """All that the test puts in the 3D view."""

    def __init__(self, holder: Node3D, cover_map: CoverMap) -> None:
        self.root = add(holder, Node3D(), name="ThreatTest")
        self.figures = ThreatFigures(self.root)
        self.evaluator = add(self.figures.npc, CoverEvaluator(), name="Evaluator", cover_map=cover_map)
        self.beams = add(self.root, debug_draw.new_view(), name="Beams", top_level=False)
        self.ranks = [add_caption(self.root, str(place + 1)) for place in range(PLACES)]
        for caption in self.ranks:
            caption.name = f"Rank{caption.text}"
        self.sight = ThreatSight(self.root)

    def number(self, choices: list[Choice], body: Body) -> None:
        """Points may slide to one place, and then share a caption."""
        for caption in self.ranks:
            caption.hide()
        for place, (caption, choice) in enumerate(zip(self.ranks, choices, strict=False)):
            height = body.crouch_height if choice.crouch else body.height
            head = Vector3(*(choice.point["position"] + choice.point["up"] * height).tolist())
            near = [it for it in self.ranks if it.visible and it.position.distance_to(head) < 2 * body.radius]
            if near:
                near[0].text += f", {place + 1}"
            else:
                caption.text, caption.position, caption.visible = str(place + 1), head, True


class ThreatTest:
    """Runs the chosen query whenever a figure or the level changes, and shows the scores."""

    def __init__(self, page: Control, holder: Node3D, sight_switch: CheckBox) -> None:
        """`holder` is kept in the source's space."""
        self._holder, self._sight_switch = holder, sight_switch
        self._map: CoverMap | None = None
        self._rig: _Rig | None = None
        self._asked: object = None
        self._rested_at = 0.0
        row = add(page, HBoxContainer())
        self._switch = add(row, CheckBox(), text="Test threat", tooltip_text=_INTRODUCTION)
        self._switch.toggled.connect(self._on_switched)
        self._picker = QueryPicker(row)
        self._answer = add_paragraph(page, _INTRODUCTION)
        self._answer.name = "CoverAnswer"
        self._details = add(page, VBoxContainer(), visible=False)
        self._scores = Table(self._details, "CoverScores")
        self._rejected = Table(self._details, "CoverRejections")
        row = add(self._details, HBoxContainer(), tooltip_text=_PROFILE_HELP)
        add(row, Label(), text="NPC profile")
        self._profile = add(row, EditorResourcePicker(), name="CoverProfile", base_type="NpcProfile")
        self._profile.size_flags_horizontal = Control.SIZE_EXPAND_FILL
        self._profile.resource_selected.connect(_inspect)
        self._profile.resource_changed.connect(_inspect)
        add_button(self._details, "Bring into view", "Moves both figures to the view's middle.", self._bring)

    @property
    def is_on(self) -> bool:
        return bool(self._rig)

    def show(self, cover_map: CoverMap | None) -> None:
        if cover_map is not self._map:
            self._map, self._switch.button_pressed = cover_map, False

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        return bool(self._rig and self._rig.figures.viewport_input(camera, event))

    def process(self) -> None:
        if not (self._rig and self._map):
            return
        try:
            self._ask_if_changed(self._rig, self._map)
        except BlockyPlanetError as error:
            self._erase(self._rig)
            say(self._answer, str(error), _WARNING)

    def close(self) -> None:
        if self._rig:
            self._rig.sight.close()
            self._rig.root.free()
        self._rig = self._asked = None

    def _on_switched(self, is_on: bool) -> None:
        self.close()
        say(self._answer, _INTRODUCTION)
        if is_on and self._map:
            self._rig = _Rig(self._holder, self._map)
            self._erase(self._rig)
            if not self._bring():
                self.close()
                self._switch.set_pressed_no_signal(False)
        self._details.visible = bool(self._rig)

    def _bring(self) -> bool:
        if self._rig and self._rig.figures.put_in_view(editor_camera()):
            return True
        say(self._answer, "Point the middle of the 3D view at the ground first.", _WARNING)
        return False

    def _ask_if_changed(self, rig: _Rig, cover_map: CoverMap) -> None:
        rig.evaluator.query, rig.evaluator.profile = self._picker.query, self._chosen_profile()
        queries = with_fallbacks(rig.evaluator.runtime.query())
        threat, npc = rig.figures.threat.global_position, rig.figures.npc.global_position
        try:
            rules = [for_the_core(query) for query in queries]
            body = body_of(rig.evaluator.profile)
            if (ground := cover_map.ground) is None:
                raise BlockyPlanetError(cover_map.runtime.failure)
        except BlockyPlanetError:
            self._asked = None
            raise
        rig.figures.fit_npc(body)
        level_version = cover_map.runtime.level_version
        if self._sight_switch.button_pressed:
            rig.sight.follow(
                ground, level_version, triple(cover_map.global_from_source.affine_inverse() * threat), body
            )
        else:
            rig.sight.clear()
        if isinstance(cover_map.runtime.source_node(), BlockyPlanet):
            cover_map.want(npc, max(rule.max_distance for rule in rules))
        tests = [(test, getattr(test, "weight", 1)) for query in queries for test in query.tests]
        question = (
            threat,
            npc,
            rules,
            tests,
            body,
            level_version,
            cover_map.store.version,
            cover_map.runtime.hints.cached,
        )
        now = time.perf_counter()
        is_resting = rig.figures.is_dragged and now < self._rested_at
        # It shows the answer that a game gives once the cover round the NPC has been made.
        if question != self._asked and not (is_resting or cover_map.is_busy()):
            self._asked = question
            rig.evaluator.find_cover(threat)
            self._explain(rig, queries, body)
            self._rested_at = now + (1 + _REST) * (time.perf_counter() - now)

    def _chosen_profile(self) -> NpcProfile | None:
        if isinstance(profile := self._profile.edited_resource, NpcProfile):
            return profile
        if not (evaluator := self._picker.evaluator):
            return None
        return evaluator.profile or configured(NpcProfile(), **measure(evaluator, Measures()).body._asdict())

    def _explain(self, rig: _Rig, queries: list[CoverQuery], body: Body) -> None:
        searches, winner = rig.evaluator.runtime.searches, rig.evaluator.runtime.winner
        if not searches:
            return
        # A way past the threat wins only after the fallbacks have failed.
        searches = searches[
            : 1 + next((at for at, (_, it) in enumerate(searches) if it is winner), len(searches))
        ]
        reviews = [review(search, PLACES) for _, search in searches]
        debug_draw.draw(rig.beams, searches[-1][1])
        finalists = reviews[-1].finalists
        rig.number([finalist.choice for finalist in finalists], body)
        names = [name_of(query, "the query").removesuffix(".tres") for query, _ in searches]
        left_out = [name for query in queries for name in game_only_tests(query.tests)]
        text = _summary(names, reviews[-1])
        if left_out:
            text += f" Left out, since only tool scripts run in the editor: {', '.join(left_out)}."
        say(self._answer, text, _WARNING if left_out or not finalists else "font_color")
        self._scores.show(_score_rows(finalists))
        self._rejected.show(_rejection_rows(names, reviews))

    def _erase(self, rig: _Rig) -> None:
        debug_draw.erase(rig.beams)
        rig.number([], HUMAN)
        self._scores.show([])
        self._rejected.show([])


def _inspect(profile: Resource | None, *_: object) -> None:
    if profile:
        EditorInterface.edit_resource(profile)


def _summary(names: list[str], last: Review) -> str:
    in_range = last.passed + sum(count for _, count in last.rejected)
    if not in_range:
        return "There is no cover within the query's Max Distance of the NPC."
    fallen_back = f"Nothing suits {names[0]}, so it falls back to {names[-1]}. " * (len(names) > 1)
    remarks = _remarks_on(last.finalists[0].choice) if last.finalists else ""
    return f"{fallen_back}Suitable: {last.passed or 'none'} of {in_range}.{remarks}"


def _remarks_on(choice: Choice) -> str:
    remarks = {
        " #1 is no stored point, but a place that the query found.": choice.is_improvised,
        f" {choice.exposure:.0%} of the NPC shows there.": choice.exposure >= 0.01,
        " The way there runs past the threat.": choice.is_reckless,
    }
    return "".join(text for text, applies in remarks.items() if applies)


def _score_rows(finalists: list[Finalist]) -> list[tuple[list[str], str]]:
    if not finalists:
        return []
    places = [f"#{place + 1}" for place in range(len(finalists))]
    rows = [(["Scores", *places], "The chosen point and the runners-up, as numbered in the view.")]
    for scores in zip(*(finalist.scores for finalist in finalists), strict=True):
        name, weight, _ = scores[0]
        tip = f"{name}, with a weight of {weight:g}\n{_SCORES.get(name, 'A test of your own.')}"
        rows.append(([f"{weight:g} \u00d7 {name}", *(f"{score.value:.2f}" for score in scores)], tip))
    tip = "Each score times its weight.\nA search stops early, so a runner-up can have slightly more."
    return [*rows, (["Total", *(f"{finalist.total:.2f}" for finalist in finalists)], tip)]


def _rejection_rows(names: list[str], reviews: list[Review]) -> list[tuple[list[str], str]]:
    rows = []
    for name, (_, _, rejected) in zip(names, reviews, strict=True):
        if rejected:
            total = str(sum(count for _, count in rejected))
            rows.append(([f"Rejected by {name}", total], "Each under the first condition that it failed."))
            rows += [([f"    {reason}", str(count)], reason) for reason, count in rejected]
    return rows
