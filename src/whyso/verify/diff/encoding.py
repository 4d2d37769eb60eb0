"""The terms of both models as formulas in which nothing is vague, so that "unsatisfiable" is a proof.

What z3 cannot work out is some function of its operands: equal operands give equal results (Ackermann, 1954).
That covers all arithmetic on approximate numbers too, since floats do not obey the laws of fractions.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from time import monotonic

from whyso.evaluate.symbolic.formulas import BOOL, FALSE, TRUE, ZERO, Formula, real
from whyso.evaluate.symbolic.values import Inexpressible, Symbolic
from whyso.ground.nodes import Fault, FunctionCall, Node, Term, Undecided, is_condition, may_lack
from whyso.language.builtins import BUILTINS, Builtin
from whyso.language.builtins.entry import Floats
from whyso.language.python_functions import PythonFunction
from whyso.language.types import ANY, DATE, NUMBER, YES_NO, Approximate, Type, shown
from whyso.language.values import Instance
from whyso.verify.diff.grounders import Member, Opaque, OverMembers, unwrapped
from whyso.verify.diff.pair import SharedCases
from whyso.verify.diff.totals import Totals
from whyso.verify.search import OutOfTime
from whyso.verify.symbolic import arithmetic
from whyso.verify.symbolic.encoding import Encoded, Encoder
from whyso.verify.symbolic.solver import Solution, Solver

ROUNDING = frozenset({"round", "round_even", "floor", "ceil"})
SHIFTING = ROUNDING - {"round_even"}
# The pairs grow with the square of this. Leaving some out can only lose a proof.
MOST_CONGRUENT, MOST_SHIFTS = 40, 8
SECONDS_FOR_A_LEMMA = 2.0


class ProofEncoder(Encoder):
    """If `is_coarse`, rounding, the calendar and products are opaque too. z3 is then far quicker."""

    space: SharedCases

    def __init__(self, space: SharedCases, deadline: float, is_coarse: bool) -> None:
        super().__init__(space)
        self.deadline, self.is_coarse = deadline, is_coarse
        self.values.stand_ins = ()
        self._solver = Solver(self.values)
        self._approximate: set[Node] = set()
        self._applications: dict[object, dict[tuple[Symbolic, ...], Encoded]] = {}
        self._aggregates: dict[object, list[tuple[Sequence[Encoded], Encoded]]] = {}
        self._totals: dict[object, Totals] = {}
        self._roundings: dict[object, dict[Formula, Formula]] | None = None
        """Once helpers are merged: the result for each operand, by the function and its places."""

    def solve(self, formula: Formula, seconds: float, wanted: Sequence[Symbolic] = ()) -> Solution:
        left = self.deadline - monotonic()
        if left <= 0:
            raise OutOfTime
        return self._solver.solve(formula, min(seconds, left), wanted)

    def same(self, one: Symbolic, other: Symbolic, if_unlike: Formula = FALSE) -> Formula:
        """Equal in state and value. `if_unlike` is the answer where a code meets a number or a date."""
        values = self.values
        if one == other:
            return TRUE
        states = zip(
            (one.lacks, one.unknown, one.fault), (other.lacks, other.unknown, other.fault), strict=True
        )
        try:
            is_equal = values.equal(one, other)
        except Inexpressible:
            is_equal = if_unlike
        return values.all(
            *(values.test("=", a, b) for a, b in states if a != b),
            values.implies(values.known(one), is_equal),
        )

    def merge_helpers(self, old: Mapping[Instance, Node], new: Mapping[Instance, Node]) -> None:
        """Where a helper of one name is proved the same in both models, give both the old one's formula.

        All that rests on it then reads alike, and z3 need not find the same proof again inside a large one.
        This is the last resort, so from here on z3 is also given the laws of rounding, which slow it down.
        """

        def key(instance: Instance) -> tuple[object, ...]:
            return instance.name, *(self.encoded(each).value for each in unwrapped(instance.arguments))

        self._roundings = {}
        values, counterparts = self.values, {key(instance): node for instance, node in old.items()}
        for instance, node in new.items():
            if (other := counterparts.get(key(instance))) is None:
                continue
            kept, own = self.encoded(other), self.encoded(node)
            # Floats that count as equal may still differ in what is computed from them.
            if kept.value != own.value and self._approximate.isdisjoint((other, node)):
                premises = values.all(kept.premises, own.premises)
                differ = values.all(values.none(self.same(kept.value, own.value)), premises)
                if self.solve(differ, SECONDS_FOR_A_LEMMA).exists is False:
                    self._nodes[node] = kept._replace(premises=premises)

    def has_met(self, instance: Instance) -> bool:
        return self.space.pattern(instance) in self._inputs

    def input(self, instance: Instance) -> Encoded:
        instance = self.space.pattern(instance)
        if instance not in self._inputs:
            operands = [self.encoded(argument) for argument in unwrapped(instance.arguments)]
            self._inputs[instance] = self._applied(
                ("input", instance.name), operands, lambda: self._new_input(instance)._replace(is_exact=False)
            )
        return self._inputs[instance]

    def _any_value(self, declared: Type) -> tuple[Symbolic, Formula]:
        return self.values.of_type(declared)

    def _encode(self, node: Node) -> Encoded:
        parts = list(map(self.encoded, node.children))
        is_approximate = any(map(self._is_approximate, node.children))
        if isinstance(node, Member):
            return self._applied(
                (Member, node.index, node.type), [], lambda: Encoded(*self.values.of_type(node.type))
            )
        if isinstance(node, OverMembers):
            found = self._over_members(node, parts, is_approximate)
        elif isinstance(node, Opaque):
            found, is_approximate = self._applied(node.key, parts, lambda: self._anything(node.type)), True
        elif isinstance(node, FunctionCall):
            found, is_approximate = self._call(node, parts, is_approximate)
        elif isinstance(node, Undecided):
            found = self._anything(ANY)
        elif isinstance(node, Fault):
            found = Encoded(Symbolic(fault=TRUE))
        elif (found := super()._encode(node)).is_vague:
            declared = YES_NO if is_condition(node) else ANY
            found = self._applied(type(node), parts, lambda: self._anything(declared))
        if is_approximate and (
            found.value.amount or any(type(v) is not bool for v, _ in found.value.options)
        ):
            self._approximate.add(node)
        return found

    def _is_approximate(self, term: Term) -> bool:
        return term in self._approximate if isinstance(term, Node) else type(term) is Approximate

    def _call(self, node: FunctionCall, parts: list[Encoded], is_approximate: bool) -> tuple[Encoded, bool]:
        """Its result, and whether that may be approximate."""
        function, values = node.function, self.values
        is_hard = self.is_coarse and _is_hard(function, parts)
        is_opaque = (is_approximate or is_hard) and function.name != "has_value"
        if node.children and isinstance(python := node.children[0], PythonFunction):
            key: object = python.function, python.result
            return self._applied(key, parts[1:], lambda: self._anything(python.result)), False

        if function.name == "same_text":
            function, parts = BUILTINS["="], list(map(self._folded, parts))

        def result() -> Encoded:
            values.premises, values.is_exact = [], True
            operands = [part.value for part in parts]
            try:
                value = arithmetic.apply(
                    values, _without_formula(function) if is_opaque else function, operands
                )
            except Inexpressible:
                return self._anything(YES_NO if function.is_comparison else function.signature.result)
            if value.fault != FALSE and function.is_strict:
                value = self._without_avoidable_faults(node, value, parts)
            return Encoded(value, values.all(*values.premises), is_exact=values.is_exact)

        # Beside an unknown operand, it matters to a fault whether that operand may have no value.
        keyed = [
            (p, p.value.unknown != FALSE and may_lack(c)) for p, c in zip(parts, node.children, strict=True)
        ]
        if function.name in ("+", "*") and len(parts) == 2:
            keyed.sort(key=lambda pair: pair[0].value.amount)
        key = function, is_opaque, is_approximate, *(lacks for _, lacks in keyed)
        found = self._applied(key, [part for part, _ in keyed], result)
        if function.name in SHIFTING and found.is_exact and not parts[0].value.is_coded:
            found = self._with_shifts(node, parts[0].value, found)
        if function.name in ROUNDING or function.signature.result.whole:
            return found, False
        is_approximate |= function.floats is Floats.APPROXIMATE or _is_root(function, parts)
        return found, is_approximate or any(type(option) is Approximate for option, _ in found.value.options)

    def _with_shifts(self, node: FunctionCall, operand: Symbolic, found: Encoded) -> Encoded:
        """With the law that `floor(x + 7) = floor(x) + 7`. Left to itself, z3 tries each whole x in turn."""
        values, places = self.values, node.children[1] if len(node.children) > 1 else 0
        x, result = operand.amount, found.value.amount
        if self._roundings is None or type(places) is not int or places < 0 or not (x and result):
            return found
        earlier, laws = self._roundings.setdefault((node.function.name, places), {}), []
        for y, other in [] if x in earlier else list(earlier.items())[-MOST_SHIFTS:]:
            shift = values.number("-", x, y)
            is_whole = values.test("is_int", values.number("*", shift, real(10**places)))
            # Halves go away from zero, so the law holds only on one side of it.
            are_positive = (values.test(">=", each, ZERO) for each in (x, y))
            follows = values.test("=", shift, values.number("-", result, other))
            laws.append(values.implies(values.all(is_whole, *are_positive), follows))
        earlier[x] = result
        return found._replace(premises=values.all(found.premises, *laws))

    def _folded(self, text: Encoded) -> Encoded:
        """The text in lower case."""
        values, value = self.values, text.value
        if not value.amount:
            options = values.gathered((shown(option).casefold(), when) for option, when in value.options)
            return text._replace(value=value._replace(options=options))

        def result() -> Encoded:
            folded, _ = values.of_type(ANY)
            wish = values.equal(folded, value) if value.is_coded else TRUE
            return Encoded(folded.in_state_of(value), wishes=wish, is_exact=False)

        return self._applied("folded", [text], result)

    def _applied(self, key: object, operands: Sequence[Encoded], result: Callable[[], Encoded]) -> Encoded:
        """The same result for the same operands and, unless it is exact, for equal ones."""
        values, earlier = self.values, self._applications.setdefault(key, {})
        own = tuple([operand.value for operand in operands])
        if own not in earlier:
            made = result()
            others = [] if made.is_exact else list(earlier.items())[-MOST_CONGRUENT:]
            laws = (
                values.implies(
                    values.all(*map(self.same, own, other)), self.same(made.value, found.value, TRUE)
                )
                for other, found in others
                if len(other) == len(own)
            )
            earlier[own] = made._replace(premises=values.all(made.premises, *laws))
        found = earlier[own]
        return found._replace(
            premises=values.all(found.premises, *(operand.premises for operand in operands)),
            wishes=values.all(found.wishes, *(operand.wishes for operand in operands)),
        )

    def _anything(self, declared: Type) -> Encoded:
        values = self.values
        value, _ = values.of_type(declared.base if declared.base in (YES_NO, NUMBER, DATE) else ANY)
        fault = values.free(BOOL)
        unknown = values.all(values.none(fault), values.free(BOOL)) if self.space.pair.optional else FALSE
        lacks = FALSE if declared is YES_NO else values.all(values.none(fault, unknown), values.free(BOOL))
        return Encoded(value._replace(lacks=lacks, unknown=unknown, fault=fault), is_exact=False)

    def _over_members(self, node: OverMembers, parts: list[Encoded], is_approximate: bool) -> Encoded:
        values, members = self.values, tuple([(member.index, member.type) for member in node.members])
        one, premises = parts[0].value, values.all(*(part.premises for part in parts))
        is_sum = node.function == "sum" and not is_approximate and not one.is_coded
        if not (is_sum or node.function == "some"):
            is_list = isinstance(node.function, tuple) and node.function[0] == "list"
            declared = one.base if one.amount and not is_list else ANY
            return self._shared((node.function, members, is_approximate), parts, declared)
        if members not in self._totals:
            self._totals[members] = Totals(
                values, lambda f, wanted: self.solve(f, SECONDS_FOR_A_LEMMA, wanted)
            )
        totals = self._totals[members]
        fault, unknown = totals.some(one.fault, premises), totals.some(one.unknown, premises)
        if is_sum:
            # What a faulty or undecided member adds does not matter, since the total is then so too.
            total = totals.total(values.amount(one), premises)
            value = Symbolic(amount=total, fault=fault, unknown=values.all(unknown, values.none(fault)))
        else:
            holds = totals.some(values.holds(one), premises)
            waiting = Symbolic(unknown=unknown, fault=fault)
            value = values.unless(holds, [waiting], values.truth(holds))
        return Encoded(value, totals.laws, is_exact=False)

    def _shared(self, key: object, parts: list[Encoded], declared: Type) -> Encoded:
        """Two aggregates are one unknown if any one member adds the same to both."""
        values, earlier = self.values, self._aggregates.setdefault(key, [])
        for others, found in earlier:
            if len(others) == len(parts):
                agree = values.all(*(self.same(a.value, b.value) for a, b in zip(parts, others, strict=True)))
                premises = (each.premises for each in (*parts, *others))
                if self.solve(values.all(values.none(agree), *premises), SECONDS_FOR_A_LEMMA).exists is False:
                    return found
        earlier.append((parts, self._anything(declared)))
        return earlier[-1][1]


@lru_cache(maxsize=256)
def _without_formula(function: Builtin) -> Builtin:
    return replace(function, formula=None, step=function.step and _without_formula(function.step))


def _is_hard(function: Builtin, operands: Sequence[Encoded]) -> bool:
    varies = [bool(operand.value.amount) for operand in operands]
    if function.name in ("*", "/"):
        return all(varies) if function.name == "*" else varies[1]
    is_calendar = BUILTINS.get(function.name) is function and DATE in function.signature.operands
    return is_calendar or function.name in (*ROUNDING, "mod", "^")


def _is_root(function: Builtin, operands: Sequence[Encoded]) -> bool:
    """A power is exact only if its exponent is small and whole."""
    if function.name != "^":
        return False
    exponent = operands[1].value
    return bool(exponent.amount) or not all(type(n) is int and abs(n) <= 6 for n, _ in exponent.options)
