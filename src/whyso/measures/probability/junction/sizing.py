"""How large a plan would turn out, judged without joining it.

Zeros may leave a wide message few rows or very many, and there are two ways to tell. Gates do not restrict
their inputs, so a message has a row for every combination of the variables that no gate beneath it sets. And
if nearly all of some random worlds fall on rows that no other does, there must be far more rows than worlds
(Chao, 1984).
"""

from random import Random

import numpy as np
from numpy.typing import NDArray

from whyso.measures.probability.junction._witness import WORLDS, Witnesses
from whyso.measures.probability.junction.factors import offsets
from whyso.measures.probability.junction.stages import Floats, Graph, Ints, Plan, Tables

# Each entry of a message has a wide number in the buffer, and a link from at least one row.
BYTES_PER_SLOT = 20
# If half of so many random messages reach some size, then a sixth of all do, but for a chance of 1e-9.
SURVEYED = 64
SURE_SHARE = 1 / 6
WIDEST = 32
# Fair coins make most long conjunctions false and most long disjunctions true, so loaded ones are tried too.
EIGHTHS = (4, 6, 2, 7, 1)
MOST_ROUNDS = 64
# Rounds times factors and table entries: about half a second for each unit of patience.
MOST_WORK = 1 << 22
# Each state, factor and message takes a bit for each world.
WORKING_BYTES = WORLDS // 8
# The root of a Poisson count has a deviation of a half, so this is eight deviations.
MARGIN = 4


def dense_slots(graph: Graph, plan: Plan) -> Floats:
    """The size that each message would have if no weight were zero."""
    earlier = np.concatenate([[0], np.log2(graph.sizes)[plan.variables].cumsum()])
    messages = slice(len(graph.source), len(graph.source) + len(plan.inputs))
    starts = plan.starts[messages]
    bits = earlier[starts + plan.lengths[messages]] - earlier[starts]
    return np.asarray(np.exp2(bits.clip(max=900)))


def least_bytes(tables: Tables, graph: Graph, plan: Plan, limit: int, patience: int) -> tuple[float, float]:
    """What the plan is all but certain to need, and a likelier figure that still errs low."""
    proved = unrestricted_bytes(tables, graph, plan)
    return (proved, proved) if proved > limit else witnessed_bytes(tables, graph, plan, limit, patience)


def unrestricted_bytes(tables: Tables, graph: Graph, plan: Plan) -> float:
    """Counts the widest messages that have no restriction beneath them but gates."""
    factors = len(graph.source)
    first, last = subtrees(factors, plan)
    gates, results = find_gates(tables, graph)
    set_at = np.full(len(graph.sizes), -1)
    set_at[results] = first[gates]
    constraints = np.sort(first[np.setdiff1d(graph.restrictive.nonzero()[0], gates)])
    only_gates = (constraints.searchsorted(first) == constraints.searchsorted(last))[factors:].nonzero()[0]
    slots = 0.0
    for item in factors + only_gates[dense_slots(graph, plan)[only_gates].argsort()[-WIDEST:]]:
        scope = plan.variables[plan.starts[item] :][: plan.lengths[item]]
        free = scope[(set_at[scope] < first[item]) | (set_at[scope] >= last[item])]
        slots += 2 ** min(float(np.log2(graph.sizes[free]).sum()), 900)
    return slots * BYTES_PER_SLOT


def subtrees(factors: int, plan: Plan) -> tuple[Ints, Ints]:
    """Number the factors so that those beneath each item are a range. Returns where each begins and ends."""
    inputs = [[item for item in line if item >= 0] for line in plan.inputs.tolist()]
    counts = [1] * factors
    for line in inputs:
        counts.append(sum([counts[item] for item in line]))
    first, taken = [-1] * len(counts), 0
    for item in reversed(range(len(counts))):
        if first[item] < 0:
            first[item], taken = taken, taken + counts[item]
        place = first[item]
        for below in inputs[item - factors] if item >= factors else ():
            first[below], place = place, place + counts[below]
    return np.array(first), np.add(first, counts)


def find_gates(tables: Tables, graph: Graph) -> tuple[Ints, Ints]:
    """The restrictive factors that have a result whatever their inputs, and the variables that they set."""
    starts, factors = buckets(graph)
    results = ((np.diff(starts) == 1) & (graph.sizes == tables.sizes)).nonzero()[0]
    gates = factors[starts[results]]
    ends_in_result = tables.variables[tables.starts[graph.source[gates] + 1] - 1] == results
    gates, results = gates[ends_in_result], results[ends_in_result]

    def is_total(factor: int) -> bool:
        *parents, size = tables.sizes[tables.variables[tables.starts[factor] : tables.starts[factor + 1]]]
        rows = (tables.positions[tables.first[factor] : tables.last[factor]] - tables.origin[factor]) // size
        return bool(np.count_nonzero(np.diff(rows)) + 1 == np.prod(parents))

    sources = graph.source[gates]
    _, examples, shared = np.unique(tables.origin[sources], return_index=True, return_inverse=True)
    total = np.array([is_total(factor) for factor in sources[examples]], np.bool_)[shared]
    return gates[total], results[total]


def witnessed_bytes(
    tables: Tables, graph: Graph, plan: Plan, limit: int, patience: int
) -> tuple[float, float]:
    dense = dense_slots(graph, plan)
    wide = (dense * BYTES_PER_SLOT * len(dense) > limit).nonzero()[0]
    working_bytes = (len(graph.ranks) + len(graph.source) + len(dense)) * WORKING_BYTES
    if dense.sum() * BYTES_PER_SLOT <= limit or working_bytes > limit:
        return 0, 0
    surveyed = Random(0).choices(wide.tolist(), k=SURVEYED)
    steps, places = np.unique([*surveyed, *dense.argsort()[-WIDEST:]], return_inverse=True)
    witnesses = Witnesses(tables, graph, plan, *buckets(graph))

    def draw(eighths: int) -> NDArray[np.uint64]:
        digests = np.empty((len(steps), WORLDS), np.uint64)
        witnesses.draw(eighths, len(graph.source) + steps, digests)
        return digests

    def totals(digests: NDArray[np.uint64]) -> tuple[float, float]:
        sizes = np.array([fewest_kinds(line) for line in digests]) * BYTES_PER_SLOT
        sample = np.sort(sizes[places[:SURVEYED]])
        sure = max(sizes.sum(), sample[SURVEYED // 2] * len(wide) * SURE_SHARE)
        return sure, max(sure, sample.mean() * len(wide))

    trials = {eighths: draw(eighths) for eighths in EIGHTHS}
    (sure, likely), best = max((totals(digests), eighths) for eighths, digests in trials.items())
    work, digest_bytes = len(graph.source) + len(tables.positions), 2 * trials[best].nbytes
    most_rounds = min(patience * min(MOST_ROUNDS, MOST_WORK // work), limit // digest_bytes)
    drawn = [trials[best]]
    # The bound grows with the square of the worlds at best, and somewhat faster while the margins tell.
    while sure <= limit < 2 * sure * (most_rounds / len(drawn)) ** 2 and len(drawn) < most_rounds:
        drawn += [draw(best) for _ in range(min(3 * len(drawn), most_rounds - len(drawn)))]
        sure, likely = totals(np.hstack(drawn))
    return sure, likely


def fewest_kinds(digests: NDArray[np.uint64]) -> float:
    """A lower confidence bound on how many different digests there are, however unevenly they are drawn."""
    counts = np.unique_counts(digests[digests != 0]).counts
    once, twice = np.sqrt([np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)])
    return float(len(counts) + max(0, once - MARGIN) ** 4 / (2 * (twice + MARGIN) ** 2))


def buckets(graph: Graph) -> tuple[Ints, Ints]:
    """The restrictive factors, grouped by their latest variable."""
    latest = np.zeros(len(graph.source), np.int64)
    np.maximum.at(latest, np.arange(len(latest)).repeat(np.diff(graph.starts)), graph.variables)
    factors = graph.restrictive.nonzero()[0]
    counts = np.bincount(latest[factors], minlength=len(graph.sizes))
    return offsets(counts), factors[latest[factors].argsort(kind="stable")]
