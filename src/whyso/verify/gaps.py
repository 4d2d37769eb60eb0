"""Cases that nothing covers: in a decision table, among fuzzy rules, and between fuzzy terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isfinite

from whyso.engine.answers import Answers
from whyso.ground.nodes import Term, has_nodes, is_random, is_uncertain
from whyso.ground.program import Clause
from whyso.ground.tabling import run
from whyso.language.expressions import Apply, Atom, Constant, atoms_in, variables_in, walk
from whyso.language.model import Attribute, Measure, Origin
from whyso.language.types import YES_NO, Number
from whyso.language.values import Instance
from whyso.measures.fuzzy.terms import ground_term, membership
from whyso.verify.examples import Example, Examples, Outcome
from whyso.verify.findings import Finding, Severity, Topic
from whyso.verify.goal_text import Spelling
from whyso.verify.world import World

# The parameter at which each shape that ends somewhere is highest.
PEAKS = {
    "triangle": 1,
    "trapezoid": 1,
    "pi_shape": 1,
    "ramp": 1,
    "s_shape": 1,
    "rectangle": 0,
    "z_shape": 0,
    "cosine": 0,
}


def _is_lacking(outcome: Outcome) -> bool:
    """Whether the one answer has no value or, for a yes/no table that no row matches, is no."""
    if not isinstance(outcome, Answers):
        return False
    (answer,) = outcome.values()
    return (answer.value is None or answer.value is False) and answer.is_settled


def _is_surely_so(outcome: Outcome) -> bool:
    return isinstance(outcome, Answers) and all(answer.value is True for answer in outcome.values())


def value_gaps(examples: Examples, attribute: Attribute) -> Iterator[Finding]:
    world, name = examples.world, attribute.name
    graph, clauses = world.graph, world.program.definition(name).clauses
    rows = [
        c for c in clauses if c.rule and c.rule.origin is Origin.ROW and c.rule.measure is Measure.CERTAIN
    ]
    is_fuzzy = attribute.by_measure is Measure.FUZZY and isinstance(attribute.type, Number)
    is_given = attribute.asking or attribute.is_decision
    if is_given or not attribute.rules or (attribute.by_measure and not is_fuzzy):
        return
    if attribute.type is YES_NO and all(row.value is True for row in rows):
        return
    if is_fuzzy:
        severity, topic, what = Severity.FAULT, Topic.NO_VALUE, "no fuzzy rule fires for"
        hint = f'add a rule for such a case, widen a term, or add "default {name} = ..."'
    elif rows:
        severity, topic, what = Severity.FAULT, Topic.TABLE_GAP, "no row of the table gives a value to"
        default = "a default output" if world.knowledge.translated else f'"default {name} = ..."'
        hint = f"add a row for such a case, or {default}"
    elif attribute.measure is Measure.CERTAIN and _is_plain_goal(attribute, world):
        severity, topic, what = Severity.NOTE, Topic.NO_VALUE, "no rule gives a value to the goal"
        hint = f'if it should always have one, add "default {name} = ..."'
    else:
        return
    span = (rows[0].source if rows else attribute.rules[0]).span
    undecided = None
    for instance, claims in world.claims[name].items():
        has_default = any(claim.is_default and claim.value is not None for claim in claims)
        if has_default or (attribute.parameters and not claims):
            continue
        read = _read_by(examples, instance, clauses if is_fuzzy else rows)
        uncovered = graph.negation(graph.any_of(claim.fires for claim in claims))
        if is_fuzzy:
            uncovered = graph.negation(graph.has_value(world.terms[instance]))
        gap = graph.all_of((uncovered, *(_is_in_range(examples.world, *entry) for entry in read.items())))
        if examples.search.cannot_happen(gap):
            continue
        if example := _lacking_case(examples, instance, gap, read):
            yield example.attached_to(Finding(severity, topic, name, f"{what} {instance}", span, hint))
            return
        message = f"could not tell whether {name} always gets a value"
        undecided = Finding(Severity.UNDECIDED, topic, name, message, span, hint)
    if undecided and severity is Severity.FAULT:
        yield undecided


def _is_in_range(world: World, instance: Instance, term: Term) -> Term:
    """Rules are not meant for what has no value, nor for a number outside the range of its terms."""
    graph, fuzziness = world.graph, world.attribute(instance).fuzziness
    ends = zip("<>", fuzziness.range, strict=True) if fuzziness and fuzziness.range else ()
    is_outside = graph.any_of(graph.apply(sign, (term, end)) for sign, end in ends if isfinite(end))
    return graph.all_of((graph.has_value(term), graph.negation(world.surely(is_outside))))


def _is_plain_goal(attribute: Attribute, world: World) -> bool:
    """One with arguments is expected to have no value for some of them."""
    atoms = (goal.expression for goal in world.knowledge.goals)
    return not attribute.parameters and any(isinstance(a, Atom) and a.name == attribute.name for a in atoms)


def _read_by(examples: Examples, instance: Instance, clauses: Sequence[Clause]) -> dict[Instance, Term]:
    """The instances that these rules name, as far as their conclusion says which those are."""
    grounder, read = examples.world.grounder, {}
    fuzziness = examples.world.attribute(instance).fuzziness
    in_terms = atoms_in(
        *(part for term in (fuzziness.terms if fuzziness else ()) for part in term.parameters)
    )
    for clause in set(clauses).intersection(
        grounder.program.definition(instance.name).clauses_for(instance.arguments)
    ):
        bindings = clause.bind(instance.arguments)
        for atom in (*clause.atoms, *in_terms):
            if (
                bindings is not None
                and set(variables_in(atom)) <= set(bindings)
                and atom.name != instance.name
            ):
                arguments = run(grounder.arguments(atom, bindings, clause.scope))
                if not has_nodes(arguments) and (found := Instance(atom.name, arguments)) not in read:
                    term = run(grounder.instance(*found))
                    if is_random(term) or not is_uncertain(term):
                        read[found] = term
    return dict(sorted(read.items(), key=lambda entry: str(entry[0])))


def _lacking_case(
    examples: Examples, instance: Instance, gap: Term, read: dict[Instance, Term]
) -> Example | None:
    if not is_uncertain(gap):
        return examples.find(gap, str(instance), _is_lacking)
    text = Spelling(examples.world.knowledge).instance(instance)
    is_condition = examples.world.type_of(instance) is YES_NO
    readout = "probability" if is_random(gap) else "plausibility"
    goal = f"{readout}({text if is_condition else f'known({text})'}) {'= 0' if is_random(gap) else '< 1'}"
    return examples.find(gap, goal, _is_surely_so, {i: term for i, term in read.items() if is_random(term)})


def tested_terms(examples: Examples) -> set[str]:
    """The attributes whose terms some condition asks about."""
    attributes = examples.world.knowledge.attributes.values()
    conditions = [rule.condition for attribute in attributes for rule in attribute.rules if rule.condition]
    tests = (p for p in walk(*conditions) if isinstance(p, Apply) and p.operator in ("is", "is_at_random"))
    return {atoms_in(test)[0].name for test in tests}


def term_gaps(examples: Examples, attribute: Attribute) -> Iterator[Finding]:
    """Beyond the outermost terms there is no gap: a term such as `elderly` needs no opposite."""
    world, terms = examples.world, attribute.fuzziness.terms if attribute.fuzziness else ()
    if len(terms) < 2 or not all(term.shape in (*PEAKS, "points") for term in terms):
        return
    grounder, graph = world.grounder, world.graph
    instances = (i for i in (*world.inputs, *world.terms) if i.name == attribute.name)
    if (instance := next(instances, None)) is None:
        return
    number = run(grounder.instance(*instance))
    peaks: list[Term] = []
    absent = []
    for term in terms:
        parameters = run(ground_term(grounder, instance, term)).parameters
        if term.shape == "points":
            degrees = term.parameters[1::2]
            peaks += [
                x
                for x, y in zip(parameters[::2], degrees, strict=True)
                if isinstance(y, Constant) and y.value
            ]
        else:
            peaks.append(parameters[PEAKS[term.shape]])
        absent.append(graph.apply("=", (run(membership(grounder, instance, term.name, number)), 0)))
    inside = [graph.any_of(graph.apply(sign, (number, peak)) for peak in peaks) for sign in "<>"]
    gap = graph.all_of((*absent, *inside))
    if is_uncertain(gap) or examples.search.cannot_happen(gap):
        return
    spelling = Spelling(world.knowledge)
    fits = " or ".join(f"{spelling.instance(instance)} is {spelling.word(term.name)}" for term in terms)
    goal = f"degree({fits}) = 0"
    if example := examples.find(gap, goal, _is_surely_so):
        value = examples.value(number, example)
        message = f"{instance} = {value} lies between its terms, and fits none of them"
        hint = "if every value should fit some term, let neighbouring terms overlap"
        finding = Finding(Severity.NOTE, Topic.TERM_GAP, attribute.name, message, attribute.span, hint)
        yield example.attached_to(finding)
