"""The order in which the worlds of one case are drawn: a stage for each piece of evidence, then the rest.

The order follows the shape of the graph and never the numbers of its nodes, so that a row of a table gets the
same scores, and the same answer, as a query.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import Node, QuantityDraw, RandomSource, Term, is_random
from whyso.language.errors import CaseError
from whyso.measures.probability.numerical.draws import outcomes_of
from whyso.measures.probability.numerical.evidence import EvidenceItem
from whyso.measures.probability.numerical.inversion import Router, Spreads

# The evaluations of a node that one stage may spend on trying the outcomes of its discrete sources.
LOOK_AHEAD = 600
# Columns that are no longer needed are dropped after so many nodes.
STAGE_NODES = 64


class Stage(NamedTuple):
    nodes: Sequence[Node]
    """Children first."""
    item: EvidenceItem | None = None
    tried: Mapping[Node, Sequence[Node]] = {}
    """Discrete sources whose every outcome is tried against the evidence, each with what rests on it."""
    stated: Collection[Node] = ()
    """The draws that are nothing but the observed quantity, and so need no score."""


class Script:
    def __init__(
        self,
        certain: Evaluation,
        evidence: Iterable[EvidenceItem],
        wanted: Sequence[Term],
        spreads: Callable[[Sequence[Node]], Spreads] = lambda _: {},
        is_deep: bool = False,
    ) -> None:
        """`certain` has the nodes that need not be drawn. `spreads` says how widely some nodes vary."""
        self.certain = certain
        self.wanted = wanted
        self.evidence = sorted(evidence, key=lambda item: item.text)
        self.stages = self._evidence_stages(spreads, is_deep)
        self.evidence_sources = sum(len(sources_in(stage)) for stage in self.stages)
        """The first so many scores decide a world's weight."""
        rest = _ordered(wanted, {*certain.columns, *(node for stage in self.stages for node in stage.nodes)})
        self.stages += [Stage(rest[at : at + STAGE_NODES]) for at in range(0, len(rest), STAGE_NODES)]
        self.sources = sum(len(sources_in(stage)) for stage in self.stages)
        self.work = sum(len(stage.nodes) + _cost(stage.tried) + 1 for stage in self.stages) + 1
        """About how many operations on a column one world takes."""
        last_use: dict[Node, int] = {}
        for place, stage in enumerate(self.stages):
            terms = [*stage.nodes, *(c for node in stage.nodes for c in node.below)]
            last_use.update(dict.fromkeys(_random([*terms, *_terms(stage.item)]), place))
        self.spent: list[list[Node]] = [[] for _ in self.stages]
        """For each stage, the nodes that no later one needs."""
        for node in last_use.keys() - _random(wanted):
            self.spent[last_use[node]].append(node)
        live = self.width = 0
        for stage, spent in zip(self.stages, self.spent, strict=True):
            self.width = max(self.width, live + len(stage.nodes))
            live += len(stage.nodes) - len(spent)

    @property
    def is_deep(self) -> bool:
        return any(each.item and each.item.route and each.item.route.is_deep for each in self.stages)

    def _evidence_stages(self, spreads: Callable[[Sequence[Node]], Spreads], is_deep: bool) -> list[Stage]:
        nodes = _ordered([term for each in self.evidence for term in each.terms], ())
        stated = {each.terms[0]: each for each in self.evidence if each.value is not None}
        router, depth = Router(nodes, stated, is_deep), dict[Term, int]()
        for node in nodes:
            depth[node] = 1 + max((depth.get(child, 0) for child in node.below), default=0)

        # Other evidence would use up the draws that a derived quantity can be solved for.
        drawn = {node.noise.instance for node in nodes if isinstance(node, QuantityDraw)}
        derived = [
            each for term, each in stated.items() if term in router.dense and each.instance not in drawn
        ]
        first = set(_ordered([each.terms[0] for each in derived], ()))
        spread = spreads(nodes if is_deep else [node for node in nodes if node in first])
        stages, done = [], set[Node]()
        for item in sorted(
            self.evidence,
            key=lambda each: (not first.issuperset(each.terms), max(depth.get(t, 0) for t in each.terms)),
        ):
            own, term = _ordered(item.terms, done), item.terms[0]
            done.update(own)
            if item.value is not None and isinstance(term, Node):
                item = item._replace(route=router.route(term, set(own), spread))
                if item.route is None and term in router.dense:
                    raise CaseError(
                        f"{item.text} cannot be taken as evidence: it cannot be solved for one of the"
                        " quantities that it is made from",
                        hint=f"give the value to a measurement of it, such as chance reading:"
                        f" normal({item.instance}, 0.1), or to a rule that tests a range",
                    )
            draws = item.route.ends if item.route else []
            stages.append(Stage(own, item, _tried(own), [d for d in draws if _is_own(d, item)]))
        return stages


def sources_in(stage: Stage) -> list[Node]:
    return [node for node in stage.nodes if isinstance(node, RandomSource) and node not in stage.stated]


def _is_own(draw: Node, item: EvidenceItem) -> bool:
    return isinstance(draw, QuantityDraw) and draw.noise.instance == item.instance


def _terms(item: EvidenceItem | None) -> Sequence[Term]:
    return item.terms if item else ()


def _random(terms: Iterable[Term]) -> list[Node]:
    return [term for term in terms if isinstance(term, Node) and is_random(term)]


def _ordered(terms: Sequence[Term], done: Container[Node]) -> list[Node]:
    """The random nodes under the terms that are not done, each after its children."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(node, False) for node in reversed(_random(terms))]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node not in seen and node not in done:
            seen.add(node)
            stack += [(node, True), *((child, False) for child in reversed(_random(node.children)))]
    return order


def resting_on(sources: Iterable[Node], nodes: Sequence[Node]) -> list[Node]:
    reached = set(sources)
    found = []
    for node in nodes:
        if not reached.isdisjoint(node.below):
            reached.add(node)
            found.append(node)
    return found


def _is_discrete(node: Node) -> bool:
    return isinstance(node, RandomSource) and not isinstance(node, QuantityDraw)


def _cost(tried: Mapping[Node, Sequence[Node]]) -> int:
    return sum((len(outcomes_of(source)) + 1) * (len(after) + 2) for source, after in tried.items())


def _tried(nodes: Sequence[Node]) -> dict[Node, Sequence[Node]]:
    """The last discrete sources that no other rests on, as many as the allowance pays for."""
    tried: dict[Node, Sequence[Node]] = {}
    for source in [node for node in reversed(nodes) if _is_discrete(node)][:STAGE_NODES]:
        after = resting_on([source], nodes)
        if not any(map(_is_discrete, after)) and _cost({**tried, source: after}) <= LOOK_AHEAD:
            tried[source] = after
    return dict(reversed(tried.items()))
