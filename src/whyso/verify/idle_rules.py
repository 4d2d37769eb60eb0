"""Rules that make no difference: they never fire, are always overridden, or only repeat others."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import TypeVar

from whyso.formats.loader import suffix_of
from whyso.ground.nodes import Term, identity
from whyso.ground.program import Clause
from whyso.ground.standings import Standing
from whyso.ground.tabling import run
from whyso.language.errors import listed
from whyso.language.expressions import Atom, Expression, atoms_in
from whyso.language.model import Attribute, Measure, Origin, Rule
from whyso.language.source import Span
from whyso.verify.examples import Examples, is_answered
from whyso.verify.findings import Finding, Severity, Topic
from whyso.verify.row_cases import winning_rows

T = TypeVar("T")
MOST_TRIED = 20
BLOCK = 32
DOUBTS = {
    Topic.NEVER_FIRES: "can fire",
    Topic.OVERRIDDEN: "can fire without being overridden",
    Topic.SUBSUMED: "can add anything to the other rules",
}


class IdleRules:
    def __init__(self, examples: Examples, attribute: Attribute) -> None:
        self.examples, self.search, self.world = examples, examples.search, examples.world
        self.graph, self.grounder = self.world.graph, self.world.grounder
        self.attribute = attribute
        self._overrides = self.world.program.precedence.overrides
        self.by_instance = self.world.claims[attribute.name]
        self.clauses: dict[int, Clause] = {}
        for clause in self.world.program.definition(attribute.name).clauses:
            if clause.rule:
                self.clauses.setdefault(clause.rule.number, clause)
        self.by_rule: dict[int, list[Standing]] = {}
        self.alike: dict[object, list[tuple[Rule, Standing]]] = {}
        """For an instance and a value, the claims that could stand in for one another."""
        for claim in (claim for claims in self.by_instance.values() for claim in claims):
            if claim.rule and not claim.is_default:
                self.by_rule.setdefault(claim.rule.number, []).append(claim)
                if self._can_stand_in(claim.rule):
                    self.alike.setdefault((claim.instance, identity(claim.value)), []).append(
                        (claim.rule, claim)
                    )
        self._needed = set(self.by_rule)

    def _can_stand_in(self, rule: Rule) -> bool:
        """Whether it could replace another rule. A recursive one cannot: it may depend on that other rule."""
        return self._is_plain(rule) and not self.clauses[rule.number].is_recursive

    def _is_plain(self, rule: Rule) -> bool:
        """Only a certain rule can be redundant. Under a measure, two equal rules weigh more than one."""
        return rule.measure is Measure.CERTAIN and not self.attribute.by_measure

    def findings(self, only: Container[Span] | None) -> Iterator[Finding]:
        top_row = self.world.program.precedence.top_row
        rows = [claim for own in self.by_rule.values() for claim in own if top_row(claim.rule) is not None]
        winners = {row.span for row in winning_rows(self.search, rows if only is None else [])}
        # Of two rules that repeat each other, the later is reported.
        for rule in reversed(self.attribute.rules):
            # A table of chances must have a row even for what cannot happen.
            is_forced = rule.measure is Measure.CHANCE and rule.origin is not Origin.RULE
            is_forced |= rule.origin is Origin.DECISION
            if rule.span in winners or (only is not None and rule.span not in only):
                continue
            if not is_forced and rule.number in self.clauses and (finding := self._examine(rule)):
                # An ontology states all that could follow, whether or not these facts call for it.
                if (
                    finding.severity is not Severity.NOTE
                    or rule.origin is Origin.ROW
                    or suffix_of(rule.span.source.name) == ".kb"
                ):
                    yield finding

    def _examine(self, rule: Rule) -> Finding | None:
        graph, search = self.graph, self.search
        claims = self.by_rule.get(rule.number, [])
        fires = graph.any_of(claim.fires for claim in claims)
        stands = graph.any_of(graph.all_of((c.fires, self._none_holds([c.beaten]))) for c in claims)
        is_ranked_row = self.world.program.precedence.top_row(rule) is not None
        can_repeat = self._is_plain(rule) and not is_ranked_row
        matters = self._matters(rule, claims, self._needed) if can_repeat else stands
        if verdict := search.is_possible(matters):
            return None
        can_fire = search.is_possible(fires)
        if can_fire is None or (can_fire is False and self._is_partial(rule)):
            return self._undecided(rule, Topic.NEVER_FIRES)
        if not can_fire:
            return self._never_fires(rule)
        can_stand = search.is_possible(stands)
        if can_stand is None or (can_stand is False and self._is_partial(rule)):
            return self._undecided(rule, Topic.OVERRIDDEN)
        if not can_stand:
            return self._overridden(rule, claims, fires)
        if verdict is None or self._is_partial(rule):
            return self._undecided(rule, Topic.SUBSUMED)
        return self._subsumed(rule, claims)

    def _is_partial(self, rule: Rule) -> bool:
        """Whether some of its instances, or of the cases, are not in this world at all."""
        world = self.world
        used = [self.attribute.name, *(atom.name for atom in self.clauses[rule.number].atoms)]
        is_settled = any(value is not None for _, value in world.settled.values())
        return is_settled or not world.program.dependencies.resting_on(world.partial).isdisjoint(used)

    def _none_holds(self, conditions: Iterable[Term]) -> Term:
        """That none of the conditions is surely yes. An undecided or faulty rule replaces nothing."""
        return self.graph.negation(self.world.surely(self.graph.any_of(conditions)))

    def _stand_ins(self, claim: Standing, among: Container[int]) -> Iterator[list[Standing]]:
        """The other claims for the same value. They come in blocks, whose terms most rules can share."""
        alike, span = self.alike.get((claim.instance, identity(claim.value)), []), claim.span
        for start in range(0, len(alike), BLOCK):
            yield [
                c for rule, c in alike[start : start + BLOCK] if rule.number in among and rule.span != span
            ]

    def _matters(self, rule: Rule, claims: Sequence[Standing], among: Container[int]) -> Term:
        """Where it stands, and either beats another rule or is the only one to give its value."""
        graph, ways = self.graph, []
        for claim in claims:
            rivals = self.by_instance[claim.instance] if rule.overrides else ()
            silenced = [
                rival.fires for rival in rivals if not rival.is_default and self._overrides(rule, rival.rule)
            ]
            is_alone = self._none_holds(
                graph.any_of(c.stands for c in block) for block in self._stand_ins(claim, among)
            )
            ways.append(
                graph.all_of(
                    (claim.fires, self._none_holds([claim.beaten]), graph.any_of((is_alone, *silenced)))
                )
            )
        return graph.any_of(ways)

    def _undecided(self, rule: Rule, topic: Topic) -> Finding:
        message = f"could not tell whether {rule.title} {DOUBTS[topic]}"
        return Finding(
            Severity.UNDECIDED, topic, self.attribute.name, message, rule.span, "add a test in which it does"
        )

    def _qualified(self, finding: Finding, atoms: Sequence[Atom], is_shown: bool) -> Finding:
        """Weaken a finding that was shown only for the stated facts, or for a few individuals."""
        world = self.world
        used = {atom.name for atom in atoms}
        attributes = [world.knowledge.attributes[name] for name in used]
        is_switched_off = bool(used) and not any(each.asking or each.concluded for each in attributes)
        if not is_shown:
            severity, scope = Severity.UNDECIDED, f"with up to {world.size} individuals"
        elif is_switched_off or not used.isdisjoint(world.reach.on_relations):
            severity, scope = Severity.NOTE, "with the facts as stated"
        else:
            return finding
        return finding._replace(severity=severity, message=f"{scope}, {finding.message}")

    def _never_fires(self, rule: Rule) -> Finding:
        clause = self.clauses[rule.number]
        culprits = [] if clause.scope.variables else self._culprits(clause)
        texts = list(dict.fromkeys(" ".join(part.span.text.split()) for part in culprits))
        quoted = " and ".join(f'"{text}"' for text in texts)
        reason = f": {quoted} {'cannot hold together' if len(texts) > 1 else 'cannot hold'}" if texts else ""
        is_row = rule.origin is Origin.ROW
        # A full grid over columns that depend on each other has such rows, and they do no harm.
        is_meant = is_row and len({atom.name for atom in atoms_in(*culprits)}) > 1
        finding = Finding(
            Severity.NOTE if is_meant else Severity.FAULT,
            Topic.NEVER_FIRES,
            self.attribute.name,
            f"{rule.title} never fires{'' if is_row else reason}",
            rule.span,
            "correct the condition or what it rests on, or remove it",
        )
        is_shown = self.world.reach.is_shown_by(clause, self.world.size)
        return self._qualified(finding, atoms_in(*culprits) if culprits else clause.atoms, is_shown)

    def _culprits(self, clause: Clause) -> list[Expression]:
        """The fewest parts of the condition that cannot hold together."""
        if self.attribute.by_measure:
            return []
        terms: list[tuple[Expression, Term]] = []
        for part in clause.written_conditions:
            terms.append((part, self.graph.truth(run(self.grounder.value(part, {}, clause.scope)))))
            if terms[-1][1] is False:
                return [part]
        fewest = _fewest(terms, lambda kept: self.search.is_ruled_out(self.graph.all_of(t for _, t in kept)))
        return [part for part, _ in fewest]

    def _overridden(self, rule: Rule, claims: Sequence[Standing], fires: Term) -> Finding:
        graph = self.graph
        above = [number for number in self.by_rule if self._overrides(self.clauses[number].rule, rule)]

        def silence_it(numbers: Sequence[int]) -> bool:
            rivals = [rival for number in numbers for rival in self.by_rule[number]]
            free = (
                graph.all_of((c.fires, self._none_holds(r.fires for r in rivals if r.instance == c.instance)))
                for c in claims
            )
            return self.search.is_ruled_out(graph.any_of(free))

        winners = self._rules(_fewest(above, silence_it))
        message = f"{rule.title} is overridden whenever it fires"
        message += f", by {listed(winner.title for winner in winners)}" if winners else ""
        hint = "narrow the rule that overrides it, or remove it"
        if rule.origin is Origin.ROW:
            message = f"{rule.title} can never win"
            message += f": its cases go to {listed(winner.title for winner in winners)}" if winners else ""
            hint = "move it up, narrow the rows above it, or remove it"
        return self._shown(Severity.FAULT, Topic.OVERRIDDEN, rule, message, hint, winners)

    def _subsumed(self, rule: Rule, claims: Sequence[Standing]) -> Finding:
        def repeat_it(numbers: Sequence[int]) -> bool:
            return self.search.is_ruled_out(self._matters(rule, claims, set(numbers)))

        stand_ins = (c for claim in claims for block in self._stand_ins(claim, self._needed) for c in block)
        numbers = list(dict.fromkeys(c.rule.number for c in stand_ins if c.rule))
        single = next(([number] for number in numbers if repeat_it([number])), None)
        others = self._rules(single or _fewest(numbers, repeat_it))
        self._needed.discard(rule.number)
        verb = "says" if single else "together say"
        titles = listed(other.title for other in others)
        message = f"{rule.title} adds nothing: wherever it applies, {titles} {verb} the same"
        hint = "remove it, or correct the condition that is too wide"
        return self._shown(
            Severity.FAULT if single else Severity.NOTE, Topic.SUBSUMED, rule, message, hint, others
        )

    def _rules(self, numbers: Iterable[int]) -> list[Rule]:
        return [rule for number in sorted(numbers) if (rule := self.clauses[number].rule)]

    def _shown(
        self, severity: Severity, topic: Topic, rule: Rule, message: str, hint: str, others: Sequence[Rule]
    ) -> Finding:
        """The finding, with a case in which the rule fires to no effect."""
        spans: tuple[Span, ...] = tuple(other.span for other in others)
        finding = Finding(severity, topic, self.attribute.name, message, rule.span, hint, spans)
        for claim in self.by_rule[rule.number][:MOST_TRIED]:
            rivals = [
                c for other in others for c in self.by_rule[other.number] if c.instance == claim.instance
            ]
            both = self.graph.all_of((claim.fires, self.graph.any_of(rival.fires for rival in rivals)))
            if example := self.examples.find(both, str(claim.instance), is_answered):
                finding = example.attached_to(finding)
                break
        clauses = [self.clauses[each.number] for each in (rule, *others)]
        reach = self.world.reach
        is_shown = all(reach.is_shown_by(clause, self.world.size) for clause in clauses)
        return self._qualified(finding, [atom for clause in clauses for atom in clause.atoms], is_shown)


def _fewest(items: Sequence[T], suffice: Callable[[Sequence[T]], bool]) -> list[T]:
    """Some of the items that suffice, with none to spare; or nothing, if even all of them do not."""
    if not suffice(items):
        return []
    kept, step = list(items), max(1, len(items) // 2)
    while step:
        at = 0
        while at < len(kept):
            if suffice(fewer := kept[:at] + kept[at + step :]):
                kept = fewer
            else:
                at += step
        step //= 2
    return kept
