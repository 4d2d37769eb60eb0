"""A list of rules in the Drools Rule Language, with a fact type of its own."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from datetime import date
from textwrap import wrap
from unicodedata import normalize

from whyso.language.types import YES_NO, Date, Number, Value, YesNo, shown
from whyso.learn.features import Codes, Feature
from whyso.learn.rule_lists.lists import Condition, RuleList, Test
from whyso.learn.rule_lists.rule_text import evidence, rule_names

JAVA_TYPES = {YesNo: "Boolean", Number: "Double", Date: "java.time.LocalDate"}
# The keywords of Java, MVEL and DRL.
RESERVED = (
    "abstract acc accumulate action after and assert attributes before boolean break byte calendars case"
    " catch char class coincides collect const contains continue convertable_to declare def default dialect"
    " do double duration during else empty enabled end enum eval excludes exists extends false final finally"
    " finishedby finishes float for forall foreach from function global goto if implements import in includes"
    " init instanceof int interface is isdef long matches meets metby modify native new nil not null or over"
    " overlappedby overlaps package private proto protected public query result return reverse rule salience"
    " short soundslike stacklang startedby starts static str strictfp strsim super switch synchronized"
    " template then this throw throws timer transient true try unit until var void volatile when while window"
    " with"
)


def drl_text(found: RuleList, counts: Codes, remarks: Sequence[str]) -> str:
    """Salience keeps the order, and a rule fires only while the example has no class.

    It also needs the inputs of the earlier rules, as far as the last one for another class.
    """
    inputs = [found.features[place] for place in found.used]
    *names, answer = _field_names([*inputs, found.target])
    fields = dict(zip(found.used, names, strict=True))
    usage = f"Insert an Example, with null for what is unknown, fire all rules, and read its field {answer}."
    usage += " That stays null if the rules need an input that is unknown."
    unmarked = [_unmarked(fields[place], found.features[place]) for place in found.used]
    lines = [f"// {_plain(line)}" for remark in (*remarks, usage) for line in wrap(remark, 96)]
    lines += ["package whyso.learned;", "", "declare Example"]
    for field, feature in zip([*names, answer], [*inputs, found.target], strict=True):
        column = "" if field == feature.name else f"  // {_plain(feature.name)}"
        lines.append(f"    {field} : {JAVA_TYPES.get(type(feature.type), 'String')}{column}")
    lines.append("end")
    bodies = [*(rule.conditions for rule in found.rules), ()]
    titles = [*rule_names(found), "otherwise"]
    outcomes, may_be_null, needed = found.outcomes(), found.tested_for_blanks, set[int]()
    for place, (title, body, outcome) in enumerate(zip(titles, bodies, outcomes, strict=True)):
        if place and outcome != outcomes[place - 1]:
            needed = set(found._replace(rules=found.rules[:place]).used) - may_be_null
        tests = [f"{fields[each]} != null" for each in sorted(needed)]
        tests += [part for parts in unmarked for part in parts]
        tests += [
            part for c in body for part in _constraints(c, fields[c.feature], found.features[c.feature])
        ]
        setter = f"set{answer.capitalize()}({_literal(found.target.values[outcome], found.target)})"
        lines += [
            "",
            f"// {evidence(counts[place], outcome)}",
            f'rule "{title}"',
            f"    salience {len(found.rules) - place}",
            "when",
            f"    $example : Example({', '.join(dict.fromkeys([f'{answer} == null', *tests]))})",
            "then",
            f"    modify($example) {{ {setter} }}",
            "end",
        ]
    return "\n".join(lines) + "\n"


def _field_names(features: Sequence[Feature]) -> list[str]:
    names: list[str] = []
    for feature in features:
        letters = normalize("NFKD", feature.name).encode("ascii", "ignore").decode().lower()
        name = "_".join(re.findall(r"[a-z0-9]+", letters))
        name = name if name[:1].isalpha() else f"column_{name or len(names) + 1}"
        while name in names or name in RESERVED.split():
            name += "_value"
        names.append(name)
    return names


def _constraints(condition: Condition, field: str, feature: Feature) -> list[str]:
    _, test, value = condition
    if test is Test.UNKNOWN:
        return [f"{field} == null"]
    if test is Test.IS:
        return [f"{field} == {_literal(value, feature)}"]
    if test is Test.KNOWN:
        return [f"{field} != null"]
    if isinstance(value, date) and feature.is_measured:
        return [f"{field} != null", f'{field}.compareTo(java.time.LocalDate.parse("{value}")) {test} 0']
    return [f"{field} != null", f"{field} {test} {_literal(value, feature)}"]


def _unmarked(field: str, feature: Feature) -> list[str]:
    """No rule fires where a number or a date stands for an unknown value."""
    return [
        f"({field} == null || {_constraints(Condition(0, Test.IS_NOT, marker), field, feature)[-1]})"
        for marker in (feature.markers if feature.is_measured else ())
    ]


def _literal(value: Value, feature: Feature) -> str:
    if isinstance(feature.type, Number) and isinstance(value, int | float):
        return repr(float(value))
    return json.dumps(value if feature.type is YES_NO else shown(value))


def _plain(text: str) -> str:
    """Java reads escapes even in comments, so a backslash or a line break could end one."""
    return "".join(character if character.isprintable() else " " for character in text.replace("\\", "/"))
