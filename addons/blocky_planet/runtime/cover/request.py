"""One NPC's question for cover: its query, and then the fallbacks, until one finds a point."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core, with_fallbacks
from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.cover.bodies import GlobalThreat
from addons.blocky_planet.runtime.cover.points import describe
from addons.blocky_planet.runtime.cover.user_tests import user_tests
from blocky_planet.tactics.claims import Claim
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.query import CoverSearch, Querier, Query, Sight
from blocky_planet.tactics.query.search import Steps
from blocky_planet.util.arrays import Flags, Floats
from godot import PackedVector3Array

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.cover.evaluator_runtime import CoverEvaluatorRuntime


class Terms(NamedTuple):
    """What a caller wants of one request, in place of the evaluator's own query."""

    queries: list[tuple[CoverQuery | None, Query]]
    """Each is tried in turn, with the users' tests of its resource."""
    others: Floats
    """The feet of those who must not be shot, in the source's space."""
    taken: list[Claim]
    allows: Callable[[Floats], Flags] | None
    """Picks among the stored points' positions."""
    group: object
    spacing: float
    """From the answers to other requests of the same group."""


class CoverRequest:
    """Reads the scene when it is made. In the background, it copies all that its steps will need."""

    def __init__(
        self,
        npc: "CoverEvaluatorRuntime",
        ground: Ground,
        threats: list[GlobalThreat],
        *,
        in_background: bool,
    ) -> None:
        self.searches: list[tuple[CoverQuery | None, CoverSearch]] = []
        self.winner: CoverSearch | None = None
        self.ground, self.level_version = ground, npc.map.runtime.level_version
        cover_map, position = npc.map, npc.feet()
        global_from_source, claims = cover_map.global_from_source, cover_map.runtime.claims
        source_from_global = global_from_source.affine_inverse()
        self._threats = [threat.within(source_from_global) for threat in threats]
        self._terms = terms = npc.make_terms() if in_background and npc.make_terms else None
        others = (
            (lambda: terms.others) if terms else cache(partial(claims.others, npc.holder, source_from_global))
        )
        if in_background:
            others()
        self._querier = Querier(triple(source_from_global * position), npc.holder, npc.body(), others)
        self._chain = []
        for resource, query in (
            terms.queries if terms else [(it, for_the_core(it)) for it in with_fallbacks(npc.query())]
        ):
            tests = []
            if resource and resource.tests:
                threat_positions = PackedVector3Array([threat.position for threat in threats])
                context = {"evaluator": npc.node, "position": position, "threats": threat_positions}
                as_dictionary = partial(
                    describe, store=cover_map.store, global_from_source=global_from_source
                )
                tests = user_tests(resource.tests, as_dictionary, context)
            self._chain.append((resource, query, tests))
        reach = max(query.max_distance for _, query, _ in self._chain)
        cover_map.runtime.want(self._querier.position, reach)
        claims.current()
        # Users' tests may change the store.
        copy = in_background or any(tests for _, _, tests in self._chain)
        self._nearby = cover_map.store.nearby(self._querier.position, reach, copy=copy)
        if terms and terms.allows:
            points, rows = self._nearby[:2]
            self._nearby = self._nearby._replace(rows=rows[terms.allows(points["position"][rows])])

    def steps(self, earlier: Sequence["CoverRequest"] = ()) -> Steps:
        """A way that runs past a threat is taken only if no fallback has a better one."""
        taken = [claim for request in earlier if (claim := request.claim_against(self._terms))]
        querier = self._querier._replace(taken=taken + self._terms.taken if self._terms else taken)
        sight, reckless = Sight(self.ground, self._threats), None
        for resource, query, tests in self._chain:
            search = CoverSearch(self._nearby, sight, query, querier, tests)
            self.searches.append((resource, search))
            yield from search.steps()
            if search.choice and not search.choice.is_reckless:
                self.winner = search
                return
            reckless = reckless or (search if search.choice else None)
        self.winner = reckless

    def claim_against(self, terms: Terms | None) -> Claim | None:
        claim, own = self.claim(), self._terms
        is_of_one_group = terms and own and terms.spacing and terms.group is own.group
        return claim._replace(radius=terms.spacing) if claim and terms and is_of_one_group else claim

    def claim(self) -> Claim | None:
        if not (self.winner and self.winner.choice):
            return None
        point: Any = self.winner.choice.point
        return Claim(
            self._querier.holder,
            int(point["id"]),
            tuple(point["position"].tolist()),
            self._querier.body.radius,
        )
