"""What was changed between two models, and the models in between that make only some of those changes."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count, filterfalse
from typing import Any, NamedTuple, TypeVar

from whyso.engine.engine import Engine
from whyso.language.errors import listed
from whyso.language.model import Attribute, Fact, Measure, Origin, Requirement, Rule
from whyso.language.source import Span
from whyso.language.types import Value, written
from whyso.language.values import Instance, Spellings
from whyso.verify.diff.forms import Form, Forms, bag, value_form
from whyso.verify.diff.pair import Pair

T = TypeVar("T")
# Each costs two more runs of the table. Beyond this many, the changes to one attribute count as one.
MOST_CHANGES = 16
LONGEST_TEXT = 90
Piece = tuple[str, str, object]
"""The name of an attribute; `whole`, `rule` or `fact`; and the rule's number or the fact's arguments."""
REQUIREMENT, FACTORS = "requirement", "factors"


class Edit(NamedTuple):
    """A rule, a fact or a requirement that was changed, added or removed; or several that go together."""

    text: str
    """What was edited, in words."""
    place: str
    """The file and line of the edit."""

    def __str__(self) -> str:
        return f"{self.text} ({self.place})" if self.place else self.text


class _Change(NamedTuple):
    edits: Sequence[Edit]
    pieces: frozenset[Piece]

    @property
    def name(self) -> str:
        return max(name for name, _, _ in self.pieces)

    @property
    def edit(self) -> Edit:
        first, *others = dict.fromkeys(self.edits)
        if not others:
            return first
        names = listed(sorted({name or kind for name, kind, _ in self.pieces} - {"overrides"}), most=4)
        return Edit(f"{len(others) + 1:,} changes to {names}", first.place)


class Changes:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._old, self._new = pair.old.knowledge, pair.new.knowledge
        self._forms = [Forms(engine.program) for engine in pair.engines]
        needed = {name for engine in pair.engines for name in _bearing(pair, engine)}
        self._shared = [name for name in self._old.attributes if name in self._new.attributes]
        self._numbers: dict[int, int] = {}
        """For each rule of the new model, the number of its counterpart in the old, or an unused one."""
        self._number_rules()
        found = [change for name in self._shared if name in needed for change in self._of_attribute(name)]
        self._changes = self._fewer([*self._joined(found), *self._of_requirements(), *self._of_factors()])
        self.edits = [change.edit for change in self._changes]

    def _number_rules(self) -> None:
        attributes = self._old.attributes.values()
        unused = count(1 + max((rule.number for each in attributes for rule in _rules(each)), default=0))
        for name, attribute in self._new.attributes.items():
            olds = _rules(self._old.attributes[name]) if name in self._old.attributes else []
            for old, new in _paired(olds, _rules(attribute), self._likenesses()):
                if new and new.number not in self._numbers:
                    self._numbers[new.number] = old.number if old else next(unused)

    def _likenesses(self) -> list[Callable[[Rule], Form]]:
        """From the surest sign that two rules are the same one to the least."""
        form = self._forms[0].of
        return [
            form,
            lambda rule: rule.name or id(rule),
            lambda rule: (rule.origin, form((rule.condition, [each.atom for each in rule.conclusions]))),
            lambda rule: (rule.origin, form(rule.conclusions)),
            lambda rule: rule.origin is Origin.DEFAULT,
        ]

    def _renumbered(self, rule: Rule) -> Rule:
        overrides = tuple(self._numbers.get(number, -1) for number in rule.overrides)
        return rule._replace(number=self._numbers[rule.number], overrides=overrides)

    def _of_attribute(self, name: str) -> list[_Change]:
        old, new = self._old.attributes[name], self._new.attributes[name]
        found = [*self._of_rules(old, new), *_of_facts(old, new)]
        is_widened = old.type.base is new.type.base and old.measure is Measure.CERTAIN and not old.asking
        declared = [self._forms[0].declaration(a) for a in (old, new._replace(type=old.type))]
        is_alike = declared[0] == declared[1] and old.blanks.keys() == new.blanks.keys()
        if is_alike and (old.type == new.type or (is_widened and found)):
            return found
        span = new.tables[0].span if new.tables else new.span
        edits = [edit for change in found for edit in change.edits] or [Edit(_line(span), span.place)]
        return [_Change(edits, frozenset([(name, "whole", None)]))]

    def _of_rules(self, old: Attribute, new: Attribute) -> Iterator[_Change]:
        olds = {rule.number: rule for rule in _rules(old)}
        news = {rule.number: rule for rule in map(self._renumbered, _rules(new))}
        for number in news | olds:
            forms = [
                r and (self._forms[0].of(r), set(r.overrides)) for r in (olds.get(number), news.get(number))
            ]
            if forms[0] != forms[1]:
                pieces: set[Piece] = {(old.name, "rule", number)}
                if forms[0] and forms[1] and forms[0][1] != forms[1][1]:
                    pieces.add(("", "overrides", None))
                yield _Change([_edit(olds.get(number), news.get(number))], frozenset(pieces))

    def _joined(self, changes: list[_Change]) -> list[_Change]:
        """Some changes cannot be made apart: without the others, the rules would have no meaning."""
        misfits = [
            n
            for n in self._shared
            if _interface(self._old.attributes[n]) != _interface(self._new.attributes[n])
        ]
        users = (u for e in self._pair.engines for n in misfits for u in e.program.dependencies.users(n))
        bound = {*misfits, *users}
        inputs = {name for own in self._pair.own_inputs for name in own}
        ties: list[Callable[[Piece], bool]] = [
            lambda piece: piece[0] in bound,
            lambda piece: piece[0] in inputs and piece[1] == "whole",
            lambda piece: piece[1] == "overrides",
        ]
        for is_tied in ties:
            changes = _merged(changes, lambda change, is_tied=is_tied: any(map(is_tied, change.pieces)))
        by_statement: dict[Sequence[Edit], list[_Change]] = {}
        for change in changes:
            by_statement.setdefault(tuple(change.edits), []).append(change)
        return list(map(_together, by_statement.values()))

    def _fewer(self, changes: list[_Change]) -> list[_Change]:
        counts = Counter(change.name for change in changes)
        for name, _ in counts.most_common():
            if len(changes) > MOST_CHANGES:
                changes = _merged(changes, lambda change, name=name: change.name == name)
        if len(changes) <= MOST_CHANGES:
            return changes
        return [*changes[: MOST_CHANGES - 1], _together(changes[MOST_CHANGES - 1 :])]

    def _of_requirements(self) -> Iterator[_Change]:
        form = self._forms[0].of
        likenesses: list[Callable[[Requirement], Form]] = [form, lambda each: each.message]
        for old, new in _paired(self._old.requirements, self._new.requirements, likenesses):
            if form(old) != form(new):
                yield _Change([_edit(old, new)], frozenset([("", REQUIREMENT, (old, new))]))

    def _of_factors(self) -> Iterator[_Change]:
        form = self._forms[0].of
        old, new = ((bag(map(form, each.factors)), form(each.logic)) for each in (self._old, self._new))
        if old != new:
            yield _Change([Edit("the factors or the logic program", "")], frozenset([("", FACTORS, None)]))

    def has_new_inputs(self, made: Collection[int]) -> bool:
        """Whether these changes include those to how the inputs are declared."""
        inputs = {name for own in self._pair.own_inputs for name in own}
        return any(kind == "whole" and name in inputs for name, kind, _ in self._pieces(made))

    def _pieces(self, made: Collection[int]) -> set[Piece]:
        return {piece for place in made for piece in self._changes[place].pieces}

    def between(self, made: Collection[int]) -> Engine:
        """The old model with some of the `edits`. It has the helpers and the inputs of both."""
        old, new, pieces = self._old, self._new, self._pieces(made)
        attributes = {name: self._attribute(each) for name, each in new.attributes.items()} | dict(
            old.attributes
        )
        edited: dict[str, dict[str, set[object]]] = {}
        for name, kind, key in pieces:
            edited.setdefault(name, {}).setdefault(kind, set()).add(key)
        others = edited.pop("", {})
        for name, keys in edited.items():
            attributes[name] = _mixed(old.attributes[name], self._attribute(new.attributes[name]), keys)
        swaps: list[Any] = list(others.get(REQUIREMENT, ()))
        kept = [each for each in old.requirements if all(each is not gone for gone, _ in swaps)]
        knowledge = (new if FACTORS in others else old)._replace(
            attributes=attributes,
            requirements=(*kept, *(added for _, added in swaps if added)),
            names=Spellings(attributes),
            symbols=Spellings([*old.symbols, *new.symbols]),
        )
        return Engine(knowledge, self._pair.new.limits)

    def _attribute(self, new: Attribute) -> Attribute:
        rules, defaults = (tuple(map(self._renumbered, each)) for each in (new.rules, new.defaults))
        return new._replace(rules=rules, defaults=defaults)


def _bearing(pair: Pair, engine: Engine) -> list[str]:
    """The type of any input can refuse a row, and evidence on any chance can move another."""
    attributes = engine.knowledge.attributes.values()
    others = (each.name for each in attributes if each.measure is Measure.CHANCE)
    return [*pair.needed(engine), *pair.retyped, *engine.program.dependencies.behind(others)]


def _rules(attribute: Attribute) -> list[Rule]:
    return [*attribute.rules, *attribute.defaults]


def _interface(attribute: Attribute) -> object:
    """What the rules that use it rely on. If it changes, they must change together with it."""
    return len(attribute.parameters), attribute.type.base, attribute.measure, attribute.starts


def _paired(
    olds: Iterable[T], news: Iterable[T], likenesses: Sequence[Callable[[T], Form]]
) -> list[tuple[T | None, T | None]]:
    pairs: list[tuple[T | None, T | None]] = []
    for likeness in likenesses:
        waiting: dict[Form, deque[T]] = {}
        for old in olds:
            waiting.setdefault(likeness(old), deque()).append(old)
        found = [(alike.popleft() if (alike := waiting.get(likeness(new))) else None, new) for new in news]
        pairs += [(old, new) for old, new in found if old]
        olds, news = (
            [old for alike in waiting.values() for old in alike],
            [new for old, new in found if not old],
        )
    return [*pairs, *((old, None) for old in olds), *((None, new) for new in news)]


def _of_facts(old: Attribute, new: Attribute) -> Iterator[_Change]:
    for key in dict.fromkeys([*new.facts, *old.facts]):
        before, after = old.facts.get(key), new.facts.get(key)
        if (before and value_form(before)) != (after and value_form(after)):
            yield _Change([_fact_edit(new, key, before, after)], frozenset([(new.name, "fact", key)]))


def _fact_edit(attribute: Attribute, key: tuple[Value, ...], old: Fact | None, new: Fact | None) -> Edit:
    name = Instance(attribute.name, key).with_starts(attribute.starts) if key else attribute.name
    if old and new:
        return Edit(f"{name} = {written(new.value)}, was {written(old.value)}", new.place)
    fact = new or old
    assert fact is not None
    return Edit(f"{'added' if new else 'removed'} {name} = {written(fact.value)}", fact.place)


def _edit(old: Rule | Requirement | None, new: Rule | Requirement | None) -> Edit:
    statement = new or old
    assert statement is not None
    verb = "" if old and new else "added " if new else "removed "
    return Edit(verb + _line(statement.span), statement.span.place)


def _line(span: Span) -> str:
    text = " ".join(span.text.split())
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 3]}..."


def _together(changes: Sequence[_Change]) -> _Change:
    edits = [edit for change in changes for edit in change.edits]
    return _Change(edits, frozenset(piece for change in changes for piece in change.pieces))


def _merged(changes: list[_Change], belongs: Callable[..., bool]) -> list[_Change]:
    chosen = list(filter(belongs, changes))
    return [*filterfalse(belongs, changes), _together(chosen)] if len(chosen) > 1 else changes


def _mixed(old: Attribute, new: Attribute, keys: dict[str, set[Any]]) -> Attribute:
    if "whole" in keys:
        return new
    numbers, arguments = keys.get("rule", set()), keys.get("fact", set())
    rules = [r for r in _rules(old) if r.number not in numbers] + [
        r for r in _rules(new) if r.number in numbers
    ]
    facts = {key: fact for key, fact in old.facts.items() if key not in arguments}
    return old._replace(
        type=old.type if old.type == new.type else old.type.base,
        rules=tuple(rule for rule in rules if rule.origin is not Origin.DEFAULT),
        defaults=tuple(rule for rule in rules if rule.origin is Origin.DEFAULT),
        facts=facts | {key: new.facts[key] for key in arguments if key in new.facts},
    )
