"""Questions about several goals at once: their joint distribution and their most probable values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from whyso.engine.answers import Answers
from whyso.engine.readings import as_json, plain, rekeyed
from whyso.explain.phrases import probability_text, statement
from whyso.explain.tree import Explanation, Role
from whyso.graphical.goal_variables import by_network
from whyso.language.errors import LimitError
from whyso.language.types import Value, shown
from whyso.language.values import values_in_order
from whyso.measures.probability.exact import compiled
from whyso.measures.probability.methods.log_tables import written as from_logarithm
from whyso.measures.probability.most_likely import most_likely as maximise

MOST_JOINT_ROWS = 1_000_000
Row = tuple[Value | None, ...]


class MostLikely(Mapping[str, Value | None]):
    """A mapping from each goal to its value in the most probable joint assignment."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self.log_probability = 0.0
        """The natural logarithm of `probability`, which is still right where that underflows to 0."""
        found: dict[str, Value | None] = {}
        for model in by_network(answers):
            with model.within_memory() as budget:
                best = maximise(
                    model.sizes, model.potentials, model.inputs, model.variables, model.weights, budget
                )
            self.log_probability += best.log_probability
            found.update(zip(model.keys, map(list.__getitem__, model.values, best.states), strict=True))
        self._values = {key: found[key] if key in found else answers[key].value for key in answers}

    @property
    def probability(self) -> float:
        """The probability of these values together, given the case."""
        return math.exp(self.log_probability)

    def __getitem__(self, goal: str) -> Value | None:
        value: Value | None = plain(self._values[self._answers[goal].goal])
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def to_dict(self) -> dict[str, Any]:
        """The assignment as JSON values."""
        answers = {
            k: {"value": as_json(value), "missing": self._answers[k].missing}
            for k, value in self._values.items()
        }
        return {"answers": answers, "probability": self.probability, "exact": True}

    def explain(self) -> Explanation:
        """Each value beside its probability on its own, which another value may well exceed."""

        def because() -> Iterator[Explanation]:
            for goal, value in self._values.items():
                answer = self._answers[goal]
                alone = answer.explain()
                if "probability" in answer.fields and value is not None:
                    chances = answer.probability
                    by_value = chances if isinstance(chances, dict) else {True: chances, False: 1 - chances}
                    own = by_value[plain(value)]
                    text = f"{statement(goal, value)}; on its own, with probability {probability_text(own)}"
                    yield Explanation(Role.CONCLUSION, text, [alone].copy)
                else:
                    yield alone

        return Explanation(Role.CONCLUSION, f"the most probable values, {self._together}", because)

    @property
    def _together(self) -> str:
        return f"together with probability {from_logarithm(self.log_probability)}"

    def __str__(self) -> str:
        return "\n".join([*(statement(*entry) for entry in self._values.items()), self._together])

    def __repr__(self) -> str:
        return f"MostLikely({self._values!r}, probability={self.probability!r})"


class Joint(Mapping[Row, float]):
    """A mapping from each combination of the goals' values to its probability."""

    def __init__(self, answers: Answers) -> None:
        models = by_network(answers)
        values = [values for model in models for values in model.values]
        if (size := math.prod(map(len, values))) > MOST_JOINT_ROWS:
            cause = f"the joint distribution has {size:,} rows, and the limit is {MOST_JOINT_ROWS:,}"
            raise LimitError(cause, hint="name fewer goals, or ask for their most likely values")
        chances = np.ones(1)
        for model in models:
            with model.within_memory() as budget:
                engine = compiled(
                    model.sizes, model.potentials, model.inputs, [tuple(model.variables)], budget
                )
            chances = np.outer(chances, engine.run(model.weights)[0][0]).ravel()
        keys = [key for model in models for key in model.keys]
        self.goals = tuple(answers)
        """The goals, in the order of the values in each key."""
        certain = {key: answers[key].value for key in self.goals if key not in keys}
        found: dict[Row, float] = {}
        for row, chance in zip(product(*values), chances.tolist(), strict=True):
            # To have no value is an outcome worth a row only where it can happen.
            if chance or None not in row:
                known = certain | dict(zip(keys, row, strict=True))
                found[tuple(map(known.__getitem__, self.goals))] = chance
        ranks = []
        for goal, column in zip(self.goals, zip(*found, strict=True), strict=True):
            in_order = values_in_order(answers.goals[goal].type, set(column) - {None})
            ranks.append({value: rank for rank, value in enumerate([*in_order, None])})
        rows = sorted(found, key=lambda row: list(map(dict.__getitem__, ranks, row)))
        self._chances = {row: found[row] for row in rows}

    @cached_property
    def _by_floats(self) -> dict[Row, float]:
        return rekeyed(self._chances, lambda row: tuple(map(plain, row)))

    def __getitem__(self, values: Row) -> float:
        return self._by_floats[values]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._by_floats)

    def __len__(self) -> int:
        return len(self._by_floats)

    def labelled(self) -> list[tuple[list[str], float, str]]:
        """Each row's values as text, its probability, and that as a figure."""
        return [
            (["none" if v is None else shown(v) for v in row], p, probability_text(p))
            for row, p in self._chances.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The distribution as JSON values."""
        rows = [{"values": list(map(as_json, row)), "probability": p} for row, p in self._chances.items()]
        return {"goals": list(self.goals), "joint": rows, "exact": True}

    def __repr__(self) -> str:
        return f"Joint({self.goals!r}, {self._chances!r})"
