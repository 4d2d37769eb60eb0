"""What diagrams are asked: posteriors for a batch of cases, the most probable states, or samples."""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from math import inf, log, prod

import numpy as np
from numpy.typing import NDArray

from whyso.measures.probability.diagrams._weigh import weigh
from whyso.measures.probability.diagrams._worlds import fill_worlds
from whyso.measures.probability.diagrams.circuit import FALSE, Circuit, Sums
from whyso.measures.probability.diagrams.forest import STRIDE, Forest, grown
from whyso.measures.probability.junction.stages import Floats, Ints, Potential, Scope, TooLarge
from whyso.measures.probability.race import Job

# What it costs, in steps, to write one entry of a table as gates and to order them.
WORK_PER_ENTRY = 12
# A line, and two chances for it.
BYTES_PER_NODE = 48
MOST_CELLS = 1 << 24
LOG_2 = log(2)


class Diagram:
    """Answers as a `JunctionTree` does. Immutable, so threads may share one."""

    def __init__(
        self, circuit: Circuit, forest: Forest, roots: Sequence[int], throws: Mapping[int, dict[int, int]]
    ) -> None:
        """The roots are the evidence, and then each entry of the outputs together with it.

        An entry that only says how some coins fall has its `throws` in place of a root of its own.
        """
        self._order, self._edges, self._throws = forest.order, forest.edges(roots), throws
        self._lines = forest.lines(self._edges)
        self._coins = Coins(circuit)
        self.rows = len(self._lines)
        self.nbytes = self.rows * BYTES_PER_NODE

    def run(self, weights: Floats) -> tuple[Floats, Floats]:
        posteriors, log_totals = np.zeros((len(weights), len(self._edges) - 1)), np.full(len(weights), -inf)
        for case, own in enumerate(weights):
            coins, log_scale = self._coins(own)
            fractions, powers = _chances(self._lines, self._edges, coins[self._order])
            if fractions[0] and log_scale > -inf:
                for place, throws in self._throws.items():
                    fractions[place], powers[place] = self._with_throws(coins, throws)
                posteriors[case] = np.ldexp(fractions[1:] / fractions[0], powers[1:] - powers[0]).clip(max=1)
                log_totals[case] = log_scale + log(fractions[0]) + powers[0] * LOG_2
        return posteriors, log_totals

    def _with_throws(self, coins: Floats, throws: dict[int, int]) -> tuple[float, int]:
        """The chance of the throws and the evidence, whose lines come first."""
        fixed, evidence = coins.copy(), self._edges[:1]
        fixed[list(throws)] = [(1 - side, side) for side in throws.values()]
        (fraction,), (power,) = _chances(self._lines[: evidence[0] // 2 + 1], evidence, fixed[self._order])
        own, more = np.frexp(coins[list(throws), list(throws.values())])
        return fraction * own.prod(), power + more.sum()


class Coins:
    """From the weights of a case to the chances of the coins, and the log of their scale."""

    def __init__(self, circuit: Circuit) -> None:
        self._sides = Sums(circuit.sides)
        self._scales = Sums(circuit.scales)

    def __call__(self, weights: Floats) -> tuple[Floats, float]:
        sides, scales = self._sides(weights).reshape(-1, 2), self._scales(weights)
        # A coin with no weight on either side is never thrown, but the others' chances must still add up.
        sides[~sides.any(axis=1)] = 1
        return sides / sides.sum(axis=1, keepdims=True), np.log(scales).sum() if scales.all() else -inf


def _chances(
    lines: NDArray[np.int32], edges: NDArray[np.int32] | slice, coins: Floats
) -> tuple[Floats, Ints]:
    fractions, powers = np.empty(2 * len(lines)), np.empty(2 * len(lines), np.int64)
    weigh(lines, coins, fractions, powers)
    return fractions[edges], powers[edges]


def _cost(sizes: Sequence[int], scopes: Sequence[Scope]) -> int:
    return WORK_PER_ENTRY * sum(prod([sizes[variable] for variable in scope]) for scope in scopes)


def diagram(
    sizes: Sequence[int],
    potentials: Sequence[Potential],
    inputs: Sequence[Scope],
    outputs: Sequence[Scope],
    memory_bytes: int,
) -> Job[Diagram]:
    yield _cost(sizes, [*(each.scope for each in potentials), *inputs, *outputs])
    factors, start = list(potentials), 0
    for scope in inputs:
        end = start + prod(sizes[variable] for variable in scope)
        factors.append(Potential(scope, np.arange(-1 - start, -1 - end, -1, dtype=np.float64)))
        start = end
    circuit = Circuit(sizes, factors)
    roots, throws = [evidence := circuit.all_of(circuit.tests)], {}
    for scope in outputs:
        for row in product(*[circuit.states[variable] for variable in scope]):
            if len(row) == 1 and (own := circuit.throws(row[0])):
                throws[len(roots)] = own
            roots.append(FALSE if len(roots) in throws else circuit.all_of((evidence, *row)))
    found = Diagram(circuit, (yield from grown(circuit, roots, memory_bytes)), roots, throws)
    if found.nbytes > memory_bytes:
        raise TooLarge(found.nbytes)
    return found


def best_states(
    sizes: Sequence[int], potentials: Sequence[Potential], variables: Sequence[int], memory_bytes: int
) -> Job[tuple[Sequence[int], float, float]]:
    """The heaviest states of the variables, the log of their weight, and the log of the total weight.

    By branch and bound: the states of the first few variables weigh at least as much as any that extend them.
    """
    yield _cost(sizes, [each.scope for each in potentials])
    circuit = Circuit(sizes, potentials)
    roots = [circuit.all_of(circuit.tests), *(state for v in variables for state in circuit.states[v])]
    forest = yield from grown(circuit, roots, memory_bytes)
    nodes, (coins, log_scale) = forest.nodes, Coins(circuit)(np.empty(0))

    def log_weights(edges: Sequence[int]) -> list[float]:
        own = np.array(edges, np.int32)
        chances = zip(*_chances(forest.lines(own), own, coins[forest.order]), strict=True)
        return [
            log_scale + log(fraction) + power * LOG_2 if fraction else -inf for fraction, power in chances
        ]

    (evidence,) = forest.edges(roots[:1]).tolist()
    (log_total,) = log_weights([evidence])
    best: tuple[int, ...] = ()
    log_best, stack = -inf, [(log_total, best, evidence)]
    while stack:
        log_weight, states, edge = stack.pop()
        if log_weight > log_best and len(states) == len(variables):
            best, log_best = states, log_weight
        elif log_weight > log_best:
            start, branches = nodes.work, []
            for state in forest.edges(circuit.states[variables[len(states)]]).tolist():
                while (branch := nodes.both(edge, state, nodes.work + STRIDE)) < 0:
                    yield STRIDE
                    start += STRIDE
                branches.append(branch)
            options = zip(log_weights(branches), range(len(branches)), branches, strict=True)
            stack += [(w, (*states, s), e) for w, s, e in sorted(options, key=lambda o: (o[0], -o[1]))]
            yield nodes.work - start + WORK_PER_ENTRY * 20
    return best, log_best, log_total


class Sampler:
    """Draws as a `Descent` does. Coins on a path down the evidence follow its weights, others their own."""

    def __init__(self, circuit: Circuit, forest: Forest, evidence: int, variables: Sequence[int]) -> None:
        states = [circuit.states[variable] for variable in variables]
        self._operands = np.array(circuit.cone(chain(*states)), np.int32)
        self._literals = np.fromiter(chain(*states), np.int32)
        self._starts = np.cumsum([0, *map(len, states)])
        self._order, self._edge = forest.order, forest.edges([evidence])
        self._lines = forest.lines(self._edge)
        self._coins, log_scale = Coins(circuit)(np.empty(0))
        fractions, powers = _chances(self._lines, slice(None), self._coins[self._order])
        with np.errstate(divide="ignore"):
            self._logs = np.log(fractions) + powers * LOG_2
        self.log_total = log_scale + float(self._logs[self._edge[0]])

    def draw(self, count: int, random: int) -> tuple[NDArray[np.intc], int]:
        generator, worlds = np.random.default_rng(random), np.empty((count, len(self._starts) - 1), np.intc)
        holds = np.zeros(len(self._operands), np.uint64)
        for part in np.array_split(worlds, 1 + count * len(self._coins) // MOST_CELLS):
            heads = self._throws(len(part), generator)
            fill_worlds(self._operands, self._literals, self._starts, heads, holds, part)
        return worlds, int(generator.integers(1 << 63))

    def _throws(self, count: int, generator: np.random.Generator) -> NDArray[np.bool_]:
        heads = generator.random((len(self._coins), count)) < self._coins[:, 1:]
        edges = self._edge.repeat(count)
        while len(rows := np.flatnonzero(edges > 1)):
            own = edges[rows]
            levels, low, high, _ = self._lines[own >> 1].T
            low, high, coins = low ^ own & 1, high ^ own & 1, self._order[levels]
            chances = np.exp(np.log(self._coins[coins, 1]) + self._logs[high] - self._logs[own])
            heads[coins, rows] = thrown = (generator.random(len(rows)) < chances) | (low == 0)
            edges[rows] = np.where(thrown, high, low)
        return heads


def sampler(
    sizes: Sequence[int], potentials: Sequence[Potential], variables: Sequence[int], memory_bytes: int
) -> Job[Sampler]:
    yield _cost(sizes, [each.scope for each in potentials])
    circuit = Circuit(sizes, potentials)
    evidence = circuit.all_of(circuit.tests)
    return Sampler(circuit, (yield from grown(circuit, [evidence], memory_bytes)), evidence, variables)
