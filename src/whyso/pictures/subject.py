"""What a picture is of, and its heading."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from os.path import basename

from whyso.graphical.selection import Selection
from whyso.language.model import Knowledge
from whyso.pictures.svg import Page


class Subject(Selection):
    def page(self, summary: str, notes: Sequence[str] = ()) -> Page:
        if self.is_narrowed:
            summary += f" Only what bears on {', '.join(self.goals.texts)} is shown."
        return Page(title_of(self.knowledge), summary, list(dict.fromkeys(notes)))


def title_of(knowledge: Knowledge) -> str:
    """The model's title, or else the name of its file."""
    clauses = knowledge.logic.predicates.values() if knowledge.logic else ()
    spans = chain((a.span for a in knowledge.attributes.values()), (found[0][0].span for found in clauses))
    return knowledge.title or next((basename(span.source.name) for span in spans), "An empty model")
