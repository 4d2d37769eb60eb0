"""Why a question is asked, in plain words."""

from __future__ import annotations

from collections.abc import Iterator

from whyso.explain.plain.comparisons import COMPARISONS
from whyso.explain.plain.layout import Line
from whyso.explain.plain.phrasing import MATCHES, Phrasing
from whyso.explain.plain.reason import PlainReason
from whyso.explain.tree import Explanation, Role
from whyso.explain.words import series
from whyso.language.expressions import is_apply, parts
from whyso.language.types import YES_NO
from whyso.language.values import Instance

MOST_STEPS = 3


def plain_why(why: Explanation, phrasing: Phrasing) -> PlainReason:
    """`why` is a chain from a goal down to the question, or else has plain words of its own."""
    chain = [why]
    while len(chain[-1].because) == 1:
        chain += chain[-1].because
    steps = [line.instance for line in chain[:-1] if line.instance]
    names = [_name(phrasing, step) for step in steps if not phrasing.attributes[step.name].is_hidden]
    top = Line(why.effect() or f"your answer helps to decide {names[0] if names else 'the result'}")
    between = names[1:] if len(names) <= MOST_STEPS + 1 else names[-MOST_STEPS:]
    top.below = [Line(f"it counts towards {series(between[::-1])}")] if between else []
    top.below += [*_tests(phrasing, chain), *_reasons(phrasing, chain)]
    top.below += [Line(effect) for line in why.because if not line.use and (effect := line.effect())]
    citations = dict.fromkeys(each for line in chain[::-1] for each in line.citations)
    return PlainReason(top.head, top.branches(), list(citations)[:MOST_STEPS])


def _name(phrasing: Phrasing, instance: Instance) -> str:
    is_condition = phrasing.attributes[instance.name].type is YES_NO
    return phrasing.event(instance) if is_condition else phrasing.noun(instance)


def _tests(phrasing: Phrasing, chain: list[Explanation]) -> Iterator[Line]:
    """The comparison that is nearest to the question, unless it would tell the answer that is wanted."""
    for line in reversed(chain):
        if line.claim and is_apply(line.claim.expression, *COMPARISONS) and line.role is Role.UNDECIDED:
            operands = list(map(line.claim.of, parts(line.claim.expression)))
            instance = phrasing.instance(phrasing.taken(operands[0]))
            has_secret = is_apply(line.claim.expression, *MATCHES) and any(map(phrasing.is_secret, operands))
            if instance and not (has_secret or phrasing.attributes[instance.name].is_hidden):
                yield Line(f"it matters whether {phrasing.proposition(line.claim)}")
            return


def _reasons(phrasing: Phrasing, chain: list[Explanation]) -> list[Line]:
    """They are quoted, since the rules may turn out not to apply."""
    reasons = dict.fromkeys(phrasing.reason(*line.use) for line in reversed(chain) if line.use)
    return [Line(f"this may apply: “{reason}”") for reason in filter(None, reasons)][:MOST_STEPS]
