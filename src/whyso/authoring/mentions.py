"""Where each attribute and rule is named.

Whether a bare word is an attribute, a value or a function is for the resolver to say. So the checks record
every atom that they look up, and this module only finds those in the text.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Literal, NamedTuple

from whyso.language.checks.lists import fields_written
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.draft import ChanceTable, Declaration, DraftRule, DraftTest, Statement, subjects
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom, Expression, is_apply, is_bare
from whyso.language.model import Attribute
from whyso.language.sentences import inserts_of
from whyso.language.source import Source, Span, new
from whyso.language.types import YES_NO, normalised
from whyso.language.values import Spellings

Kind = Literal["attribute", "rule"]
Role = Literal["declaration", "conclusion", "use"]

# The span of an atom includes any brackets around it, and those may hold comments.
BEFORE_NAME = re.compile(r"(?:[(（\s]|#.*)*+`?")
FIELD = re.compile(r"`?\.`?((?<=`)[^`\n]+|\w+)")


class Mention(NamedTuple):
    """One place at which an attribute or a rule is named."""

    name: str
    """As the model spells it."""
    kind: Kind
    """`attribute` or `rule`. The two have separate names."""
    role: Role
    """A `conclusion` is where a rule, a fact, a table or a chance gives the attribute a value."""
    span: Span
    """The name alone, without backticks."""


class Found(NamedTuple):
    written: tuple[Mention, ...]
    """By file and position."""
    implied: tuple[Mention, ...]
    """Those whose span does not start with the name, as in a file of another format."""


class Mentions:
    """Those of one model. Finding all takes a third as long as a load, so a name is found on demand."""

    def __init__(self, statements: Sequence[Statement], vocabulary: GrowingVocabulary) -> None:
        self._vocabulary = vocabulary
        self._atoms = _atoms(statements, vocabulary)
        self._rules = [each for each in statements if type(each) is DraftRule and each.name]
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for spelling in {atom.name for atoms in self._atoms.values() for atom in atoms}:
            self._spellings[_stem(spelling)].add(spelling)
        self._by_stem: dict[str, Found] = {}

    @cached_property
    def every(self) -> Found:
        written, implied = self._find({each for group in self._spellings.values() for each in group})
        return Found(_in_order([*written, *self._of_rules]), implied)

    def of(self, name: str, kind: Kind) -> list[Mention]:
        near = self._of_rules if kind == "rule" else self._with_stem(_stem(name)).written
        return [each for each in near if each.name == name]

    def has_implied(self, name: str) -> bool:
        """Whether an attribute is named somewhere that an edit cannot reach."""
        return bool(self._with_stem(_stem(name)).implied)

    def at(self, source: Source, offset: int) -> Mention | None:
        """The name that holds this character, or ends just before it."""
        start, end = source.text.rfind("\n", 0, offset) + 1, source.text.find("\n", offset)
        line, at = normalised(source.text[start : end if end >= 0 else None]).casefold(), offset - start
        # The nearest come first, and the others are seldom needed.
        stems = [stem for stem in self._spellings if stem in line]
        stems.sort(key=lambda stem: stem not in line[max(at - len(stem), 0) : at + len(stem)])
        # A field may stand on a later line than its input.
        stems += (_stem(name) for name, each in self._vocabulary.attributes.items() if each.is_structured)
        for each in chain(self._of_rules, chain.from_iterable(self._with_stem(s).written for s in stems)):
            if each.span.start <= offset <= each.span.end and each.span.source is source:
                return each
        return None

    @cached_property
    def _of_rules(self) -> tuple[Mention, ...]:
        return _in_order(set(_rule_mentions(self._rules)))

    def _with_stem(self, stem: str) -> Found:
        if stem not in self._by_stem:
            self._by_stem[stem] = self._find(self._spellings.get(stem, set()))
        return self._by_stem[stem]

    def _find(self, spellings: set[str]) -> Found:
        """The mentions of the atoms that have these names."""
        vocabulary = self._vocabulary
        names = {each: known[0] for each in spellings if (known := vocabulary.names.matches(each))}
        written: dict[tuple[Source, int], Mention] = {}
        implied: dict[tuple[str, Span], Mention] = {}
        for role, atoms in self._atoms.items():
            # The rows of a table share the atoms of its heading.
            for atom in {id(atom): atom for atom in atoms if atom.name in names}.values():
                name = names[atom.name]
                if not (found := _located(atom, name, role, vocabulary)):
                    implied.setdefault((name, atom.span), Mention(name, "attribute", role, atom.span))
                for mention in found:
                    written.setdefault(mention.span[:2], mention)
        return Found(_in_order([*written.values(), *_in_repeated_cells(written)]), tuple(implied.values()))


def _stem(name: str) -> str:
    """The same for every spelling of a name, and for an input and its fields."""
    return normalised(name).casefold().partition(".")[0]


def _in_order(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    return tuple(sorted(mentions, key=attrgetter("span.source.name", "span.start")))


def rule_names(statements: Sequence[Statement]) -> Spellings:
    return Spellings(each.name.text for each in statements if isinstance(each, DraftRule) and each.name)


def structured_root(name: str, vocabulary: GrowingVocabulary) -> str | None:
    """The input that an attribute is a field of. Other formats have dots in plain names."""
    whole = vocabulary.attributes.get(name.partition(".")[0]) if "." in name else None
    return whole.name if whole and whole.is_structured else None


def _atoms(statements: Sequence[Statement], vocabulary: GrowingVocabulary) -> dict[Role, list[Atom]]:
    """An atom may have more than one role. The first counts."""
    declared: list[Atom] = []
    concluded: list[Atom] = []
    used: list[Atom] = []
    members: set[int] = set()
    columns: dict[int, Sequence[Expression]] = {}
    for statement in statements:
        if type(statement) is Declaration:
            declared.append(new(Atom, (statement.name, (), statement.span)))
            continue
        concluded += subjects(statement)
        if isinstance(statement, DraftRule):
            if statement.heading and statement.heading.outline:
                columns[id(statement.heading.outline)] = statement.heading.outline.columns
        elif isinstance(statement, ChanceTable):
            columns[id(statement)] = statement.columns
        elif isinstance(statement, DraftTest):
            for given in (*statement.given, *statement.had):
                used.append(given.atom)
                members.update(map(id, given.members or ()))
                if given.value and (attribute := vocabulary.named(given.atom._replace(arguments=()))):
                    used += _member_keys(attribute, given.value, vocabulary)
    # The checks pass over a column whose cells are all `any`.
    for heading in columns.values():
        resolver = Resolver(vocabulary, heading)
        for column in heading:
            with suppress(ModelError):
                resolver.value(column)
    for sentence in vocabulary.sentences:
        used += [each.expression for each in inserts_of(sentence) if is_bare(each.expression)]
    # In `given member = {ann}` the atom member(ann) has the span of `ann`, which is no mention.
    used += [atom for atom in vocabulary.looked_up or () if id(atom) not in members]
    return {"declaration": declared, "conclusion": concluded, "use": used}


def _member_keys(owner: Attribute, value: Expression, vocabulary: GrowingVocabulary) -> Iterator[Atom]:
    """The attributes in a test's `given member = [{person: ann, age: 40}]`, which is read only as a case."""
    if owner.type is not YES_NO:
        return
    if is_apply(value, "{}"):
        for _, _, inner in fields_written(value):
            yield from _member_keys(owner, inner, vocabulary)
    parameters = {name.casefold() for name in owner.parameters}
    for member in value.operands if is_apply(value, "[]") else ():
        for key, span, inner in fields_written(member) if is_apply(member, "{}") else ():
            if key.casefold() not in parameters and (attribute := vocabulary.named(Atom(key, (), span))):
                yield Atom(key, (), span)
                yield from _member_keys(attribute, inner, vocabulary)


def _located(atom: Atom, name: str, role: Role, vocabulary: GrowingVocabulary) -> list[Mention]:
    """The name at the start of an atom. For `applicant.age`, the input and then each field."""
    attributes, word, span = vocabulary.attributes, atom.name, atom.span
    source, start, last = span.source, span.start, span.end
    if "." in name and (root := structured_root(name, vocabulary)):
        name, word = root, word.partition(".")[0]
    if not source.text.startswith(word, start, last):
        before = BEFORE_NAME.match(source.text, start)
        start = before.end() if before else start
        if start + len(word) > last or source.text[start : start + len(word)].casefold() != word.casefold():
            return []
    end = start + len(word)
    found = [new(Mention, (name, "attribute", role, new(Span, (source, start, end))))]
    while name in attributes and attributes[name].is_structured:
        # A field follows the name or its arguments: about.age(P), or about(P).age.
        field = FIELD.match(source.text, end) or (end < last and FIELD.match(source.text, last))
        if not field or (name := vocabulary.names.respell(f"{name}.{field[1]}")) not in attributes:
            break
        found[-1] = found[-1]._replace(role="use")
        found.append(Mention(name, "attribute", role, Span(source, *field.span(1))))
        end = field.end()
    return found


def _rule_mentions(statements: Sequence[Statement]) -> Iterator[Mention]:
    rules = [(each.name, each.overrides) for each in statements if isinstance(each, DraftRule) and each.name]
    spellings = rule_names(statements)
    for own, overridden in rules:
        for name in (own, *overridden):
            source, start, end = name.span
            ticks = source.text.startswith("`", start)
            role: Role = "declaration" if name is own else "use"
            yield Mention(
                spellings.respell(name.text), "rule", role, Span(source, start + ticks, end - ticks)
            )


def _in_repeated_cells(written: dict[tuple[Source, int], Mention]) -> Iterator[Mention]:
    """A long table reads each distinct cell once, so only the first of them has atoms."""
    for source in {source for source, _ in written}:
        for (first, end), later in (source.repeats or {}).items():
            for mention in filter(None, (written.get((source, at)) for at in range(first, end))):
                _, start, stop = mention.span
                for shift in (each - first for each in later):
                    yield mention._replace(span=Span(source, start + shift, stop + shift))
