"""Bucket-tree propagation in logarithms (Dechter, 1999), for likelihoods too far apart for floats.

It is dense and slow beside the junction tree, so it gets only the cases where such a likelihood counts.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from whyso.evaluate.inference import Weights
from whyso.measures.probability.junction import TooLarge
from whyso.measures.probability.methods.elimination import BYTES_PER_ENTRY, Factor, multiply, smallest_first
from whyso.measures.probability.methods.log_tables import logarithms
from whyso.measures.probability.trees import Trees


def propagate(trees: Trees, logs: Weights) -> tuple[Weights, Weights]:
    """As `Trees.run`, from the logs of the weights."""
    scopes = [*(scope for scope, _ in trees.potentials), *trees.inputs, *trees.outputs]
    budget = (trees.limits.memory_mb << 20) // BYTES_PER_ENTRY
    order, entries = smallest_first(trees.sizes, scopes, range(len(trees.sizes)), budget)
    if entries > budget:
        raise trees.too_large(TooLarge(entries * BYTES_PER_ENTRY), "name fewer goals")
    step = budget // max(entries, 1)
    parts = [_propagate(trees, order, logs[start : start + step]) for start in range(0, len(logs), step)]
    marginals, totals = zip(*parts, strict=True)
    return np.concatenate(marginals), np.concatenate(totals)


def _propagate(trees: Trees, order: Sequence[int], logs: Weights) -> tuple[Weights, Weights]:
    """The cases are one more variable, which is never summed out."""
    case, sizes = len(trees.sizes), [*trees.sizes, len(logs)]
    turn = {variable: place for place, variable in enumerate([*order, case])}
    buckets: list[list[Factor]] = [[] for _ in turn]

    def home(scope: Sequence[int]) -> int:
        return min(map(turn.__getitem__, (*scope, case)))

    def put(scope: tuple[int, ...], table: Weights) -> Factor:
        buckets[home(scope)].append(factor := Factor(0, scope, table))
        return factor

    def marginal(belief: Factor, scope: tuple[int, ...]) -> Weights:
        rest = tuple(variable for variable in belief.scope if variable not in scope)
        table = multiply(sizes, [belief], (*scope, *rest))
        return np.asarray(np.logaddexp.reduce(table, axis=tuple(range(len(scope), table.ndim))))

    for scope, table in trees.potentials:
        put(scope, logarithms(table))
    for scope, entries in zip(trees.inputs, trees.input_slices, strict=True):
        put((case, *scope), logs[:, entries].reshape([sizes[variable] for variable in (case, *scope)]))
    for scope in trees.outputs:
        put(scope, np.zeros([sizes[variable] for variable in scope]))
    beliefs, messages, total = [], [], np.zeros(len(logs))
    for variable, bucket in zip(order, buckets, strict=False):
        above = (case, *sorted({v for factor in bucket for v in factor.scope} - {variable, case}))
        beliefs.append(Factor(0, (variable, *above), multiply(sizes, bucket, (variable, *above))))
        message = np.logaddexp.reduce(beliefs[-1].logs, axis=0)
        # Taking out the largest entry keeps the digits of what is added to the message later.
        top = np.nan_to_num(message.max(axis=tuple(range(1, message.ndim)), keepdims=True), neginf=0)
        put(above, message - top)
        messages.append(message)
        total += top.ravel()
    total += multiply(sizes, buckets[-1], (case,))
    for place in reversed(range(len(order))):
        belief, above = beliefs[place], beliefs[place].scope[1:]
        given = belief.logs - np.nan_to_num(messages[place], neginf=0)
        beliefs[place] = belief._replace(
            logs=given + marginal(beliefs[home(above)], above) if above[1:] else given
        )
    found = [marginal(beliefs[home(scope)], (case, *scope)).reshape(len(logs), -1) for scope in trees.outputs]
    marginals = np.exp(np.concatenate([np.empty((len(logs), 0)), *found], axis=1))
    return marginals * (total > -np.inf)[:, None], total
