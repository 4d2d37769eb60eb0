"""Rules that refuse the answers which an unsupported axiom could change.

The possible rules give an upper bound on what the ontology implies. It is kept in a *shadow* of each
relation, by plain rules that forward chaining can apply. A *guard* then calls `untranslated` for each of its
instances that has no witness. So what is proven stays yes, what is only possible is an error at an axiom,
and the rest stays no. A relation that may hold of anything at all is *unbounded*, and has only a guard.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from rdflib import OWL, URIRef

from whyso.formats.owl.rules import ANYTHING, CONTRADICTION, MERGES, POSSIBLY, WITNESS, Rules, Written
from whyso.language.draft import Declaration, DraftFact, DraftRule, Statement
from whyso.language.expressions import Apply, Atom, Constant, Variable
from whyso.language.model import HEEDS_UNSUPPORTED, Conclusion, Measure, Origin
from whyso.language.source import Span
from whyso.language.types import ANY, YES_NO

QUOTED = r'"(?:[^"\\]|\\.)*+"'
# Quoted text is matched too, so that what is inside it is passed over.
ATOM = re.compile(rf'{QUOTED}|`([^`]*+)`\((?:[^)"]|{QUOTED})*+\)')
VARIABLE = re.compile(rf"{QUOTED}|`[^`]*+`|\b([U-Z]\d*)\b")
BINDING = re.compile(r"[`(]|\w+ in ")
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
    public = {name: arity for (_, arity), name in rules.names.given.items()}
    arities = public | {MERGES: 4}
    others = [rule for rule in (*rules.written, *rules.merges) if rule.conclusion != CONTRADICTION]
    blamed, unbounded = _in_doubt(possible, others)
    shadowed = {name: arities[name] for name in blamed if name not in unbounded}
    named_values = [value for _, value in rules.triples.pairs(OWL.hasValue) if isinstance(value, URIRef)]

    def in_shadow(rule: Written) -> list[list[str]]:
        """The conditions of each rule that takes its place."""
        tests = _bounded(rule.conditions, unbounded)
        tests = [ATOM.sub(lambda a: _as(EITHER, a[0]) if a[1] in shadowed else a[0], test) for test in tests]
        if _head(rule) != rules.names.given.get((OWL.sameAs, 2)) or _has_witness(rule):
            return [tests]
        # Through `sameAs`, a witness would make all the values that it may be merged with equal.
        variables = _found(VARIABLE, (test for test in tests if not test.startswith("(")))
        ways = [[*tests, *(f"not `{WITNESS}`({variable})" for variable in variables)]]
        # But a value that an axiom names may belong to a witness, beside another that must then be the same.
        equated = _found(VARIABLE, [rule.conclusion]) if named_values else []
        owners = [f"`{WITNESS}`({variable})" for variable in variables if variable not in equated]
        return ways + [[rules.among(one, named_values), *tests, owner] for one in equated for owner in owners]

    written = [Written([f"not {IGNORE}"], HEEDS, "they are not ignored", top)]
    written += [
        Written([], f"`{WITNESS}`({each})", "it has no name", top) for each in rules.witnesses.values()
    ]
    for rule in (*possible, *(each for each in others if blamed.keys() & _found(ATOM, each.conditions))):
        if _head(rule) in shadowed:
            head = _as(SHADOW, rule.conclusion)
            written += [rule._replace(conditions=tests, conclusion=head) for tests in in_shadow(rule)]
    # An axiom that concludes the very instance is a better place for the error, so these guards come first.
    for rule in possible:
        if _head(rule) in shadowed and rule.reason != blamed[_head(rule)] and WITNESS not in rule.conclusion:
            tests = [*_guard(rule.conclusion), *in_shadow(rule)[0], f"`{refusals[rule.reason]}`(0)"]
            written.append(rule._replace(conditions=tests))
    for name, reason in blamed.items():
        variables, refusal = VARIABLES[: arities[name]], f"`{refusals[reason]}`"
        atom = f"`{name}`({', '.join(variables)})"
        if name in shadowed:
            written += [
                Written([a], _as(EITHER, atom), "it may hold", top) for a in (atom, _as(SHADOW, atom))
            ]
            tests = [*_guard(atom), f"{refusal}(0)"]
        else:
            tests = [HEEDS, *(f"{refusal}({variable})" for variable in variables)]
        if name in public:
            written.append(Written(tests, atom, "an unsupported axiom may imply it", axioms[reason]))
    helpers = {IGNORE: 0, HEEDS_UNSUPPORTED: 1, WITNESS: 1, MERGES: 4, **dict.fromkeys(refusals.values(), 1)}
    helpers |= {prefix + name: arity for name, arity in shadowed.items() for prefix in (SHADOW, EITHER)}
    statements: list[Statement] = [
        Declaration(
            name, top, YES_NO, tuple(VARIABLES[:arity]), (ANY,) * arity, is_imported=True, is_hidden=True
        )
        for name, arity in helpers.items()
    ]
    return written, statements + [_refusal(refusals[reason], reason, span) for reason, span in axioms.items()]


def _in_doubt(possible: list[Written], others: list[Written]) -> tuple[Mapping[str, str], set[str]]:
    """Each relation that the possible rules reach, with the nearest axiom; and those that are unbounded."""
    readers: dict[str, list[Written]] = defaultdict(list)
    for rule in (*possible, *others):
        for name in _found(ATOM, rule.conditions):
            readers[name].append(rule)
    blamed = {_head(rule): rule.reason for rule in reversed(possible)}
    axioms = {rule.reason for rule in possible}
    for name in (reached := list(blamed)):
        for rule in readers[name]:
            if (head := _head(rule)) not in blamed:
                blamed[head] = rule.reason if rule.reason in axioms else blamed[name]
                reached.append(head)
    unbounded = {ANYTHING.strip("`")}
    waiting = [(rule, rule.reason) for rule in readers[ANYTHING.strip("`")]]
    for rule, reason in waiting:
        bound = _found(VARIABLE, _bounded(rule.conditions, unbounded))
        if (head := _head(rule)) not in unbounded and set(_found(VARIABLE, [rule.conclusion])) - set(bound):
            unbounded.add(head)
            blamed[head] = reason
            waiting += [(reader, reason) for reader in readers[head]]
    return blamed, unbounded


def _bounded(conditions: Sequence[str], unbounded: Container[str]) -> list[str]:
    """Without those that read an unbounded relation, or that test a variable which only those bind."""
    kept = [t for t in conditions if t != POSSIBLY and not any(n in unbounded for n in _found(ATOM, [t]))]
    bound = set(_found(VARIABLE, filter(BINDING.match, kept)))
    return [test for test in kept if bound.issuperset(_found(VARIABLE, [test]))]


def _guard(atom: str) -> list[str]:
    return [HEEDS, _as(SHADOW, atom), *(f"not `{WITNESS}`({each})" for each in _found(VARIABLE, [atom]))]


def _has_witness(rule: Written) -> bool:
    return any(WITNESS in each for each in (*rule.conditions, rule.conclusion))


def _head(rule: Written) -> str:
    return rule.conclusion.split("`")[1]


def _found(pattern: re.Pattern[str], texts: Iterable[str]) -> list[str]:
    """The names of the atoms, or the variables, each once."""
    return list(dict.fromkeys(name for text in texts for name in pattern.findall(text) if name))


def _as(prefix: str, atom: str) -> str:
    return f"`{prefix}{atom[1:]}"


def _refusal(name: str, axiom: str, span: Span) -> DraftRule:
    """`if X = untranslated(...) then name(X)`, which fails at the axiom whether X is given or sought."""
    cause = f"the answer may depend on an axiom that whyso cannot apply, such as: {' '.join(axiom.split())}"
    variable = Variable("X", span)
    refusal = Apply("untranslated", (Constant(f"{cause}\n{HINT}", span),), span)
    condition = Apply("=", (variable, refusal), span)
    conclusions = (Conclusion(Atom(name, (variable,), span), Constant(True, span), None, span),)
    return DraftRule(Origin.RULE, condition, conclusions, Measure.CERTAIN, span)
