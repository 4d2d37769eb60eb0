"""How much forward chaining may do, and the ways in which it declines."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from whyso.ground.join_order import Scope
from whyso.language.limits import Limits, past_limit

# Work is counted in rows. A row that is only passed along takes no memory and little time.
ROWS_PER_INSTANCE = 50
ROWS_PER_BATCH = 1000
ROWS_PER_STATED_FACT = 5


class Declined(Exception):
    """The question is left to backward chaining."""


class Unsuited(Declined):
    """It would be declined again, as long as the facts stay the same."""


class OverAllowance(Declined):
    """Speculative work has used up its allowance. A larger allowance may succeed later."""


class Effort:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.most_rows = limits.grounding * ROWS_PER_INSTANCE
        self.rows = 0
        self._held = 0
        self._ceiling = inf

    @contextmanager
    def within(self, allowance: int) -> Iterator[None]:
        outer, self._ceiling = self._ceiling, min(self._ceiling, self.rows + allowance)
        try:
            yield
        finally:
            self._ceiling = outer

    def afford(self, rows: int) -> None:
        if self.rows + rows > self._ceiling:
            raise OverAllowance
        self.rows += rows

    def pass_along(self, rows: int, scope: Scope) -> None:
        self.afford(rows + ROWS_PER_BATCH)
        self.foresee(self.rows, scope)

    def foresee(self, rows: float, scope: Scope) -> None:
        if rows > self.most_rows:
            raise self.past("grounding", f"try more than {self.most_rows:,} combinations", scope)

    def hold(self, instances: int, scope: Scope) -> None:
        self._held += instances
        if self._held > self.limits.grounding:
            raise self.past("grounding", f"need more than {self.limits.grounding:,} instances", scope)

    def past(self, limit: str, excess: str, scope: Scope) -> Exception:
        # Speculative work may be more than the goal needs, so a limit that it passes refuses nothing.
        if self._ceiling < inf:
            return OverAllowance()
        cause = f"the rules {excess}; {scope.owner} was being applied"
        return past_limit(limit, cause, scope.span, "narrow the goal, or add a condition that ends the rule")
