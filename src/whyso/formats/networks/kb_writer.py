"""The writer of a network in the knowledge language."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from textwrap import dedent
from unicodedata import normalize

from whyso.formats.kb_text import Speller, cannot_name, cannot_spell, comment, literally, quoted
from whyso.formats.loader import read_text
from whyso.formats.networks.network import Network, Variable
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Apply, Atom, Constant, Expression
from whyso.language.limits import Limits
from whyso.language.model import Rule
from whyso.language.types import ANY, YES_NO, OneOf, Type
from whyso.language.types.levels import level_text


def write(network: Network) -> str:
    knowledge, variables = network.knowledge, network.variables
    network.check_no_decisions("a .kb file of tables")
    network.check_spellings("a .kb file", cannot_spell)
    for name, variable in variables.items():
        if cannot_name(name):
            hint = "rename it, or write another format"
            raise ModelError(f"a .kb file cannot spell the name {name!r}", variable.attribute.span, hint)
    speller = Speller(dict.fromkeys(network.constants, ANY) | {n: _type(v) for n, v in variables.items()})
    constants, findings = network.constants.items(), set(network.findings)
    definitions = knowledge.imported.definitions if knowledge.imported else {}
    factors = () if definitions else knowledge.factors
    goals = [goal.text for goal in knowledge.goals] or network.targets
    # An answer is filed under the name as the goal spells it.
    goals = [f"`{goal}`" if goal in variables and speller.name(goal) != goal else goal for goal in goals]
    paragraphs = [
        [f"title {quoted(_spellable(knowledge.title))}"] if knowledge.title else [],
        [
            line
            for name, variable in variables.items()
            if not variable.attribute.is_decision
            for line in _declaration(variable, name in findings, bool(knowledge.imported), speller)
        ],
        [f"let {speller.declared_name(name)} = {speller.value(value)}" for name, value in constants],
        *(_definition(variable, definitions, speller) for variable in variables.values()),
        *(speller.factor_table([atom.name for atom in f.atoms], f.weights) for f in factors),
        [f"goal {goal}" for goal in goals],
        *([dedent(" " * (test.span.column - 1) + test.span.text)] for test in knowledge.tests),
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"
    if narrowed := [
        variable for variable in variables.values() if _type(variable) != variable.attribute.type
    ]:
        _check_still_fits(text, narrowed)
    return text


def _check_still_fits(text: str, narrowed: list[Variable]) -> None:
    """A number becomes one of those that it can be, but a goal or a test may name some other."""
    try:
        read_text(text, "model.kb", Limits())
    except ModelError as error:
        cause = f"{listed(v.name for v in narrowed)} cannot become a table: {error.problems[0].cause}"
        raise ModelError(cause, narrowed[0].attribute.span, "declare its values with one of") from None


def _type(variable: Variable) -> Type:
    declared = variable.attribute.type
    return declared if declared.values or not variable.values else OneOf(variable.values)


def _declaration(variable: Variable, is_asked: bool, is_imported: bool, speller: Speller) -> Iterator[str]:
    """Only a question can have help, so on any other attribute that becomes a comment."""
    attribute, asking = variable.attribute, variable.attribute.asking
    plain = _plain if is_imported else str
    steps = "".join(
        f"({p}: {t})" for p, t in zip(attribute.parameters, attribute.parameter_types, strict=True)
    )
    if not (asking and is_asked):
        yield from comment(_spellable(variable.help))
        yield from speller.declaration("let", variable.name, "", steps)
    else:
        yield from speller.declaration("ask", variable.name, plain(variable.question), steps)
        yield from [f"  cost {speller.label(asking.cost)}"] if asking.cost != 1 else []
        yield from [f"  help {quoted(plain(asking.help))}"] if asking.help else []
        yield from [f"  page {quoted(asking.page)}"] if asking.page else []
    yield from _options(variable, plain, speller)


def _plain(text: str) -> str:
    """A sentence from another format, where braces are text."""
    return literally(_spellable(text))


def _spellable(text: str) -> str:
    return normalize("NFC", re.sub(r"[\x00\r]", "", text))


def _options(variable: Variable, plain: Callable[[str], str], speller: Speller) -> Iterator[str]:
    attribute = variable.attribute
    levels = attribute.type.levels
    yield from [f"  levels {', '.join(map(level_text, levels))}"] if levels else []
    yield from speller.exceptions(attribute.type.excepted)
    yield from [f"  unit {quoted(_spellable(attribute.unit))}"] if attribute.unit else []
    yield from [] if attribute.decimals is None else [f"  decimals {attribute.decimals}"]
    yield from [f"  label {quoted(plain(attribute.label))}"] if attribute.label else []
    yield from ["  hidden"] if attribute.is_hidden else []
    for option, sentences in (("says", attribute.says.items()), ("label", attribute.labels.items())):
        for value, text in sentences:
            if value is None or value in variable.values:
                yield f"  {option} {'' if value is None else speller.label(value) + ' '}{quoted(plain(text))}"


def _definition(variable: Variable, definitions: Mapping[str, str], speller: Speller) -> list[str]:
    if text := definitions.get(variable.name):
        return [text, *(_options(variable, _plain, speller) if variable.attribute.is_decision else ())]
    if variable.weights is not None:
        return speller.chance_table(variable.name, variable.parents, variable.weights)
    return [_causal_rule(rule, speller) for rule in variable.attribute.rules]


def _causal_rule(rule: Rule, speller: Speller) -> str:
    outcomes = []
    for atom, value, amount, _ in rule.conclusions:
        assert amount is not None
        is_plain = speller.types[atom.name] is YES_NO
        outcome = _phrase(atom if is_plain else Apply("=", (atom, value), atom.span), speller)
        outcomes.append(f"{outcome} with chance {_phrase(amount, speller)}")
    condition = _phrase(rule.condition, speller) if rule.condition else "yes"
    return f"if {condition} then {' or '.join(outcomes)}"


def _phrase(expression: Expression, speller: Speller) -> str:
    """One of the few forms that a causal rule which was not tabulated can have."""
    if isinstance(expression, Constant):
        return speller.value(expression.value)
    if isinstance(expression, Atom):
        return speller.name(expression.name)
    assert isinstance(expression, Apply)
    return " = ".join(_phrase(operand, speller) for operand in expression.operands)
