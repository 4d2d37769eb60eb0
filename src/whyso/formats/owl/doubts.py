"""Rules that refuse the answers which an unsupported axiom could change.

The possible rules give an upper bound on what the ontology implies, and each gets a call of `untranslated`
among its conditions. So what is proven stays yes, what is only possible is an error at its axiom, and the
rest stays no. A witness is no member of any relation. What follows about it goes into a *shadow* of the
relation, from which only the instances about named individuals are passed on.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rdflib import OWL

from whyso.formats.owl.names import Names
from whyso.formats.owl.rules import ANYTHING, CONTRADICTION, MERGES, POSSIBLY, WITNESS, Rules, Written
from whyso.language.draft import Declaration, DraftFact, DraftRule, Statement
from whyso.language.expressions import Apply, Atom, Constant, Variable
from whyso.language.graphs import reachable
from whyso.language.model import HEEDS_UNSUPPORTED, Conclusion, Measure, Origin
from whyso.language.source import Span
from whyso.language.types import ANY, YES_NO

QUOTED = r'"(?:[^"\\]|\\.)*+"'
# Quoted text is matched too, so that a backtick inside it is passed over.
ATOM = re.compile(rf'{QUOTED}|`([^`]*+)`\((?:[^)"]|{QUOTED})*+\)')
# Without an argument it would be among the default goals.
HEEDS = f"`{HEEDS_UNSUPPORTED}`(0)"
# Conditions read a relation together with its shadow. To copy it into the shadow would make a cycle.
SHADOW, EITHER = "possibly ", "surely or possibly "
VARIABLES = "XYZW"
IGNORE = "ignore_unsupported_axioms"
HINT = f'state the facts that it implies, or add "fact {IGNORE}" to a .kb file that uses the ontology'


def are_ignored(statements: Sequence[Statement]) -> bool:
    facts = (each for each in statements if isinstance(each, DraftFact))
    return any(fact.atom.name == IGNORE and fact.value[0] in (True, "yes") for fact in facts)


def guards(rules: Rules) -> tuple[list[Written], list[Statement]]:
    """The rules, and the other statements that they need."""
    possible = [rule for rule in rules.possible if rule.conclusion != CONTRADICTION]
    if not possible:
        return [], []
    top, axioms = possible[0].span, {rule.reason: rule.span for rule in possible}
    refusals = {reason: f"unsupported axiom {number}" for number, reason in enumerate(axioms, 1)}
    arities = {IGNORE: 0, HEEDS_UNSUPPORTED: 1, **dict.fromkeys(refusals.values(), 1)}

    def guarded(rule: Written) -> Written:
        refusal = f"`{refusals.get(rule.reason)}`"
        tests = [f"{refusal}(0)" if t == POSSIBLY else t.replace(ANYTHING, refusal) for t in rule.conditions]
        return rule._replace(conditions=tests)

    of_witnesses, of_names = list[Written](), list[Written]()
    for rule in map(guarded, possible):
        has_witness = any(WITNESS in each for each in (*rule.conditions, rule.conclusion))
        (of_witnesses if has_witness else of_names).append(rule)
    written = [Written([f"not {IGNORE}"], HEEDS, "they are not ignored", top), *of_names]
    if of_witnesses:
        others = [*rules.written, *of_names, *map(guarded, rules.merges)]
        shadowed, shadow_rules = _in_shadow(rules.names, of_witnesses, others)
        written += shadow_rules
        witnesses = rules.witnesses.values()
        written += [Written([], f"`{WITNESS}`({each})", "it has no name", top) for each in witnesses]
        arities |= {WITNESS: 1, MERGES: 4}
        for name, arity in shadowed.items():
            atom = f"`{name}`({', '.join(VARIABLES[:arity])})"
            arities |= {SHADOW + name: arity, EITHER + name: arity}
            written += [
                Written([a], _as(EITHER, atom), "it may hold", top) for a in (atom, _as(SHADOW, atom))
            ]
            named = (f"not `{WITNESS}`({variable})" for variable in VARIABLES[:arity])
            tests = [HEEDS, _as(SHADOW, atom), *named]
            written.append(Written(tests, atom, "an unsupported axiom may imply it", top))
    statements: list[Statement] = [
        Declaration(
            name, top, YES_NO, tuple(VARIABLES[:arity]), (ANY,) * arity, is_imported=True, is_hidden=True
        )
        for name, arity in arities.items()
    ]
    return written, statements + [_refusal(refusals[reason], reason, span) for reason, span in axioms.items()]


def _in_shadow(
    names: Names, of_witnesses: list[Written], others: list[Written]
) -> tuple[Mapping[str, int], list[Written]]:
    """The relations that a witness can reach, with their arities, and the rules for their shadows."""
    # Through `sameAs`, a witness would make all the values that it may be merged with equal to each other.
    left_out = (CONTRADICTION, f"`{names.given.get((OWL.sameAs, 2))}`")
    others = [rule for rule in others if not rule.conclusion.startswith(left_out)]
    heads: dict[str, list[str]] = defaultdict(list)
    for rule in others:
        for name in _names(*rule.conditions):
            heads[name] += _names(rule.conclusion)
    arities = {MERGES: 4} | {name: arity for (_, arity), name in names.given.items()}
    reached = reachable(_names(*(rule.conclusion for rule in of_witnesses)), heads.__getitem__)
    shadowed = {name: arities[name] for name in reached}

    def either(atom: re.Match[str]) -> str:
        return _as(EITHER, atom[0]) if atom[1] in shadowed else atom[0]

    return shadowed, [
        rule._replace(
            conditions=[ATOM.sub(either, each) for each in rule.conditions],
            conclusion=_as(SHADOW, rule.conclusion),
        )
        for rule in (*of_witnesses, *(each for each in others if shadowed.keys() & _names(*each.conditions)))
    ]


def _names(*texts: str) -> Iterator[str]:
    return (name for text in texts for name in ATOM.findall(text) if name)


def _as(prefix: str, atom: str) -> str:
    return f"`{prefix}{atom[1:]}"


def _refusal(name: str, axiom: str, span: Span) -> DraftRule:
    """`if X = untranslated(...) then name(X)`, which fails at the axiom whether X is given or sought."""
    cause = f"the answer may depend on an axiom that whyso cannot apply: {' '.join(axiom.split())}"
    variable = Variable("X", span)
    refusal = Apply("untranslated", (Constant(f"{cause}\n{HINT}", span),), span)
    is_heeded = Atom(HEEDS_UNSUPPORTED, (Constant(0, span),), span)
    condition = Apply("and", (is_heeded, Apply("=", (variable, refusal), span)), span)
    conclusions = (Conclusion(Atom(name, (variable,), span), Constant(True, span), None, span),)
    return DraftRule(Origin.RULE, condition, conclusions, Measure.CERTAIN, span)
