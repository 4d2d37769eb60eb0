"""Answers and entries in the author's words."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Mapping

from whyso.language.model import Attribute, Requirement
from whyso.language.types import Value, shown, written
from whyso.language.values import Instance
from whyso.tables.batch import Batch


def sentence(template: str, look_up: Callable[[str], object], *names: Container[str]) -> str:
    """Fill in `{Person}` and `{age}`. `names` are the attributes and the variables that braces may name.

    A name that has no plain value reads as the bare name. Any other braces are text.
    """

    def fill(match: re.Match[str]) -> str:
        if not any(match[1] in known for known in names):
            return match[0]
        value = look_up(match[1])
        return shown(value) if isinstance(value, Value) else match[1]

    return re.sub(r"\{(\w+)\}", fill, template)


def about(
    template: str,
    attribute: Attribute,
    instance: Instance,
    look_up: Callable[[str], object],
    *names: Container[str],
) -> str:
    """A sentence about one instance, in which braces may also name the attribute's parameters."""
    arguments = dict(zip(attribute.parameters, instance.arguments, strict=False))
    names = (*names, attribute.parameters)
    return sentence(template, lambda name: arguments[name] if name in arguments else look_up(name), *names)


def requirement_text(requirement: Requirement) -> str:
    if requirement.shows_proof:
        return f"whether {requirement.message}"
    return f"the requirement {' '.join(requirement.condition.span.text.split())}"


def statement(subject: object, value: Value | None, unit: str = "") -> str:
    if value is None:
        return f"{subject} has no value"
    return f"{subject} = {written(value)} {unit}".rstrip()


def probability_text(p: float) -> str:
    """Four significant digits, but never 1 for what is short of certain."""
    text = f"{p:.4g}"
    return f"{p:.12g}" if text == "1" and p < 1 else text


def amount_text(amount: Value) -> str:
    """A payoff: to the hundredth, or to four significant digits if it is small."""
    if not isinstance(amount, float):
        return shown(amount)
    return shown(round(amount, 2)) if abs(amount) >= 1 else f"{amount:.4g}"


def chances_text(chances: float | Mapping[Value, float], most: int = 6) -> str:
    if not isinstance(chances, Mapping):
        return f"probability {probability_text(chances)}"
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    kept = list(chances) if len(chances) <= most else ranked[:most]
    text = ", ".join(f"{shown(value)} {probability_text(chances[value])}" for value in kept)
    return (text or "no value") + (", ..." if len(kept) < len(chances) else "")


def entry_text(batch: Batch, instance: Instance, row: int) -> str:
    value = batch.columns[instance].value_at(row)
    if value is not None:
        return statement(instance, value)
    return f"{instance} weighted {' : '.join(f'{weight:g}' for weight in batch.weights[instance][row])}"
