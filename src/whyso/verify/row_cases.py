"""Cases in which the rows of a large `first` table win, found without z3.

To z3 the question about one row holds all the rows above it, so the time would grow with the square of the
table. Most rows win at some edge of their own cells, and those cases are tried in a few compiled batches.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from whyso.engine.schedule import Schedule
from whyso.ground.nodes import And, FunctionCall, Input, Logic, Node, Term, cone, is_uncertain
from whyso.ground.standings import Standing
from whyso.language.types import Number, Value
from whyso.language.values import Instance
from whyso.verify.case_space import Case
from whyso.verify.population import around
from whyso.verify.search import Search
from whyso.verify.trials import Trial
from whyso.verify.world import World

FEWEST_ROWS = 32
CASES_PER_ROW, ROWS_PER_BATCH = 4, 1024
NUDGE = 1e-6


def winning_rows(search: Search, rows: Sequence[Standing]) -> Iterator[Standing]:
    """Those that stand in some case. The others may do so too."""
    world, sampler = search.world, search.sampler
    rows = [row for row in rows if not is_uncertain(row.stands)]
    if len(rows) < FEWEST_ROWS:
        return
    terms = [row.stands for row in rows]
    steps, inputs = Schedule(world.steps(terms, ()), terms), list(world.inputs)
    for start in range(0, len(rows), ROWS_PER_BATCH):
        search.check_time()
        batch, cases = rows[start : start + ROWS_PER_BATCH], list[Case]()
        for row in batch:
            edges = _edges(world, row.fires)
            for _ in range(CASES_PER_ROW):
                cases.append(sampler.case(inputs) | {i: sampler.random.choice(edges[i]) for i in edges})
        trial = Trial(world, cases, steps)
        yield from (row for row in batch if trial.showing(row.stands).any())


def _edges(world: World, condition: Term) -> dict[Instance, list[Value]]:
    """For each input that has cells to itself, the values that just meet them."""
    cells: dict[Input, list[Node]] = {}
    for cell in _conjuncts(condition):
        match [node for node in cone([cell]) if not isinstance(node, FunctionCall | Logic)]:
            case [Input() as node] if world.can_give(node.instance):
                cells.setdefault(node, []).append(cell)
    edges = {}
    for node, own in cells.items():
        declared, nodes = world.type_of(node.instance), cone(own)
        named = dict.fromkeys(child for each in nodes for child in each.children if isinstance(child, Value))
        near = [value for each in named for value in around(each)]
        if isinstance(declared, Number) and not declared.whole:
            near = [x + shift for x in named if isinstance(x, int | float) for shift in (0, NUDGE, -NUDGE)]
        values = filter(declared.admits, declared.values or near)
        if fitting := [value for value in values if _all_hold(world, own, nodes, value)]:
            edges[node.instance] = fitting
    return edges


def _conjuncts(condition: Term) -> list[Node]:
    if isinstance(condition, And):
        return [part for child in condition.children for part in _conjuncts(child)]
    return [condition] if isinstance(condition, Node) else []


def _all_hold(world: World, cells: Sequence[Node], nodes: Sequence[Node], value: Value) -> bool:
    """`nodes` are those under the cells, which read one input."""
    folded: dict[Term, Term] = {}
    for node in nodes:
        children = tuple([folded.get(child, child) for child in node.children])
        folded[node] = value if isinstance(node, Input) else world.graph.rebuild(node, children)
    return all(folded[cell] is True for cell in cells)
