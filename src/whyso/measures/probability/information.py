"""How much each finding would tell about some readouts: the expected divergence of new from old belief."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from whyso.evaluate.evaluation import Evaluation
from whyso.evaluate.inference import Posterior, Weights
from whyso.ground.nodes import Node, QuantityDraw, identity
from whyso.language.types import Value
from whyso.language.values import Instance
from whyso.measures.probability.lowering import View, is_open
from whyso.measures.probability.network import Network, discrete
from whyso.measures.probability.posterior import states_by_value

MOST_COMBINATIONS = 1024
"""Past this many joint values, the information about each readout is added up instead."""


class Information(NamedTuple):
    bits: dict[Instance, float]
    entropy: float
    """What there is to learn, in bits. It is infinite for a quantity."""
    is_joint: bool
    passed_over: Collection[Instance] = ()
    """The findings of a wide network that would have taken too long to weigh."""


class Replies:
    """The values that the observable variables of a network can turn out to have, laid side by side."""

    def __init__(self, network: Network, evaluation: Evaluation) -> None:
        views = {
            o.instance: view
            for o in network.evidence.observations
            if isinstance(o.term, Node)
            and (view := network.lowered.get(o.term))
            and view.variable is not None
        }
        self.is_fixed = not any(is_open(outcome) for view in views.values() for outcome in view.outcomes)
        self.instances = list(views)
        self.variable_of = {instance: v.variable for instance, v in views.items() if v.variable is not None}
        sizes = {view.variable: len(view.outcomes) for view in views.values() if view.variable is not None}
        self.variables = tuple(sizes)
        self.sizes = sizes
        starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
        self.values: list[Value] = []
        owners, firsts = [], []
        columns: list[int] = []
        for owner, view in enumerate(views.values()):
            assert view.variable is not None
            for value, states in states_by_value(view, evaluation):
                # Nobody can report that a finding has no value.
                if value is not None:
                    self.values.append(value)
                    owners.append(owner)
                    firsts.append(len(columns))
                    columns += [starts[view.variable] + state for state in states]
        self.owners, self._firsts, self._columns = (np.array(x, np.intp) for x in (owners, firsts, columns))

    def chances(self, marginals: Weights) -> Weights:
        return np.add.reduceat(marginals[:, self._columns], self._firsts, axis=1)


_replies: WeakKeyDictionary[Network, Replies] = WeakKeyDictionary()


def _replies_of(network: Network, evaluation: Evaluation) -> Replies:
    replies = _replies.get(network) or Replies(network, evaluation)
    if replies.is_fixed:
        _replies[network] = replies
    return replies


def _indicators(posterior: Posterior, readout: Node, view: View) -> Weights:
    """A row for each value that still has a chance, with 1 in the states that give it."""
    possible = set(map(identity, posterior.possible_values(readout)))
    groups = [
        own for value, own in states_by_value(view, posterior.evaluation) if identity(value) in possible
    ]
    marks = np.zeros((len(groups), len(view.outcomes)))
    for row, states in enumerate(groups):
        marks[row, states] = 1
    return marks


def _under_suppositions(
    network: Network,
    replies: Replies,
    supposed: Sequence[int],
    weights: Weights,
    wanted: Callable[[], Collection[Instance]],
    is_hurried: bool,
) -> tuple[Weights, Weights, list[Instance]]:
    """For each line of weights, the chance of each reply and the log of its total; and what was passed over.

    In a wide network only the `wanted` findings get chances, and the others 0.
    """
    trees = network.trees.probing(supposed, [(variable,) for variable in replies.variables])
    if network.trees.is_narrow:
        marginals, log_weights = trees.run(weights)
        return replies.chances(marginals), log_weights, []
    among = wanted()
    own = {finding: variable for finding, variable in replies.variable_of.items() if finding in among}
    with trees.pruned(weights) as subnetworks:
        found, log_weights = subnetworks.marginals(list(dict.fromkeys(own.values())), is_hurried)
    parts = [found.get(v, np.zeros((len(weights), size))) for v, size in replies.sizes.items()]
    passed_over = [finding for finding, variable in own.items() if variable not in found]
    return replies.chances(np.concatenate(parts, axis=1)), log_weights, passed_over


def reply_chances(posterior: Posterior, wanted: Collection[Instance]) -> dict[Instance, dict[Value, float]]:
    """For one case: the chance of each possible reply to these, or more. A measurement has a grid."""
    if _has_quantities(posterior):
        from whyso.measures.probability.continuous import replies as measured

        return measured.reply_chances(posterior)
    network = discrete(posterior.inference)
    replies = _replies_of(network, posterior.evaluation)
    found: dict[Instance, dict[Value, float]] = {instance: {} for instance in replies.instances}
    if replies.values:
        weights = network.weights(posterior.evaluation)
        (chances,), *_ = _under_suppositions(network, replies, (), weights, lambda: wanted, is_hurried=False)
        for owner, value, chance in zip(replies.owners, replies.values, chances.tolist(), strict=True):
            if chance > 0:
                found[replies.instances[owner]][value] = chance
    return found


def _has_quantities(posterior: Posterior) -> bool:
    step = posterior.inference
    return not isinstance(step, Network) and QuantityDraw in map(type, step.nodes)


def information(
    posterior: Posterior,
    readouts: Sequence[Node],
    connected: Callable[[], Collection[Instance]],
    chances: Callable[[], Mapping[Instance, dict[Value, float]]],
) -> Information:
    """For one case. A batch over the values of the readouts gives every finding's chances under each.

    Among quantities each reply is supposed in turn instead, from the `chances` of the `connected` findings.
    """
    if _has_quantities(posterior):
        from whyso.measures.probability.continuous import replies as measured

        return Information(*measured.information(posterior, readouts, chances()), len(readouts) == 1)
    network = discrete(posterior.inference)
    replies = _replies_of(network, posterior.evaluation)
    views = {r: view for r in readouts if (view := network.views[r]).variable is not None}
    if not (views and replies.values):
        return Information({}, 0, True)
    marks = [_indicators(posterior, readout, view) for readout, view in views.items()]
    counts = [len(own) for own in marks]
    is_joint = len(marks) == 1 or prod(counts) <= MOST_COMBINATIONS
    if is_joint:
        picks = np.indices(counts).reshape(len(counts), -1)
        supposed = [own[pick] for own, pick in zip(marks, picks, strict=True)]
        blocks = [slice(0, prod(counts))]
    else:
        ends = np.cumsum(counts).tolist()
        blocks = [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
        supposed = [np.ones((ends[-1], own.shape[1])) for own in marks]
        for rows, block, own in zip(supposed, blocks, marks, strict=True):
            rows[block] = own
    weights = np.repeat(network.weights(posterior.evaluation), blocks[-1].stop, axis=0)
    given, log_weights, passed_over = _under_suppositions(
        network,
        replies,
        [view.variable for view in views.values() if view.variable is not None],
        np.concatenate([weights, *supposed], axis=1),
        connected,
        is_hurried=True,
    )
    gains, entropy = np.zeros(len(replies.values)), 0.0
    for block in blocks:
        prior = np.exp(log_weights[block] - log_weights[block].max())
        prior /= prior.sum()
        gains += prior @ (given[block] * (_log2(given[block]) - _log2(prior @ given[block])))
        entropy -= float(prior @ _log2(prior))
    bits = np.bincount(replies.owners, gains, len(replies.instances))
    return Information(
        dict(zip(replies.instances, bits.tolist(), strict=True)), entropy, is_joint, passed_over
    )


def _log2(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """0 where there is no chance, since such a term is always multiplied by 0."""
    return np.log2(np.where(chances > 0, chances, 1))
