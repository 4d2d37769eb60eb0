"""The chances in the model that a probability is most sensitive to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whyso.explain.inspector import Inspector
from whyso.explain.phrases import probability_text, statement
from whyso.explain.tree import Explanation, Role
from whyso.ground.nodes import ChoiceDraw, Node, TableDraw, Term
from whyso.language.errors import LimitError
from whyso.language.model import Knowledge
from whyso.language.source import Span
from whyso.language.term_text import written_term
from whyso.language.types import Type, shown
from whyso.measures.probability import sensitivity
from whyso.measures.probability.evidence import chances_of, leading
from whyso.measures.probability.network import discrete

NEGLIGIBLE = 1e-12
MOST_SHOWN = 5
ODDS_RAISED = 1.1


class Sensitivity(NamedTuple):
    """How much an answer depends on one chance in the model."""

    parameter: str
    """What the chance is of, such as `alarm = yes given burglary = no`."""
    chance: float
    """The chance as the model has it."""
    slope: float
    """The derivative of the answer by it, as the other chances of its row keep their proportions."""
    place: str
    """The file and line where it is written."""


def _has_slopes(inspector: Inspector, term: Term) -> bool:
    """Not so for a quantity, or for what is worked out numerically."""
    ((posterior, _),) = inspector.posteriors_without(term, [()])
    return posterior.inference.tables(posterior.evaluation) is not None


def sensitivities(inspector: Inspector, term: Term, declared: Type, most: int) -> list[Sensitivity]:
    """For yes, or else the leading value. One chance for each row, by its effect on the scale of odds."""
    posterior = inspector.posterior_by_choices(term)
    discrete(posterior.inference, posterior.evaluation)
    value = leading(chances_of(inspector, term, declared))
    if value is None:
        return []
    rows = [
        (float(np.abs(row).max()), place, slopes)
        for slopes in sensitivity.slopes(posterior, inspector.readout(term), value)
        for place, row in enumerate(slopes.by_log_odds)
    ]
    rows.sort(key=lambda row: -float(f"{row[0]:.9g}"))
    knowledge = inspector.grounder.program.knowledge
    return [_strongest(knowledge, slopes, place) for size, place, slopes in rows[:most] if size > NEGLIGIBLE]


def sensitivity_lines(inspector: Inspector, term: Term, declared: Type) -> Iterator[Explanation]:
    def line(found: Sensitivity) -> Explanation:
        raised = found.chance * ODDS_RAISED / (1 + found.chance * (ODDS_RAISED - 1))
        text = (
            f"{found.parameter}: raising {probability_text(found.chance)} to {probability_text(raised)}"
            f" moves it by about {found.slope * (raised - found.chance):+.2g}"
        )
        made = Explanation(Role.CHANGE, text)
        made.place = found.place
        return made

    if not (inspector.is_full and _has_slopes(inspector, term)):
        return
    try:
        lines = list(map(line, sensitivities(inspector, term, declared, MOST_SHOWN)))
    except LimitError:
        yield Explanation(Role.NOTE, "its sensitivity to each chance would take too much memory to work out")
        return
    if lines:
        value = leading(chances_of(inspector, term, declared))
        subject = "it" if value is True or value is None else f"the probability of {shown(value)}"
        yield Explanation(Role.NOTE, f"{subject} is most sensitive to these chances", lines.copy)


def _strongest(knowledge: Knowledge, slopes: sensitivity.Slopes, row: int) -> Sensitivity:
    names, span = _names(knowledge, slopes.node, row)
    sizes = np.abs(slopes.by_log_odds[row])
    enough = max(sizes[place] for place in names) * (1 - 1e-9)
    place = next(place for place in names if sizes[place] >= enough)
    chance = float(slopes.chances[row, place])
    slope = float(slopes.by_log_odds[row, place]) / (chance * (1 - chance)) if 0 < chance < 1 else 0.0
    return Sensitivity(names[place], chance, slope, span.place)


def _names(knowledge: Knowledge, node: TableDraw | ChoiceDraw, row: int) -> tuple[dict[int, str], Span]:
    """What each chance of the row that the author wrote is of."""
    if not isinstance(node, TableDraw) and (clause := node.choice.clause):
        from whyso.ground.prolog.resolution import shown_head

        assert knowledge.logic is not None
        is_computed = sensitivity.is_computed(node.choice)
        heads = node.choice.outcomes.values() if is_computed else map(shown_head, clause.heads)
        return dict(enumerate(written_term(head, knowledge.logic.spellings) for head in heads)), clause.span
    if not isinstance(node, TableDraw):
        known = [(name, value) for name, value in node.choice.computed_for if not isinstance(value, Node)]
        which = " for " + ", ".join(statement(*each) for each in known) if known else ""
        return {
            place: (instance.name if isinstance(value, Node) else statement(instance.name, value)) + which
            for place, (instance, value) in sorted(node.choice.outcomes.items())
        }, node.choice.span
    ground = node.table
    table = next(t for t in knowledge.attributes[ground.instance.name].tables if t.weights is ground.weights)
    picks = np.unravel_index(row, table.weights.shape[:-1])
    cells = zip(table.parents, ground.parent_values, picks, strict=True)
    given = ", ".join(statement(parent.name, values[int(pick)]) for parent, values, pick in cells)
    return {
        place: statement(ground.instance.name, value) + (f" given {given}" if given else "")
        for place, value in enumerate(ground.values)
        if value is not False
    }, table.span
