"""What `diff` finds on a table, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from whyso.language.errors import counted
from whyso.verify.diff.changes import Edit
from whyso.verify.diff.effects import GoalImpact

if TYPE_CHECKING:
    from whyso.pictures.picture import Picture


@dataclass(frozen=True)
class Impact:
    """Who gains and loses under a new model, from `KnowledgeBase.diff_table`.

    It is true only if `same` is.
    """

    rows: int
    """How many rows were compared."""
    changed: int
    """How many rows have an answer that differs. Becoming undecided or an error counts as differing."""
    unanswered: int
    """How many unchanged rows end in an error, or leave some goal undecided, under both models."""
    goals: tuple[GoalImpact, ...]
    """The gains and losses for each goal."""
    changes: tuple[Edit, ...]
    """Every edit that the goals depend on, whether or not it alters a row."""
    first_error: str = ""
    """The error of the first row that ends in one under both models."""
    table: Any = field(default=None, repr=False, compare=False)
    """For a data frame: one of the same kind, with the old and new answers and the cause for every row."""
    sources: frozenset[str] = field(default=frozenset(), repr=False)
    """The files that were read, which a picture may not replace."""

    @property
    def same(self) -> bool | None:
        """Whether no row changed. None if no row has all its answers."""
        return False if self.changed else True if self.rows > self.unanswered else None

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `whyso diff --json` prints it."""
        return {
            "same": self.same,
            "rows": self.rows,
            "changed": self.changed,
            "unanswered": self.unanswered,
            "changes": [change._asdict() for change in self.changes],
            "goals": [goal.to_dict() for goal in self.goals],
        }

    def draw(self) -> Picture:
        """Who gains and loses by how much, and by which change."""
        from whyso.verify.diff.picture import picture_of

        picture = picture_of(self.headline, self.unanswered, self.goals)
        picture.sources = self.sources
        return picture

    @property
    def headline(self) -> str:
        """A summary such as `3 of 4 rows changed`."""
        return f"{self.changed:,} of {counted(self.rows, 'row')} changed"

    def __str__(self) -> str:
        lines = [f"{self.headline}."]
        if self.unanswered:
            rows = counted(self.unanswered, "row")
            lines.append(f"Neither model answers every goal in {rows}. {self.first_error}".rstrip())
        for goal in self.goals:
            lines += ["", *goal.lines()] if goal.total.changed else []
        return "\n".join(lines)

    def __bool__(self) -> bool:
        return self.same is True
