"""A list of rules in the knowledge language."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from whyso.formats.kb_text import Speller, quoted
from whyso.language.errors import counted
from whyso.language.types import YES_NO, Value, shown
from whyso.learn.features import Codes, Feature
from whyso.learn.learned import asking, document, in_words, percent, sentence, speller_of, wrapped
from whyso.learn.rule_lists.lists import Condition, Rule, RuleList, Test

MOST_OVERRIDDEN = 3
CHAIN = "Each rule overrides the next in one order, so the first that applies decides."


def kb_text(found: RuleList, counts: Codes, remarks: Sequence[str]) -> str:
    target, names = found.target, rule_names(found)
    # A column that differs from a used one only by letter case would be taken for it, unless it is declared.
    used = {found.features[place].name.casefold() for place in found.used} | {target.name.casefold()}
    inputs = [feature for feature in found.features if feature.name.casefold() in used]
    speller = speller_of([*inputs, target])
    rivals = _rivals(found.rules)
    places = {id(rule): place for place, rule in enumerate(found.rules)}
    paragraphs = []
    for place in _reading_order(found):
        rule = found.rules[place]
        beaten = [names[other] for other in rivals[place]] if rivals else names[place + 1 : place + 2]
        beaten += [names[places[id(rule.parent)]]] if rule.parent else []
        reason = evidence(counts[place], rule.outcome)
        paragraphs.append(rule_lines(found, rule, names[place], list(dict.fromkeys(beaten)), reason, speller))
    usual = spelt(target.values[found.default], target, speller)
    return document(
        [*remarks, *([CHAIN] if rivals is None else [])],
        [f"title {sentence(f'Rules for {in_words(target.name)}')}"],
        [line for feature in inputs for line in asking(feature, speller)],
        speller.declaration("let", target.name),
        *paragraphs,
        [f"default {speller.name(target.name)} = {usual}  # {evidence(counts[-1], found.default)}"],
        [f"goal {speller.name(target.name)}"],
    )


def evidence(class_counts: Codes, outcome: int) -> str:
    rows = int(class_counts.sum())
    accuracy = f", accuracy {percent(class_counts[outcome], rows)}" if rows else ""
    return f"Support {counted(rows, 'row')}{accuracy}"


def rule_names(found: RuleList) -> list[str]:
    """Such as `poisonous_3`, numbered in the order of writing."""
    names = [""] * len(found.rules)
    for number, place in enumerate(_reading_order(found), 1):
        outcome = shown(found.target.values[found.rules[place].outcome])
        word = "_".join(re.findall(r"[a-z0-9]+", outcome.lower()))[:30] if outcome.isascii() else ""
        names[place] = f"{word if word[:1].isalpha() else 'rule'}_{number}"
    return names


def rule_lines(
    found: RuleList, rule: Rule, name: str, beaten: Sequence[str], reason: str, speller: Speller
) -> list[str]:
    overrides = ["overrides", *(f"{other}," for other in beaten[:-1]), beaten[-1]] if beaten else []
    first, *others = _phrases(found, rule.conditions, speller)
    tested = dict.fromkeys(c.feature for c in rule.conditions if c.test not in (Test.KNOWN, Test.UNKNOWN))
    guarded = filter(found.tested_for_blanks.__contains__, tested)
    guards = [f"and known({speller.name(found.features[place].name)})" for place in guarded]
    conclusion = _equality(found.target, found.target.values[rule.outcome], speller)
    return [
        *wrapped([f"rule {name}", *overrides, quoted(reason)], "", "    "),
        *wrapped([f"if {first}", *(f"and {phrase}" for phrase in others)], "  ", "    "),
        *wrapped(guards, "    ", "    "),
        f"  then {conclusion}",
    ]


def spelt(value: Value, feature: Feature, speller: Speller) -> str:
    is_free_text = isinstance(value, str) and not feature.type.values
    return quoted(str(value)) if is_free_text else speller.value(value)


def _rivals(rules: Sequence[Rule]) -> list[list[int]] | None:
    """The later rules that each may contradict, or None if they are too many to name."""
    rivals = []
    for place, rule in enumerate(rules):
        later = (other for other in range(place + 1, len(rules)) if rule.may_contradict(rules[other]))
        rivals.append(list(islice(later, MOST_OVERRIDDEN + 1)))
        if len(rivals[-1]) > MOST_OVERRIDDEN:
            return None
    return rivals


def _reading_order(found: RuleList) -> list[int]:
    """An exception is tried before its parent, and read after it."""
    exceptions: dict[int, list[int]] = {}
    for place, rule in enumerate(found.rules):
        exceptions.setdefault(id(rule.parent), []).append(place)
    order, pending = [], exceptions.get(id(None), [])[::-1]
    while pending:
        order.append(place := pending.pop())
        pending += exceptions.get(id(found.rules[place]), [])[::-1]
    return order


def _phrases(found: RuleList, conditions: Sequence[Condition], speller: Speller) -> Iterator[str]:
    for (place, test), alike in groupby(conditions, lambda condition: condition[:2]):
        feature, values = found.features[place], [condition.value for condition in alike]
        name = speller.name(feature.name)
        if test in (Test.KNOWN, Test.UNKNOWN):
            yield f"{test}({name})"
        elif test is Test.IS:
            yield _equality(feature, values[0], speller)
        elif len(values) == 1:
            yield f"{name} {test} {spelt(values[0], feature, speller)}"
        else:
            members = [spelt(value, feature, speller) for value in feature.values if value in values]
            yield f"{name} not in {{{', '.join(members)}}}"


def _equality(feature: Feature, value: Value, speller: Speller) -> str:
    name = speller.name(feature.name)
    if feature.type is YES_NO:
        return name if value else f"not {name}"
    return f"{name} = {spelt(value, feature, speller)}"
