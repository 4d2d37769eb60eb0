"""Findings that a decision brings about, and that no later decision is written to know."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.language.checks.sequences import causes_in, deciding_rule, is_function
from whyso.language.dependencies import DependencyGraph
from whyso.language.errors import listed
from whyso.language.expressions import atoms_in
from whyso.language.graphs import reachable
from whyso.language.model import Knowledge, Measure
from whyso.verify.findings import Finding, Severity, Topic


def unseen_findings(knowledge: Knowledge, dependencies: DependencyGraph) -> Iterator[Finding]:
    """A test result, say, is useless unless some later decision is `knowing` it.

    A chance counts as a finding if it is asked, or if nothing reads it.
    """
    attributes, causes = knowledge.attributes, causes_in(dependencies)
    decisions = [name for name, each in attributes.items() if each.is_decision]
    if not decisions:
        return

    def parts(name: str) -> list[str]:
        return list(causes(name)) if is_function(attributes[name]) else []

    known = set(reachable((name for decision in decisions for name in causes(decision)), parts))
    goals = {atom.name for atom in atoms_in(*(goal.expression for goal in knowledge.goals))}
    for name, attribute in attributes.items():
        if attribute.measure is not Measure.CHANCE or name in known:
            continue
        is_asked, is_read = attribute.asking and not attribute.asking.implied, dependencies.users(name)
        if not is_asked and (is_read or name in goals or is_function(attribute)):
            continue
        before = set(reachable([name], causes))
        earlier = [each for each in decisions if each in before]
        groups = {dependencies.group_of[each] for each in earlier}
        could_know = [each for each in decisions if each not in before]
        later = [each for each in could_know if dependencies.group_of[each] in groups] or could_know
        if earlier and (later or is_asked):
            message = f"{name} depends on {listed(earlier)}, but no later decision knows it"
            hint = "that is right only if it is seen after the last decision"
            if later:
                hint = f'if it is seen before {later[0]} is decided, add "knowing {name}" there'
            severity = Severity.FAULT if later and not is_read else Severity.NOTE
            related = tuple(deciding_rule(attributes[each]).span for each in later[:1])
            yield Finding(severity, Topic.UNSEEN, name, message, attribute.span, hint, related)
