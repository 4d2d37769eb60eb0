"""Keeps the probabilities of an earlier scoring from being read as findings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from whyso.engine.engine import Engine
from whyso.language.errors import CaseError, listed
from whyso.language.model import Attribute, Measure, Origin
from whyso.language.types import YES_NO
from whyso.language.types.base import quoted
from whyso.tables.conventions import NOT_A_FLAG, flags_in
from whyso.tables.readers.grid import cell_text
from whyso.tables.rows import heading_subject

PROBABILITY = r"0([.,]\d+)?|1([.,]0+)?|\d([.,]\d+)?[eE]-\d+"


def refuse_old_answers(
    engine: Engine,
    read: Mapping[str, Attribute],
    others: Sequence[str],
    top: Callable[[str], Sequence[object]],
) -> None:
    """A scored table has a yes/no variable's probability under its name, where 0 and 1 pass for findings."""
    numbers = {}
    for name, attribute in read.items():
        if attribute.measure is Measure.CHANCE and attribute.type is YES_NO:
            texts = {cell_text(cell).strip() for cell in top(name)} - {""}
            if texts and all(re.fullmatch(PROBABILITY, text) for text in texts):
                numbers[name] = texts
    if not numbers:
        return
    has_fractions = any(NOT_A_FLAG in flags_in(texts) for texts in numbers.values())
    has_value_columns = any(heading_subject(engine.cases, n.partition("=")[0]) for n in others if "=" in n)
    # Answers follow the inputs, and are exactly 0 or 1 only where the model rules something out.
    *earlier, last = read
    is_answer = earlier and last in numbers and _may_be_certain(engine, read[last].name)
    if has_fractions or has_value_columns or is_answer:
        cause = f"{listed(map(quoted, numbers))} may hold probabilities from an earlier scoring, not findings"
        hint = "name the goals (--goal on the command line); their own columns are then not used as evidence"
        raise CaseError(cause, hint=hint)


def _may_be_certain(engine: Engine, name: str) -> bool:
    """Evidence can make a variable certain only if it, or one of its effects, rules some outcome out."""
    strict = [
        each.name
        for each in engine.knowledge.attributes.values()
        if each.predicate
        or each.in_factor
        or any(rule.origin is not Origin.CHANCE for rule in each.rules)
        or not all(table.weights.all() for table in each.tables)
    ]
    return name in engine.program.dependencies.behind(strict)
