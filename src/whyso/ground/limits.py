"""Refuses grounding that is known to pass its limit, before the work is done."""

from whyso.language.limits import Limits, past_limit
from whyso.language.source import Span


def foresee(steps: float, limits: Limits, span: Span | None) -> None:
    """Raises a `LimitError` if the rule at `span` needs too many steps."""
    if steps > limits.grounding:
        most, rough = limits.grounding, round(int(steps), 2 - len(str(int(steps))))
        cause = f"the rules need more than {most:,} instances; this one would take {rough:,} or so"
        raise past_limit("grounding", cause, span, "narrow the goal or the rule")
