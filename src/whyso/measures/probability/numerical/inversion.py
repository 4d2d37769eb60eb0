"""Evidence on a quantity. No world would hit a stated value, so one draw is solved for and weighed instead.

For `total = a + b` with a total of 500, `a` is drawn, `b` is set to `500 - a`, and the world is weighed by
the density of `b` there. The way from the quantity down to such draws is a *route*.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.evaluation import Evaluation
from whyso.ground.nodes import (
    FunctionCall,
    Node,
    Noise,
    QuantityDraw,
    Term,
    Verdict,
    When,
    is_call,
    is_random,
)
from whyso.language.distributions import Floats
from whyso.language.graphs import reachable
from whyso.measures.probability.numerical.draws import UNBOUNDED, parameters_of
from whyso.measures.probability.posterior import floats
from whyso.tables.columns import KNOWN, NO_VALUE, Mask

DEEPEST = 120
# A measurement is sharp if its mean varies so many times more than its noise.
SHARP = 3
ROUNDINGS = ("round", "round_even", "floor", "ceil")
EXTREMES = {"min": np.less, "min_of": np.less, "max": np.greater, "max_of": np.greater}
INVERSES: dict[str, Callable[[Floats], tuple[Floats, Floats | float]]] = {
    # The operand that gives a result, and its derivative by the result.
    "within": lambda y: (y, 1.0),
    "negative": lambda y: (-y, 1.0),
    "exp": lambda y: (np.log(y), 1 / y),
    "log": lambda y: (np.exp(y), np.exp(y)),
    "log10": lambda y: (10**y, 10**y * np.log(10)),
    "sqrt": lambda y: (np.where(y < 0, np.nan, y**2), 2 * y),
}


Spreads = Mapping[Term | Noise, float]
"""How widely each number varies, and each normal or lognormal draw about its mean."""


class Route(NamedTuple):
    node: Node
    branches: tuple[tuple[int, Route], ...] = ()
    """Places among the node's children. Each takes the worlds that the earlier ones leave."""
    is_total: bool = False
    """It takes every world, because the quantity has no value with a chance of its own."""

    @property
    def ends(self) -> list[Node]:
        return [draw for _, branch in self.branches for draw in branch.ends] or [self.node]

    @property
    def is_deep(self) -> bool:
        return any(isinstance(self.node, QuantityDraw) or branch.is_deep for _, branch in self.branches)


def _value_parts(node: Node) -> Sequence[Term]:
    """The children whose values go into its own, as opposed to those that only choose."""
    if isinstance(node, Verdict):
        return node.children[::3]
    if isinstance(node, FunctionCall) and not node.function.is_comparison:
        return () if node.function.name in (*ROUNDINGS, "indicator", "has_value") else node.children
    return node.children[1:] if isinstance(node, When) else ()


class Router:
    def __init__(self, nodes: Sequence[Node], observed: Collection[Term], is_deep: bool) -> None:
        """If it `is_deep`, the noise of a sharp measurement is drawn, and what it measures is solved for."""
        self._is_deep = is_deep
        self.dense: set[Term] = set()
        """The quantities that have a density in some worlds, once their observed parts are given."""
        self._observed = observed
        for node in nodes:
            if isinstance(node, QuantityDraw):
                if not (node.noise.family.is_count or _is_constant(node)):
                    self.dense.add(node)
            elif any(map(self._varies, _value_parts(node))):
                self.dense.add(node)

    def _varies(self, term: Term) -> bool:
        return term in self.dense and term not in self._observed

    def route(self, term: Node, fresh: Collection[Node], spread: Spreads) -> Route | None:
        """It ends in `fresh` draws, which no earlier evidence rests on. Of a sum, it takes the widest."""

        def behind(terms: Sequence[Term]) -> set[Node]:
            def parts(node: Node) -> list[Node]:
                return [] if is_call(node, "has_value") else [c for c in node.below if c in fresh]

            return set(reachable([each for each in terms if isinstance(each, Node) and each in fresh], parts))

        def down(node: Term, free: set[Node], depth: int) -> Route | None:
            if not isinstance(node, Node) or node not in free or depth > DEEPEST:
                return None
            if isinstance(node, QuantityDraw):
                # A parameter that is computed may leave it no spread.
                limited = node.children[node.noise.family.first_limited :]
                is_total = node in self.dense and not any(isinstance(each, Node) for each in limited)
                mean = node.children[0]
                is_sharp = spread.get(node.noise, 0) * SHARP < spread.get(mean, 0) and self._varies(mean)
                if self._is_deep and node.noise.family.name in UNBOUNDED and is_sharp:
                    if route := down(mean, free - behind(limited), depth + 1):
                        return Route(node, ((0, route),), is_total)
                return Route(node, (), is_total)
            children = node.children
            if isinstance(node, Verdict | When):
                places = range(0, len(children), 3) if isinstance(node, Verdict) else range(1, 2)
                free = free - behind([c for place, c in enumerate(children) if place not in places])
                found = {place: down(children[place], free, depth + 1) for place in places}
                if any(route is None and self._varies(children[place]) for place, route in found.items()):
                    return None
                branches = tuple((place, route) for place, route in found.items() if route)
                is_total = all(children[p] is None or (r and r.is_total) for p, r in found.items())
                return Route(node, branches, is_total) if branches else None
            name = node.function.name if isinstance(node, FunctionCall) else ""
            varying = [place for place, child in enumerate(children) if self._varies(child)]
            if name not in ("+", "sum_of", "*", "/", *INVERSES) and not (
                name in EXTREMES and len(varying) == 1
            ):
                return None
            solved = []
            for place in sorted(varying, key=lambda place: -spread.get(children[place], 0)):
                others = behind([*children[:place], *children[place + 1 :]])
                if route := down(children[place], free - others, depth + 1):
                    solved.append((place, route))
                    if route.is_total and not (name == "sum_of" and route.node.may_lack):
                        return Route(node, tuple(solved), name in ("+", "sum_of", *INVERSES))
            return Route(node, tuple(solved)) if solved and len(solved) == len(varying) else None

        return down(term, set(fresh), 0) if is_random(term) else None


def _is_constant(draw: QuantityDraw) -> bool:
    family = draw.noise.family
    limited = draw.children[family.first_limited :]
    if any(isinstance(each, Node) for each in limited):
        return False
    return bool(family.sd(*[0] * family.first_limited, *limited) == 0)  # type: ignore[arg-type]


class Inversion:
    """The draws that give a quantity its stated value, in the worlds where there are any."""

    def __init__(self, worlds: Evaluation, route: Route | None, target: float) -> None:
        self._worlds = worlds
        self.logs: Floats = np.zeros(1)
        self.is_solved: Mask = logic.NOWHERE
        self.is_count: Mask = logic.NOWHERE
        """Where the weight is a chance, and not a density."""
        self.values: list[tuple[Node, Mask, Floats]] = []
        if route:
            with np.errstate(all="ignore"):
                self._solve(route, np.full(1, target), np.zeros(1), logic.EVERYWHERE, True)

    def _solve(self, route: Route, target: Floats, log_slope: Floats, rows: Mask, is_direct: bool) -> None:
        node, column = route.node, self._worlds.column
        if isinstance(node, QuantityDraw):
            family, (parameters, _) = node.noise.family, parameters_of(node, self._worlds)
            if family.is_count and not is_direct:
                return
            for _, branch in route.branches:
                drawn, wanted, log_scale = floats(column(node)), target, log_slope
                if family.name == "lognormal":
                    drawn, wanted, log_scale = np.log(drawn), np.log(target), log_slope - np.log(target)
                self._solve(branch, wanted - (drawn - parameters[0]), log_scale, rows, False)
            rows = rows & ~self.is_solved & column(node).where(KNOWN) & (family.sd(*parameters) != 0)
            logs = family.log_density(target, *parameters) + log_slope
            self.logs = np.where(
                rows, np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf, posinf=700), self.logs
            )
            self.is_solved = self.is_solved | rows
            self.is_count = self.is_count | (rows & family.is_count)
            self.values.append((node, rows & np.isfinite(logs), target))
            return
        parts = list(map(column, node.children))
        for place, branch in route.branches:
            if isinstance(node, FunctionCall):
                own, slope, counts = self._operand(node, place, target)
                is_plain = is_direct and node.function.name == "within"
                self._solve(branch, own, log_slope + np.log(np.abs(slope)), rows & counts, is_plain)
                continue
            if isinstance(node, When):
                counts = logic.holds(parts[0])
            else:
                stands = [
                    logic.holds(f) & logic.fails(b) for f, b in zip(parts[1::3], parts[2::3], strict=True)
                ]
                counts = stands[place // 3 - 1] if place else ~logic.anywhere(stands)
            self._solve(branch, target, log_slope, rows & counts, is_direct)

    def _operand(self, call: FunctionCall, place: int, target: Floats) -> tuple[Floats, Floats | float, Mask]:
        """The operand that gives the target, its derivative by the target, and where it has a say."""
        name = call.function.name
        if name in INVERSES:
            return *INVERSES[name](target), logic.EVERYWHERE
        others = [self._worlds.column(child) for at, child in enumerate(call.children) if at != place]
        if name in EXTREMES:
            bounds = (~(EXTREMES[name](target, floats(each)) | each.where(NO_VALUE)) for each in others)
            return target, 1.0, ~logic.anywhere(bounds)
        rest = sum((np.where(each.where(NO_VALUE), 0, floats(each)) for each in others), np.zeros(1))
        if name == "*":
            return target / rest, 1 / rest, rest != 0
        if name == "/":
            return (rest / target, rest / target**2, rest != 0) if place else (target * rest, rest, rest != 0)
        return target - rest, 1.0, logic.EVERYWHERE
