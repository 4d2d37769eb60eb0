"""Variable elimination (Zhang and Poole, 1994), once for each output, in logarithms against underflow."""

import heapq
import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction.stages import Floats, Scope, TooLarge
from whyso.measures.probability.junction.structure import prune
from whyso.measures.probability.methods.interface import (
    IMPOSSIBLE,
    Case,
    Estimate,
    Names,
    Settings,
    WorkedStep,
)
from whyso.measures.probability.methods.log_tables import Normalise, joined, logarithms, table_lines

# A product, and the two tables of its size that summing it takes.
BYTES_PER_ENTRY = 24


class Factor(NamedTuple):
    number: int
    scope: Scope
    logs: Floats

    def label(self, names: Names) -> str:
        return f"f{self.number}({names.of_scope(self.scope)})"


class Start(NamedTuple):
    """The factors for one output, cut down to the states that are observed."""

    output: Scope
    observed: dict[int, int]
    factors: tuple[Factor, ...]

    def lines(self, names: Names) -> Iterator[str]:
        given = names.of_states(tuple(self.observed), list(self.observed.values()))
        goal = names.of_scope(self.output) or "the total weight"
        yield f"To find {goal}{given and ' given '}{given}, start with these factors."
        for factor in self.factors:
            yield factor.label(names)
            yield from table_lines(factor.scope, factor.logs, names)


class SumOut(NamedTuple):
    variable: int
    factors: tuple[Factor, ...]
    result: Factor

    def lines(self, names: Names) -> Iterator[str]:
        product = " × ".join(factor.label(names) for factor in self.factors) or "1"
        yield f"Sum {names.variables[self.variable]} out of {product} to get {self.result.label(names)}"
        yield from table_lines(self.result.scope, self.result.logs, names)


def solve(case: Case, settings: Settings) -> Estimate:
    results = []
    for output in case.outputs or [()]:
        (result,) = deque(eliminate(case, output, settings), maxlen=1)
        assert isinstance(result, Normalise)
        if result.log_total == -math.inf:
            return IMPOSSIBLE
        results.append(result)
    return Estimate(joined(results[: len(case.outputs)]), results[0].log_total)


def steps(case: Case, settings: Settings) -> Iterator[WorkedStep]:
    for output in case.outputs or [()]:
        yield from eliminate(case, output, settings)


def eliminate(case: Case, output: Scope, settings: Settings) -> Iterator[WorkedStep]:
    sizes, potentials = prune(case.sizes, case.potentials, output)
    observed = {
        scope[0]: int(table.argmax())
        for scope, table in potentials
        if len(scope) == 1 and scope[0] not in output and np.count_nonzero(table) == 1
    }
    fixed = {v: 0 for v, size in enumerate(sizes) if size == 1 and v not in output} | observed
    numbers = count(1)
    factors = []
    for scope, table in potentials:
        logs = logarithms(table[tuple(fixed.get(variable, slice(None)) for variable in scope)])
        if logs.ndim or logs != 0:
            factors.append(Factor(next(numbers), tuple(v for v in scope if v not in fixed), logs))
    hidden = [variable for variable in range(len(sizes)) if variable not in fixed and variable not in output]
    order, entries = smallest_first(
        sizes, [factor.scope for factor in factors], hidden, settings.memory_bytes
    )
    needed = BYTES_PER_ENTRY * (entries + math.prod(case.shape(output)))
    if needed > settings.memory_bytes:
        raise TooLarge(min(needed, 2**1000))
    yield Start(output, observed, tuple(factors))

    # Each factor waits in the bucket of the first of its variables to go (Dechter, 1999).
    turn = {variable: place for place, variable in enumerate(order)}
    buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]

    def put(factor: Factor) -> None:
        buckets[min((turn[v] for v in factor.scope if v in turn), default=len(order))].append(factor)

    for factor in factors:
        put(factor)
    for variable, bucket in zip(order, buckets, strict=False):
        scope = tuple(sorted({v for factor in bucket for v in factor.scope} - {variable}))
        result = Factor(next(numbers), scope, sum_first(multiply(sizes, bucket, (variable, *scope))))
        yield SumOut(variable, tuple(bucket), result)
        put(result)
        bucket.clear()
    yield Normalise(output, multiply(sizes, buckets[-1], output))


def multiply(sizes: Sequence[int], factors: Sequence[Factor], scope: Scope) -> Floats:
    product = np.zeros([sizes[variable] for variable in scope])
    for factor in factors:
        axes = [factor.scope.index(variable) for variable in scope if variable in factor.scope]
        product += factor.logs.transpose(axes).reshape([sizes[v] if v in factor.scope else 1 for v in scope])
    return product


def sum_first(logs: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(logs, axis=0))


def smallest_first(
    sizes: Sequence[int], scopes: Sequence[Scope], hidden: Sequence[int], most_entries: int
) -> tuple[list[int], int]:
    """An order that always makes the smallest product next, and the entries of all the products.

    It stops short once they pass the limit.
    """
    cliques = [{variable} for variable in range(len(sizes))]
    for scope in scopes:
        for variable in scope:
            cliques[variable].update(scope)

    def entries(variable: int) -> int:
        # A hub is scored again for each of its neighbours, and past this width the exact figure is no use.
        wide = len(cliques[variable]) > 64
        return 1 << 64 if wide else math.prod([sizes[other] for other in cliques[variable]])

    costs = {variable: entries(variable) for variable in hidden}
    heap = sorted((cost, variable) for variable, cost in costs.items())
    order, total = [], 0
    while heap and total <= most_entries:
        cost, variable = heapq.heappop(heap)
        if costs.get(variable) != cost:
            continue
        order.append(variable)
        total += costs.pop(variable)
        neighbours = cliques[variable] - {variable}
        for other in neighbours & costs.keys():
            cliques[other] |= neighbours
            cliques[other].remove(variable)
            costs[other] = entries(other)
            heapq.heappush(heap, (costs[other], other))
    return order, total
