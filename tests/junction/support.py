"""Factor graphs to test with, and their judge: a list of every world."""

import math
from typing import NamedTuple

import numpy as np

from whyso.measures.probability.junction import JunctionTree, Potential

MEMORY = 1 << 30
NO_INPUTS = np.empty((1, 0))


def gate(function, *sizes):
    table = np.zeros((*sizes, 2))
    for states in np.ndindex(*sizes):
        table[(*states, int(function(*states)))] = 1
    return table


AND, OR, XOR = (gate(function, 2, 2) for function in (min, max, lambda a, b: a != b))


class Model(NamedTuple):
    sizes: list
    potentials: list
    inputs: list
    outputs: list

    def build(self, memory=MEMORY):
        return JunctionTree(*self, memory)

    def shape(self, scope):
        return tuple(self.sizes[variable] for variable in scope)

    def random_cases(self, random, count):
        weights = random.random((count, sum(math.prod(self.shape(scope)) for scope in self.inputs)))
        return weights * (random.random(weights.shape) > 0.15)


def by_enumeration(model, case):
    """Works in logarithms, so that it can judge extreme weights too."""
    worlds = np.indices(model.sizes).reshape(len(model.sizes), math.prod(model.sizes))
    factors, taken = list(model.potentials), 0
    for scope in model.inputs:
        entries = math.prod(model.shape(scope))
        factors.append((scope, case[taken : taken + entries].reshape(model.shape(scope))))
        taken += entries
    logs = np.zeros(worlds.shape[1])
    with np.errstate(divide="ignore"):
        for scope, weights in factors:
            logs += np.log(weights[tuple(worlds[list(scope)])])
    log_total = np.logaddexp.reduce(logs)
    chances = np.exp(logs - log_total) if log_total > -np.inf else np.zeros_like(logs)
    posteriors = []
    for scope in model.outputs:
        entry = np.zeros(len(logs), int)
        for variable in scope:
            entry = entry * model.sizes[variable] + worlds[variable]
        posteriors.extend(np.bincount(entry, chances, math.prod(model.shape(scope))))
    return posteriors, log_total


def random_model(random, decades=0):
    sizes = random.choice([1, 2, 2, 2, 3, 3, 5], random.integers(10)).tolist()

    def scopes(most, longest):
        lengths = random.integers(longest + 1, size=random.integers(most + 1))
        return [tuple(random.permutation(len(sizes))[:length].tolist()) for length in lengths]

    potentials, zeros = [], random.choice([0, 0.05, 0.3])
    for scope in scopes(random.choice([6, 30]), 4):
        shape = [sizes[variable] for variable in scope]
        weights = random.random(shape) * 10 ** random.uniform(-decades, decades, shape)
        weights = np.where(random.random() < 0.3, 1.0, weights)
        allowed = random.random(shape) >= zeros * (weights.size > 3 or random.random() < 0.3)
        potentials.append(Potential(scope, np.asarray(weights * allowed)))
    return Model(sizes, potentials, scopes(4, 2), scopes(8, 3))


def grid(side, random):
    cells = np.arange(side * side).reshape(side, side)
    pairs = [*zip(cells[1:].flat, cells[:-1].flat, strict=True)]
    pairs += zip(cells[:, 1:].flat, cells[:, :-1].flat, strict=True)
    potentials = [Potential(pair, 0.1 + random.random((2, 2))) for pair in pairs]
    return Model([2] * cells.size, potentials, [(0,), (5,)], [(3,), (cells.size - 1,)])


def one_hot_walk(places, moves, random):
    """A walk on a ring, with a Boolean for each place at each time. Returns the final chances too."""
    chances = random.dirichlet(np.ones(places))
    sizes, potentials = [places], [Potential((0,), chances)]

    def add(table, *inputs):
        sizes.append(table.shape[-1])
        potentials.append(Potential((*inputs, len(sizes) - 1), table))
        return len(sizes) - 1

    at = [add(gate(lambda state, place=place: state == place, places), 0) for place in range(places)]
    stays = gate(lambda here, coin: here and not coin, 2, 2)
    for _ in range(moves):
        heads, stride = random.random(), random.integers(1, places)
        coin = add(np.array([1 - heads, heads]))
        at = [add(OR, add(stays, at[i], coin), add(AND, at[i - stride], coin)) for i in range(places)]
        chances = (1 - heads) * chances + heads * np.roll(chances, stride)
    return Model(sizes, potentials, [], [(variable,) for variable in at]), chances


def random_circuit(random):
    potentials = [Potential((choice,), random.dirichlet([1, 1])) for choice in range(5)]
    for output in range(5, 13):
        first, second = random.permutation(output)[:2].tolist()
        potentials.append(Potential((first, second, output), (AND, OR, XOR)[random.integers(3)]))
    potentials += [Potential((observed,), np.eye(2)[random.integers(2)]) for observed in (9, 12)]
    return Model([2] * 13, potentials, [(7,)], [(variable,) for variable in range(13)])


def random_network(random, most_parents=3):
    """Some tables are functions, and some have zeros."""
    sizes, potentials = random.integers(2, 4, 8).tolist(), []
    for child, size in enumerate(sizes):
        parents = random.permutation(child)[: random.integers(most_parents + 1)].tolist()
        shape = [sizes[parent] for parent in parents]
        table = random.dirichlet(np.ones(size), shape)
        table *= table >= table.max(axis=-1, keepdims=True) * random.choice([0, 0, 0.3, 1 if parents else 0])
        potentials.append(Potential((*parents, child), table / table.sum(axis=-1, keepdims=True)))
    observed = [(variable,) for variable in random.permutation(8)[:3].tolist()]
    return Model(sizes, potentials, observed, [(variable,) for variable in range(8)])


def reachability(side):
    """Whether the far corner of a grid is reached, when each step right or down is open by chance."""
    coin = np.array([0.4, 0.6])
    potentials, reached = [Potential((0,), coin)], {(0, 0): 0}

    def add(table, *inputs):
        potentials.append(Potential((*inputs, len(potentials)), table))
        return len(potentials) - 1

    for i, j in list(np.ndindex(side, side))[1:]:
        ways = [add(AND, reached[cell], add(coin)) for cell in [(i - 1, j), (i, j - 1)] if cell in reached]
        reached[i, j] = add(OR, *ways) if len(ways) == 2 else ways[0]
    return Model([2] * len(potentials), potentials, [], [(len(potentials) - 1,)])
