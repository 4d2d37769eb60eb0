"""What a file leaves out of the model that it was written from. None of it changes a probability."""

from __future__ import annotations

from collections.abc import Sequence

from whyso.formats.networks.network import Network, Variable
from whyso.formats.networks.nodes import Kind
from whyso.language.errors import listed
from whyso.language.types import Ordered


def losses(network: Network, holds: Sequence[str] | None) -> list[str]:
    """A format `holds` some of "names", "titles", "levels" and "roles". None is for `.kb`, which has more."""
    knowledge, variables, findings = network.knowledge, network.variables.values(), set(network.findings)
    named = [rule.name for v in variables for rule in v.attribute.rules if rule.name]
    parts = {"the names and reasons of the rules": list(dict.fromkeys(named))}
    if holds is None:
        unasked = [v for v in variables if v.name not in findings]
        parts["the questions and help of"] = [
            v.name for v in unasked if v.help or v.question not in ("", f"{v.attribute.label}?")
        ]
    else:
        decisions = [v.name for v in variables if v.kind is Kind.DECISION]
        kept = {*decisions, *(network.targets if "roles" in holds else ())}
        goals = [goal.text for goal in knowledge.goals] or network.targets
        parts |= {
            "the constants": list(network.constants),
            "the wording of": [v.name for v in variables if _loses_wording(v, holds)],
            "the exceptions to the ranges of": [v.name for v in variables if v.attribute.type.excepted],
            "the goals": [goal for goal in goals if goal not in kept],
            "the tests": [f'"{test.name}"' for test in knowledge.tests],
            "the order of the values of": [
                v.name for v in variables if isinstance(v.attribute.type, Ordered)
            ],
        }
        if "names" not in holds:
            parts["the names and states of"] = [v.name for at, v in enumerate(variables) if v.name != str(at)]
        if "levels" not in holds:
            parts["the numbers of the states of"] = [v.name for v in variables if v.levels]
        if "roles" not in holds:
            known = {parent for name in decisions for parent in network.variables[name].parents}
            usual = {
                v.name for v in variables if v.kind is Kind.CHANCE and (v.name in known or not decisions)
            }
            parts["the choice of findings"] = [] if findings == usual else network.findings
            parts["the costs of"] = [v.name for v in variables if (a := v.attribute.asking) and a.cost != 1]
    unread = list(knowledge.imported.unread) if knowledge.imported else []
    if holds is None and knowledge.imported and knowledge.imported.slices > 1:
        unread.append("the number of slices")
    return [*(f"{kind} {listed(names)}" for kind, names in parts.items() if names), *network.lost, *unread]


def _loses_wording(variable: Variable, holds: Sequence[str]) -> bool:
    attribute = variable.attribute
    if attribute.says or attribute.labels or attribute.unit or (attribute.asking and attribute.asking.page):
        return True
    if "titles" not in holds:
        return bool(variable.title or variable.help)
    # GeNIe has a question beside the name.
    return "roles" not in holds and attribute.label not in ("", variable.title)
