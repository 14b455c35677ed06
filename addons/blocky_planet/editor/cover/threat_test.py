"""The dock's page that asks a real CoverEvaluator about a test threat, and explains its answer."""

from addons.blocky_planet.editor.cover.focus import editor_camera
from addons.blocky_planet.editor.cover.query_picker import QueryPicker
from addons.blocky_planet.editor.cover.threat_figures import ThreatFigures, add_caption
from addons.blocky_planet.editor.cover.widgets import Table, add_button, add_paragraph, say
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core, with_fallbacks
from addons.blocky_planet.runtime.common.building import add
from addons.blocky_planet.runtime.cover import debug_draw
from addons.blocky_planet.runtime.cover.user_tests import game_only_tests, name_of
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics import body
from blocky_planet.tactics.query.review import Finalist, Review, review
from godot import Camera3D, CheckBox, Control, HBoxContainer, InputEvent, Node3D, VBoxContainer, Vector3

_PLACES = 3
_WARNING = "warning_color"
_INTRODUCTION = "Puts a threat and an NPC in the 3D view. Drag them about to see which cover the NPC takes."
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
        self.ranks = [add_caption(self.root, str(place + 1)) for place in range(_PLACES)]


class ThreatTest:
    """Runs the chosen query whenever a figure or the level changes, and shows the scores."""

    def __init__(self, page: Control, holder: Node3D) -> None:
        """`holder` is kept in the source's space."""
        self._holder = holder
        self._map: CoverMap | None = None
        self._rig: _Rig | None = None
        self._asked: object = None
        row = add(page, HBoxContainer())
        self._switch = add(row, CheckBox(), text="Test threat", tooltip_text=_INTRODUCTION)
        self._switch.toggled.connect(self._on_switched)
        self._picker = QueryPicker(row)
        self._answer = add_paragraph(page, _INTRODUCTION)
        self._answer.name = "CoverAnswer"
        self._details = add(page, VBoxContainer(), visible=False)
        self._scores = Table(self._details, "CoverScores")
        self._rejected = Table(self._details, "CoverRejections")
        add_button(self._details, "Bring into view", "Moves both figures to the view's middle.", self._bring)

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
        rig.evaluator.query = self._picker.query
        queries = with_fallbacks(rig.evaluator.runtime.query())
        threat, npc = rig.figures.threat.global_position, rig.figures.npc.global_position
        try:
            rules = [for_the_core(query) for query in queries]
            if cover_map.ground is None:
                raise BlockyPlanetError(cover_map.runtime.failure)
        except BlockyPlanetError:
            self._asked = None
            raise
        if isinstance(cover_map.runtime.source_node(), BlockyPlanet):
            cover_map.want(npc, max(rule.max_distance for rule in rules))
        tests = [(test, getattr(test, "weight", 1)) for query in queries for test in query.tests]
        question = threat, npc, rules, tests, cover_map.runtime.level_version, cover_map.store.version
        # Waiting for the workers keeps the editor fluid. The game would make the same cover at once.
        if question != self._asked and not cover_map.is_busy():
            self._asked = question
            rig.evaluator.find_cover(threat)
            self._explain(rig, cover_map, queries)

    def _explain(self, rig: _Rig, cover_map: CoverMap, queries: list[CoverQuery]) -> None:
        searches = rig.evaluator.runtime.searches
        if not searches:
            return
        reviews = [review(search, _PLACES) for _, search in searches]
        debug_draw.draw(rig.beams, searches[-1][1])
        finalists = reviews[-1].finalists
        for place, caption in enumerate(rig.ranks):
            point = finalists[place].point if place < len(finalists) else None
            caption.visible = point is not None
            if point is not None:
                height = body.STANDING_HEAD if point["standing"] else body.CROUCHED_HEAD
                caption.position = Vector3(*(point["position"] + point["up"] * height).tolist())
        names = [name_of(query, "the query").removesuffix(".tres") for query, _ in searches]
        left_out = [name for query in queries for name in game_only_tests(query.tests)]
        text = _summary(names, reviews[-1])
        if left_out:
            text += f" Left out, since only tool scripts run in the editor: {', '.join(left_out)}."
        say(self._answer, text, _WARNING if left_out or not finalists else "font_color")
        self._scores.show(_score_rows(finalists))
        self._rejected.show(_rejection_rows(names, reviews))

    def _erase(self, rig: _Rig) -> None:
        rig.beams.multimesh.instance_count = 0
        for caption in rig.ranks:
            caption.hide()
        self._scores.show([])
        self._rejected.show([])


def _summary(names: list[str], last: Review) -> str:
    in_range = last.passed + sum(count for _, count in last.rejected)
    if not in_range:
        return "There is no cover within the query's Max Distance of the NPC."
    fallen_back = f"Nothing suits {names[0]}, so it falls back to {names[-1]}. " * (len(names) > 1)
    return f"{fallen_back}Points in range: {in_range}. Suitable: {last.passed or 'none'}."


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
