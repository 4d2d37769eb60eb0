"""The answers that a change of earlier ones has left without a use."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from whyso.engine.answers import Answers
from whyso.engine.missing_inputs import MissingInputs
from whyso.engine.runs import Run
from whyso.language.expressions import atoms_in
from whyso.language.model import Measure
from whyso.language.sentences import inserts_of
from whyso.language.values import Instance

MOST_WORK = 200_000
"""Answers times steps of the plan. Past it, no answer is called needless."""


def needless(answers: Answers, supplied: Collection[Instance], answered: Sequence[Instance]) -> set[Instance]:
    """Those for which no goal or requirement was waiting, given only the answers before them.

    Lists and findings always count: they shape the plan, or are weighed as they come. So does an answer
    that the wording of another question shows.
    """
    plan, case, attributes = answers.plan, answers.run.batch, answers.program.knowledge.attributes
    plain = [i for i in answered if i in case.columns and attributes[i.name].measure is not Measure.CHANCE]
    if not plain or len(plain) * len(plan.steps) > MOST_WORK:
        return set()
    later = [set(plain[place:]) for place in range(len(plain))]
    run = Run(case.variations(0, later), plan.steps)
    roots = [*(goal.term for goal in plan.goals.values()), *plan.required]
    askings = filter(None, (attributes[instance.name].asking for instance in answered))
    inserts = (each.expression for a in askings for text in a.sentences for each in inserts_of(text))
    shown = set(answers.program.dependencies.behind(atom.name for atom in atoms_in(*inserts)))
    found = set()
    for row, instance in enumerate(plain):
        missing = MissingInputs(plan, run, row, {*supplied, *answered} - later[row])
        if instance.name not in shown and instance not in missing.inputs_under(
            [*missing.open_guards, *roots]
        ):
            found.add(instance)
    return found
