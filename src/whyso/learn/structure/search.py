"""The arcs of a network: a tree (Chow and Liu, 1968), or hill climbing with a tabu list (Glover, 1989)."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from random import Random

import numpy as np

from whyso.learn.learned import Progress
from whyso.learn.structure.constraints import Constraints
from whyso.learn.structure.scores import Members, Scores, ancestors_of, members, parents_of
from whyso.tables.columns import Mask

# A climb ends after so many moves that find nothing better. So many pairs of variables are tabu.
PATIENCE = 12
TABU_PAIRS = 12
# Each variable in turn has its arcs shaken, in at most so many rounds.
ROUNDS = 3
# Equivalent networks score alike but for rounding, which must not count as a gain.
NOISE = 1e-6


def tree(information: np.typing.NDArray[np.float64], constraints: Constraints, root: int) -> list[Members]:
    """The spanning tree of the most information, grown from the root by Prim's algorithm.

    Forbidden arcs can leave it a forest, and a required arc is added whatever else leads to its child.
    """
    size, parents = len(information), parents_of(constraints.required)
    weights = np.where(constraints.forbidden, -np.inf, information)
    inside = np.zeros(size, np.bool_)
    while not inside.all():
        waiting = ~inside & ~constraints.required[~inside].any(axis=0)
        bound = np.flatnonzero(waiting & constraints.required.any(axis=0))
        offers = np.where(inside[:, None] & waiting, weights, -np.inf)
        parent, child = map(int, np.unravel_index(offers.argmax(), offers.shape))
        if len(bound):
            child = int(bound[0])
        elif offers[parent, child] > -np.inf and constraints.max_parents:
            parents[child] = 1 << parent
        else:
            earliest = waiting & (constraints.ranks == constraints.ranks[waiting].min())
            child = root if earliest[root] else int(earliest.argmax())
        inside[child] = True
    return parents


class TabuSearch:
    def __init__(self, scores: Scores, constraints: Constraints, start: Sequence[Members]) -> None:
        self._scores = scores
        self._constraints = constraints
        self._size = size = len(start)
        self._parents = [0] * size
        self._arcs = np.zeros((size, size), np.bool_)
        self._gains = np.zeros((size, size))
        """By parent and then by child: what adding that arc gains or, if it is there, removing it."""
        for child, parents in enumerate(start):
            self._set(child, parents)

    def search(self, seed: int, progress: Progress) -> list[Members]:
        """Climb, and then again from the best so far with the arcs at one variable turned round."""
        progress("climbing", 0)
        best, top = self._climb(PATIENCE)
        random, required = Random(seed), parents_of(self._constraints.required)
        for round_ in range(ROUNDS):
            reached = top
            for done, variable in enumerate(random.sample(range(self._size), self._size)):
                progress(f"climbing again, round {round_ + 1}", done / self._size)
                self._go_to(best)
                self._shake(variable, required, random)
                found, score = self._climb(0)
                if score > top - NOISE:
                    best, top = found, score
            self._go_to(best)
            best, top = self._climb(PATIENCE)
            if top < reached + NOISE:
                break
        return best

    def _shake(self, variable: int, required: Sequence[Members], random: Random) -> None:
        """Turn arcs round so that the variable has no parents or no children, which can make no cycle."""
        forbidden, most = self._constraints.forbidden, self._constraints.max_parents
        arcs = [(parent, variable) for parent in members(self._parents[variable])]
        leaving = [(variable, child) for child in np.flatnonzero(self._arcs[variable]).tolist()]
        arcs = leaving if leaving and (not arcs or random.random() < 0.5) else arcs
        if any(required[child] >> parent & 1 for parent, child in arcs):
            return
        for parent, child in arcs:
            self._toggle(parent, child)
        for parent, child in arcs:
            has_room = self._parents[parent].bit_count() < most and self._gains[child, parent] > -np.inf
            if has_room and not forbidden[child, parent]:
                self._toggle(child, parent)

    def _climb(self, patience: int) -> tuple[list[Members], float]:
        score = sum(self._scores.family(child, parents) for child, parents in enumerate(self._parents))
        best, top, idle = list(self._parents), score, 0
        tabu: deque[tuple[int, int]] = deque(maxlen=TABU_PAIRS)
        while True:
            moves = self._moves()
            for parent, child in tabu:
                for a, b in ((parent, child), (child, parent)):
                    # A tabu move is still allowed if it leads above the best so far.
                    if score + max(moves[0, a, b], moves[1, a, b]) <= top + NOISE:
                        moves[:, a, b] = -np.inf
            # Rounded, so that ties between equivalent moves go the same way on every machine.
            reverses, parent, child = map(int, np.unravel_index(moves.round(5).argmax(), moves.shape))
            score += moves[reverses, parent, child]
            idle = 0 if score > top + NOISE else idle + 1
            if idle > patience or score == -np.inf:
                return best, top
            self._toggle(parent, child)
            if reverses:
                self._toggle(child, parent)
            if patience:
                tabu.append((parent, child))
            if not idle:
                best, top = list(self._parents), score

    def _moves(self) -> np.typing.NDArray[np.float64]:
        """The gain of adding or removing each arc, and then that of reversing it."""
        arcs, (required, forbidden, *_) = self._arcs, self._constraints
        ancestors = ancestors_of(self._parents)
        # An arc cannot be reversed if its parent also reaches its child by a longer way.
        distant = [0] * self._size
        for child, parents in enumerate(self._parents):
            for parent in members(parents):
                distant[child] |= ancestors[parent]
        can_toggle = np.where(arcs, ~required, ~forbidden & ~self._as_matrix(ancestors))
        can_reverse = arcs & ~required & ~forbidden.T & ~self._as_matrix(distant).T
        return np.where([can_toggle, can_reverse], [self._gains, self._gains + self._gains.T], -np.inf)

    def _as_matrix(self, sets: Sequence[Members]) -> Mask:
        width = -(-self._size // 8)
        packed = np.frombuffer(b"".join(each.to_bytes(width, "little") for each in sets), np.uint8)
        return np.unpackbits(packed.reshape(-1, width), 1, self._size, bitorder="little").view(np.bool_)

    def _go_to(self, network: Sequence[Members]) -> None:
        for child, parents in enumerate(network):
            if parents != self._parents[child]:
                self._set(child, parents)

    def _toggle(self, parent: int, child: int) -> None:
        self._set(child, self._parents[child] ^ 1 << parent)

    def _set(self, child: int, parents: Members) -> None:
        self._parents[child] = parents
        self._arcs[:, child] = False
        self._arcs[list(members(parents)), child] = True
        may_add = parents.bit_count() < self._constraints.max_parents
        self._gains[:, child] = self._scores.changes(child, parents, may_add)
