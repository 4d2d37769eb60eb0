"""Rules, defaults and tables, resolved and filed under the attributes that they conclude."""

from __future__ import annotations

from collections import defaultdict

from whyso.language.checks.amounts import check_amount, check_amounts
from whyso.language.checks.chances import (
    check_chance_table,
    check_factor,
    checked_outcomes,
    checked_prior,
    conclusion,
)
from whyso.language.checks.constants import folded
from whyso.language.checks.overrides import resolve_overrides
from whyso.language.checks.placeholders import checked_text
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.variables import check_variables, has_variables
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary
from whyso.language.checks.words import is_truth
from whyso.language.draft import ChanceTable, Declaration, DraftRule, FactorTable, Statement
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression, is_apply, is_bare, variables_in
from whyso.language.limits import Limits
from whyso.language.model import Conclusion, Factor, Measure, Origin, Rule, Table
from whyso.language.source import new
from whyso.language.types import NUMBER, YES_NO

# A member of an enumeration is slow to look up.
RULE, LET, DEFAULT, DECISION = Origin.RULE, Origin.LET, Origin.DEFAULT, Origin.DECISION
CERTAIN, CHANCE = Measure.CERTAIN, Measure.CHANCE

ResolvedCells = dict[int, Expression]
"""By the `id` of its draft. A cell without variables means the same in every row that shares it."""


def check_rules(
    statements: list[Statement], vocabulary: GrowingVocabulary, limits: Limits, problems: Problems
) -> tuple[Factor, ...]:
    """File the rules and tables, and give the factors, which belong to no one attribute."""
    rules: list[Rule] = []
    numbered: list[tuple[DraftRule, int | None]] = []
    tables: list[Table] = []
    factors: list[Factor] = []
    cells: ResolvedCells = {}
    last_rows: dict[int, int] = {}
    for statement in statements:
        if type(statement) is Declaration:
            continue
        with problems:
            if type(statement) is DraftRule:
                if statement.name:
                    numbered.append((statement, None))
                rule = _rule(statement, len(rules), vocabulary, problems, cells)
                if rule and statement.name:
                    numbered[-1] = statement, rule.number
                if rule and statement.heading and statement.heading.is_first:
                    if (above := last_rows.get(id(statement.heading))) is not None:
                        rules[above] = rules[above]._replace(overrides=(rule.number,))
                    last_rows[id(statement.heading)] = rule.number
                rules += [rule] if rule else []
            elif isinstance(statement, ChanceTable):
                checked = check_chance_table(statement, len(rules), vocabulary, limits, problems)
                if isinstance(checked, Table):
                    tables.append(checked)
                else:
                    rules += checked
            elif isinstance(statement, FactorTable):
                factors.append(check_factor(statement, vocabulary, limits, problems))
            elif isinstance(statement, Table):
                tables.append(statement)
            elif isinstance(statement, Factor):
                factors.append(statement)
    resolve_overrides(numbered, rules, vocabulary, problems)
    _file(rules, tables, factors, vocabulary)
    return tuple(factors)


def _rule(
    draft: DraftRule, number: int, vocabulary: GrowingVocabulary, problems: Problems, cells: ResolvedCells
) -> Rule | None:
    """None if it is at fault. Its condition and its conclusions are judged separately."""
    origin, condition = draft.origin, None
    if origin is LET:
        draft = _definition(draft, vocabulary)
    resolver = Resolver(vocabulary, _expressions(draft.condition, draft.conclusions))
    if draft.condition:
        try:
            if draft.heading:
                condition = _row_condition(draft.condition, resolver, cells)
            else:
                condition = resolver.condition(draft.condition)
        except ModelError as error:
            problems.note(error)
    conclusions = tuple([conclusion(each, resolver) for each in draft.conclusions])
    measure, value = draft.measure, conclusions[0].value
    if measure is CERTAIN and type(value) is Apply and value.operator == "term":
        measure = Measure.FUZZY
    if measure is not CERTAIN or type(value) is Apply:
        check_amounts(conclusions, measure, vocabulary)
    discount = draft.discount and folded(resolver.operand(draft.discount, NUMBER))
    if discount:
        check_amount(discount, "discount")
    if measure is CHANCE:
        if origin is Origin.CHANCE:
            conclusions = checked_prior(conclusions, vocabulary)
        else:
            conclusions = checked_outcomes(conclusions, False, vocabulary)
    if origin is DEFAULT:
        _check_not_asked(conclusions[0], vocabulary)
    elif origin is RULE and measure is CERTAIN:
        _check_not_updated(conclusions[0])
    if draft.condition and not condition:
        return None
    expressions = _expressions(condition, conclusions) if resolver.has_variables or discount else []
    if expressions:
        expressions += filter(None, [discount])
        check_variables(expressions, vocabulary)
    name = draft.name.text if draft.name else ""
    reason = draft.reason.text if draft.reason else ""
    if draft.reason and "{" in reason:
        reason = checked_text(draft.reason, variables_in(*expressions), vocabulary)
    rule = Rule(
        number,
        origin,
        condition,
        conclusions,
        measure,
        draft.span,
        name,
        reason,
        (),
        draft.operators,
        discount,
    )
    if origin is not DECISION:
        return rule
    knowing = tuple([_known(atom, conclusions[0].atom, resolver) for atom in draft.knowing])
    return rule._replace(knowing=knowing, minimises=draft.minimises)


def _row_condition(whole: Expression, resolver: Resolver, known: ResolvedCells) -> Expression:
    cells = whole.operands if type(whole) is Apply and whole.operator == "and" else (whole,)
    fresh = tuple([cell for cell in cells if id(cell) not in known])
    own = dict(zip(map(id, fresh), resolver.conditions("and", fresh), strict=True)) if fresh else {}
    for key, cell in own.items():
        if not (resolver.has_variables and has_variables([cell])):
            known[key] = cell
    resolved = tuple([own.get(id(cell)) or known[id(cell)] for cell in cells])
    return new(Apply, ("and", resolved, whole.span, YES_NO)) if len(cells) > 1 else resolved[0]


def _known(atom: Atom, decision: Atom, resolver: Resolver) -> Atom:
    known, _ = resolver.value(atom)
    if not isinstance(known, Atom):
        hint = "give it a name with let, and write that after knowing"
        raise ModelError(f"{atom.span.text} is not an attribute", atom.span, hint)
    if unbound := [name for name in variables_in(known) if name not in variables_in(decision)]:
        hint = "name each instance that it knows"
        raise ModelError(f"{unbound[0]} is not an argument of {decision.name}", atom.span, hint)
    return known


def _expressions(condition: Expression | None, conclusions: tuple[Conclusion, ...]) -> list[Expression]:
    found = [condition] if condition else []
    for each in conclusions:
        found += (each.atom, each.value, each.amount) if each.amount else (each.atom, each.value)
    return found


def _definition(draft: DraftRule, vocabulary: GrowingVocabulary) -> DraftRule:
    """`let p = condition` is the rule `if condition then p`."""
    defined = draft.conclusions[0]
    atom, value = defined.atom, defined.value
    attribute = vocabulary.subject(atom)
    if type(value) is Atom and is_truth(value):
        return draft
    if attribute.type is YES_NO and not isinstance(value, Constant):
        return draft._replace(
            condition=value, conclusions=(defined._replace(value=Constant(True, atom.span)),)
        )
    # A word that is nearly a name is more likely a slip than the only value that a definition can have.
    if (
        is_bare(value)
        and attribute.name in vocabulary.untyped
        and vocabulary.is_slip(value.name, attribute.name)
    ):
        error = vocabulary.unknown(value)
        vocabulary.doubtful.add(attribute.name.casefold())
        raise error
    return draft


def _check_not_asked(default: Conclusion, vocabulary: Vocabulary) -> None:
    name = default.atom.name
    if vocabulary.attributes[name].asking:
        hint = f"write if known({name}) then used = {name}, and give that name the default"
        raise ModelError(
            f"{name} is asked, so it is unknown until given and cannot have a default", default.span, hint
        )


def _check_not_updated(concluded: Conclusion) -> None:
    """`n = n + 1` is a habit from engines that change facts. Here it would quietly give nothing."""
    atom, value = concluded.atom, concluded.value
    if is_apply(value, "+", "*"):
        for operand in value.operands:
            if isinstance(operand, Atom) and (operand.name, operand.span.text) == (atom.name, atom.span.text):
                hint = "rules never change a value: use count(X where ...) or sum(...), or another name"
                raise ModelError(f"{operand.span.text} is computed from itself", operand.span, hint)


def _file(
    rules: list[Rule], tables: list[Table], factors: list[Factor], vocabulary: GrowingVocabulary
) -> None:
    attributes = vocabulary.attributes
    concluding: dict[str, tuple[list[Rule], list[Rule]]] = defaultdict(lambda: ([], []))
    for rule in rules:
        for each in rule.conclusions:
            own = concluding[each.atom.name][rule.origin is DEFAULT]
            if not own or own[-1] is not rule:
                own.append(rule)
    for name, (own, defaults) in concluding.items():
        attributes[name] = attributes[name].having(rules=tuple(own), defaults=tuple(defaults))
    tabled: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        tabled[table.atom.name].append(table)
    for name, own_tables in tabled.items():
        attributes[name] = attributes[name].having(tables=tuple(own_tables))
    for name in {atom.name for factor in factors for atom in factor.atoms}:
        attributes[name] = attributes[name].having(in_factor=True)
