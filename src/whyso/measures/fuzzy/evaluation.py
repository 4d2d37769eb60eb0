"""The operations of fuzzy rules, over columns whose rows may be unknown or at fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from whyso.evaluate import logic
from whyso.evaluate.operations import Numbers, Operator, checked, folded, highest_state, numeric, with_state
from whyso.ground.nodes import Site
from whyso.language.errors import Problem
from whyso.language.fuzzy import SHAPES
from whyso.language.values import shown
from whyso.measures.fuzzy import defuzzifiers, shapes
from whyso.measures.fuzzy.grounding import Output
from whyso.measures.fuzzy.operators import CONJUNCTIONS, DISJUNCTIONS, HEDGES
from whyso.measures.fuzzy.terms import Outline
from whyso.tables.batch import Batch
from whyso.tables.columns import FAULT, KNOWN, NO_VALUE, Column, Form, States


def _shaped(outline: Outline, parameters: Sequence[Column]) -> tuple[shapes.Term | None, States | None]:
    """The term and the state of each row. A row that is not known borrows the numbers of one that is."""
    columns = [numeric(parameter) for parameter in parameters]
    numbers = [column.data for column in columns]
    state = with_state(highest_state(columns), ~np.atleast_1d(SHAPES[outline.shape].holds(*numbers)), FAULT)
    if state is not None:
        known = state == KNOWN
        if not known.any():
            return None, state
        numbers = [
            each if len(each) == 1 else np.where(known, each, each[known.argmax()]) for each in numbers
        ]
    return shapes.Term(outline.shape, tuple(numbers)), state


def _misshapen(outline: Outline, parameters: Sequence[Column]) -> Problem | None:
    values = [parameter.value_at(0) for parameter in parameters]
    if None in values or _shaped(outline, parameters)[0] is not None:
        return None
    written = f"{outline.shape}({', '.join(shown(value) for value in values if value is not None)})"
    return Problem(
        f"{outline.site.owner} comes to {written}", outline.site.span, SHAPES[outline.shape].demand
    )


def _along(
    function: Callable[[shapes.Term, Numbers], Numbers],
    outline: Outline,
    parts: Sequence[Column],
    batch: Batch,
) -> Column:
    at = numeric(parts[0])
    term, state = _shaped(outline, parts[1:])
    state = highest_state([at, Column(Form.NUMBER, at.data, state)])
    return checked(np.zeros(1) if term is None else function(term, at.data), state)


def _unreached(outline: Outline, parts: Sequence[Column]) -> Problem | None:
    if any(part.state_at(0) != KNOWN for part in parts):
        return None
    cause = f"{outline.site.owner} never reaches the degree {shown(parts[0].value_at(0) or 0)} of its rule"
    hint = "use a ramp or an s_shape, or give the rule a weight below 1"
    return _misshapen(outline, parts[1:]) or Problem(cause, outline.site.span, hint)


def _hedge(hedges: tuple[str, ...], parts: Sequence[Column], batch: Batch) -> Column:
    column = numeric(parts[0])
    # A plain sum may pass 1, where hedges mean nothing.
    degree = np.clip(column.data, 0, 1)
    for hedge in reversed(hedges):
        degree = HEDGES[hedge](degree)
    return Column(Form.NUMBER, degree, column.state)


def _share(_: None, parts: Sequence[Column], batch: Batch) -> Column:
    """How much of the stretch from low to high lies under a level."""
    level, low, high = (numeric(part).data for part in parts)
    share = np.clip((level - low) / np.where(high > low, high - low, 1), 0, 1)
    return Column(Form.NUMBER, share, highest_state(parts))


def _as_needed(strengths: Sequence[Column], states: Sequence[States | None]) -> States | None:
    """The state of a result. What a rule concludes matters only where the rule fires."""
    needed = [
        Column(Form.NUMBER, strength.data, np.where(strength.data > 0, state, np.uint8(KNOWN)))
        for strength, state in zip(strengths, states, strict=True)
        if state is not None
    ]
    waiting = highest_state(strengths)
    own = highest_state(needed)
    if waiting is None or own is None:
        return own if waiting is None else waiting
    return np.where(waiting == KNOWN, own, waiting)


def _heard(strength: Column) -> Numbers:
    return strength.data if strength.state is None else np.where(strength.state == KNOWN, strength.data, 0.0)


def _weighted(
    method: Callable[[Sequence[Numbers], Sequence[Numbers]], Numbers],
    _: Site,
    parts: Sequence[Column],
    batch: Batch,
) -> Column:
    columns = [numeric(part) for part in parts]
    strengths, values = columns[: len(parts) // 2], columns[len(parts) // 2 :]
    result = method([_heard(strength) for strength in strengths], [value.data for value in values])
    state = _as_needed(strengths, [value.state for value in values])
    return checked(result, with_state(state, np.isinf(result), FAULT), NO_VALUE)


def _unweighable(site: Site, parts: Sequence[Column]) -> Problem | None:
    if any(part.state_at(0) == FAULT for part in parts):
        return None
    return Problem(f"{site.owner} gives no finite number", site.span, "check what the rules conclude")


def _terms(output: Output, parts: Sequence[Column]) -> list[tuple[Outline, list[Column]]]:
    parameters = iter(parts[len(output.activations) :])
    return [(outline, list(islice(parameters, count))) for outline, count in output.terms]


def _defuzzify(output: Output, parts: Sequence[Column], batch: Batch) -> Column:
    terms = [_shaped(outline, parameters) for outline, parameters in _terms(output, parts)]
    strengths = [numeric(part) for part in parts[: len(output.activations)]]
    activations = [
        defuzzifiers.Activation(term, _heard(strength), implication)
        for strength, (place, implication) in zip(strengths, output.activations, strict=True)
        if (term := terms[place][0]) is not None
    ]
    values = defuzzifiers.defuzzify(output.method, activations, output.aggregation, *output.range)
    return checked(
        values, _as_needed(strengths, [terms[place][1] for place, _ in output.activations]), NO_VALUE
    )


def _misshapen_output(output: Output, parts: Sequence[Column]) -> Problem | None:
    terms = _terms(output, parts)
    firing = [
        place for strength, (place, _) in zip(parts, output.activations, strict=False) if strength.value_at(0)
    ]
    return next(filter(None, (_misshapen(*terms[place]) for place in firing)), None)


def _either(name: str, parts: Sequence[Column], batch: Batch) -> Column:
    return folded(DISJUNCTIONS[name], parts, None if name == "sum" else lambda part: part == 1)


OPERATORS = {
    "crisp": Operator(
        lambda _, parts, batch: Column(Form.NUMBER, logic.truths(parts[0]).astype(np.float64), parts[0].state)
    ),
    "membership": Operator(partial(_along, shapes.membership), lambda at, parts: _misshapen(at, parts[1:])),
    "inverse": Operator(partial(_along, shapes.inverse), _unreached),
    "hedge": Operator(_hedge),
    "and": Operator(lambda name, parts, batch: folded(CONJUNCTIONS[name], parts, lambda part: part == 0)),
    "or": Operator(_either),
    "share": Operator(_share),
    "weighted_average": Operator(partial(_weighted, defuzzifiers.weighted_average), _unweighable),
    "weighted_sum": Operator(partial(_weighted, defuzzifiers.weighted_sum), _unweighable),
    "defuzzify": Operator(_defuzzify, _misshapen_output),
}
