"""The reader of the FuzzyLite Language, as versions 5 to 8 of fuzzylite write it."""

from __future__ import annotations

import re

from whyso.formats.fuzzy.controller import Block, Controller, Variable
from whyso.formats.fuzzy.rules import HINT, read_rule
from whyso.formats.fuzzy.spellings import (
    CONJUNCTION_CLASSES,
    DEFUZZIFIER_CLASSES,
    DISJUNCTION_CLASSES,
    choose,
)
from whyso.formats.fuzzy.terms import FUZZYLITE_FORMS, read_term
from whyso.formats.fuzzy.tokens import Tokens, lines, split, trimmed
from whyso.language.checks.problems import Problems
from whyso.language.draft import Draft, Text
from whyso.language.errors import ModelError
from whyso.language.limits import Limits
from whyso.language.source import Source
from whyso.language.types.base import quoted

HEADINGS = ("Engine", "InputVariable", "OutputVariable", "RuleBlock")
OF_INPUT = ("description", "enabled", "range", "lock-range", "term")
OF_OUTPUT = (
    *OF_INPUT,
    "aggregation",
    "accumulation",
    "defuzzifier",
    "default",
    "lock-previous",
    "lock-valid",
)
OF_BLOCK = ("description", "enabled", "conjunction", "disjunction", "implication", "activation", "rule")
KEYS = {
    heading: {key: key for key in (*keys, *HEADINGS)}
    for heading, keys in zip(HEADINGS, (("description",), OF_INPUT, OF_OUTPUT, OF_BLOCK), strict=True)
}
NONE = {"none": "", "": ""}
CONJUNCTIONS = CONJUNCTION_CLASSES | NONE
DISJUNCTIONS = DISJUNCTION_CLASSES | NONE
# Names in a rule end only at a space or a bracket, so they may hold signs.
RULE_WORDS = re.compile(r"([()]|[^\s()]++)")


def parse(source: Source, limits: Limits) -> Draft:
    controller, problems = Controller(source), Problems()
    heading = "Engine"
    section: Variable | Block | None = None
    for line in lines(source, r"[^#\n]*"):
        with problems:
            word, value = split(line, ":", "range: 0 1")
            key = choose(word, KEYS[heading], f"{heading} setting")
            if key in HEADINGS:
                heading, section = key, None
                section = _open(key, value, controller)
            elif isinstance(section, Variable):
                _set_variable(section, key, value)
            elif section is not None:
                _set_block(section, key, value, controller)
    problems.raise_if_any()
    return controller.draft()


def _open(heading: str, name: Text, controller: Controller) -> Variable | Block | None:
    if heading == "Engine":
        if controller.title is not None:
            raise ModelError("this file has a second engine", name.span, "give each a file of its own")
        controller.title = name
        return None
    if heading == "RuleBlock":
        controller.blocks.append(Block())
        return controller.blocks[-1]
    return controller.declare(name, is_input=heading == "InputVariable")


def _set_variable(variable: Variable, key: str, value: Text) -> None:
    tokens = Tokens(value.span)
    match key:
        case "description":
            variable.description = value if value.text else None
        case "enabled" if not _is_true(value):
            hint = "enable it, or delete it and the rules that name it"
            raise ModelError("whyso cannot follow enabled: false for a variable", value.span, hint)
        case "range":
            variable.range = (tokens.number(), tokens.number())
            tokens.finish("write the lowest and the highest value")
        case "lock-range":
            variable.clamped = _is_true(value)
        case "lock-previous" | "lock-valid":
            variable.keeps_previous = value.span if _is_true(value) else None
        case "default":
            variable.set_default(tokens.number(), value.span)
            tokens.finish("write one number, or nan")
        case "aggregation" | "accumulation":
            variable.aggregation = choose(value, DISJUNCTIONS, "aggregation")
        case "defuzzifier":
            # What follows the name is a resolution or a kind of term, and whyso needs neither.
            word = tokens.take() if tokens.key else value
            variable.defuzzifier = choose(word, DEFUZZIFIER_CLASSES | NONE, "defuzzifier")
        case "term":
            source, start, end = value.span
            name = value.text.split(maxsplit=1)[0] if value.text else ""
            tokens = Tokens(trimmed(source, start + len(name), end).span)
            variable.terms.append(read_term(name, value.span, tokens, FUZZYLITE_FORMS))
            tokens.finish("write a term's name, its shape, and numbers with spaces between")


def _set_block(block: Block, key: str, value: Text, controller: Controller) -> None:
    # Before version 6, implication was called activation.
    if key == "activation" and value.text in CONJUNCTION_CLASSES:
        key = "implication"
    match key:
        case "enabled" if not _is_true(value) and block in controller.blocks:
            controller.blocks.remove(block)
        case "conjunction" | "disjunction" | "implication":
            operator = choose(value, DISJUNCTIONS if key == "disjunction" else CONJUNCTIONS, key)
            block.operators = block.operators._replace(**{key: operator})
        case "activation" if value.text.lower() not in ("general", *NONE):
            hint = "write General: in whyso every rule fires as far as its condition holds"
            raise ModelError(f"whyso has no activation {quoted(value.text)}", value.span, hint)
        case "rule":
            tokens = Tokens(value.span, RULE_WORDS, "rule")
            block.rules.append(read_rule(tokens))
            tokens.finish(HINT)


def _is_true(value: Text) -> bool:
    if value.text.lower() not in ("true", "false"):
        raise ModelError(
            f"expected true or false, but found {quoted(value.text)}", value.span, "write one of the two"
        )
    return value.text.lower() == "true"
