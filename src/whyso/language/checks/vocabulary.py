"""The names and values that a model has so far, and how a word is matched against them."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from whyso.language.checks.problems import Excused
from whyso.language.checks.signatures import BUILT_IN, ONCE_RESERVED
from whyso.language.errors import MOST_COMPARED, ModelError, listed, nearest
from whyso.language.expressions import DISTRIBUTIONS, GIVEN, Apply, Atom, Expression, Variable, is_apply
from whyso.language.model import Attribute, Knowledge
from whyso.language.sentences import Sentence
from whyso.language.source import Source, Span, new
from whyso.language.types import ANY, WORD, YES_NO, Type, Value, shown, written
from whyso.language.types.notation import plain_number
from whyso.language.values import Spellings
from whyso.language.worded_bounds import comparison_hint

if TYPE_CHECKING:
    from whyso.language.python_functions import PythonFunction

CLOSE = 0.7
TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
# Shorter words are too often one letter from another by accident.
SHORTEST_SLIP = 5


class Listing:
    """The values of a type that lists them, ready to be looked up."""

    def __init__(self, declared: Type) -> None:
        self.values = declared.values
        self.positions = {value: position for position, value in enumerate(self.values)}
        self.spellings = Spellings(value for value in self.values if isinstance(value, str))
        self.is_yes_no = declared is YES_NO

    @cached_property
    def state_for_yes(self) -> Value | None:
        return None if self.find(False) is None else self.find(True)

    def find(self, value: Value) -> Value | None:
        """The listed value that this one stands for: `high` for "High", yes for "TRUE", 1 for "1"."""
        if self.is_yes_no:
            if isinstance(value, str):
                return TRUTHS.get(value.lower())
            return value if isinstance(value, bool) else None
        if not isinstance(value, bool) and value in self.positions:
            return self.values[self.positions[value]]
        if isinstance(value, str) and plain_number(value) in self.positions:
            return plain_number(value)
        word = shown(value)
        found = self.spellings.matches(word)
        if not found and word in TRUTHS:
            alike = (other for other, truth in TRUTHS.items() if truth is TRUTHS[word])
            found = [state for other in alike for state in self.spellings.matches(other)]
        return found[0] if len(found) == 1 else None


def whole_attribute(name: str, span: Span, knowledge: Knowledge) -> Atom:
    """The goal that a name alone stands for: every instance."""
    attribute = knowledge.attributes[name]
    if _is_never_valued(attribute):
        raise _never_valued(attribute, span)
    return Atom(name, tuple([Variable(each, span) for each in attribute.parameters]), span)


def _is_never_valued(attribute: Attribute) -> bool:
    # One with arguments may have a table of facts that happens to be empty.
    return not (attribute.parameters or attribute.asking or attribute.facts or attribute.concluded)


def _never_valued(attribute: Attribute, used_at: Span) -> ModelError:
    cause = f"{attribute.name} is declared at {attribute.span.place}, but nothing gives it a value"
    return ModelError(cause, used_at, 'add a rule or a fact for it, or declare it with "ask"')


class Vocabulary:
    def __init__(
        self,
        attributes: Mapping[str, Attribute],
        names: Spellings,
        symbols: Spellings,
        functions: Iterable[PythonFunction] = (),
    ) -> None:
        self.functions = {function.name: function for function in functions}
        self.attributes = attributes
        self.names = names
        self.symbols = symbols
        # Case-folded names about which a fault has been reported, so that their uses are not judged.
        self.doubtful: set[str] = set()
        self.looked_up: list[Atom] | None = None
        """An editor puts a list here, and gets each atom that the checks read as an attribute."""
        self.unlike_names: set[tuple[str, ...]] = set()
        """The words and braces, with the variables around them, that a similar name would make an error."""
        self.entries_filled_in = 0
        """Those of the tables of chances so far that no row writes out, as under `any`."""
        self._listings: dict[int, Listing] = {}
        self._nearest: dict[tuple[str, bool], str | None] = {}
        self._stated: dict[tuple[str, int], set[Value]] = {}

    def symbol(self, word: str, span: Span) -> str:
        """The one spelling of a word that stands as a value."""
        if problem := self.symbols.ambiguity(word):
            raise ModelError.of([problem._replace(span=span)])
        return self.symbols.respell(word)

    def listing(self, declared: Type) -> Listing:
        # By identity, since hashing a long list costs as much as searching it. The listing keeps it alive.
        key = id(declared.values)
        if key not in self._listings:
            self._listings[key] = Listing(declared)
        return self._listings[key]

    def state_for_yes(self, declared: Type) -> Value | None:
        """The value spelt yes or true, if the only other one is spelt no or false."""
        return self.listing(declared).state_for_yes if len(declared.values) == 2 else None

    def is_name(self, word: str) -> bool:
        return bool(self.names.matches(word)) or word.casefold() in self.doubtful

    def as_call(self, expression: Expression, built_in: Container[str] = BUILT_IN) -> Expression:
        """An atom of a draft as an `Apply`, if it calls a built-in. Anything else is given back.

        The user's own name wins: that of a Python function, or of an attribute with as many arguments.
        """
        if type(expression) is not Atom or not expression.arguments or expression.name not in built_in:
            return expression
        name, arguments = expression.name, expression.arguments
        if name in self.functions or not _is_plain_call(expression):
            return expression
        for namesake in self.names.matches(name):
            if _hides_built_in(self.attributes[namesake], expression) and not is_apply(arguments[0], GIVEN):
                return expression
        return new(Apply, (name, arguments, expression.span, ANY))

    def named(self, expression: Expression) -> Attribute | None:
        """The attribute that an expression of a draft names, if any. Its arguments are not checked."""
        if type(expression) is not Atom or (
            expression.arguments and self.as_call(expression) is not expression
        ):
            return None
        names = self.names.matches(expression.name)
        return self.attributes[names[0]] if names else None

    def is_never_valued(self, attribute: Attribute) -> bool:
        return _is_never_valued(attribute)

    def is_stated(self, word: str, attribute: Attribute, place: int) -> bool:
        """Whether some fact has this symbol as that argument."""
        key = attribute.name, place
        if key not in self._stated:
            self._stated[key] = {arguments[place] for arguments in attribute.facts}
        return self.symbols.respell(word) in self._stated[key]

    def typed_arguments(self, conjunct: Expression) -> Iterator[tuple[str, Type]]:
        """The variables that must have a parameter's type if this part of a condition is to hold."""
        pending = [conjunct]
        while pending:
            part = self.as_call(pending.pop())
            if isinstance(part, Apply) and part.operator not in ("or", "not"):
                pending += part.operands
            elif isinstance(part, Atom) and part.arguments and (names := self.names.matches(part.name)):
                types = self.attributes[names[0]].parameter_types
                for argument, declared in zip(part.arguments, types, strict=False):
                    if isinstance(argument, Variable) and declared is not ANY:
                        yield argument.name, declared

    def subject(self, atom: Atom) -> Attribute:
        """The attribute that an atom names, with the right number of arguments."""
        if self.looked_up is not None:
            self.looked_up.append(atom)
        found = self.names.matches(atom.name)
        if not found:
            if hint := comparison_hint(atom.span):
                raise ModelError(f'"{atom.name}" is neither a name nor a comparison', atom.span, hint)
            raise self.unknown(atom)
        if len(found) > 1:
            hint = f"write it exactly, between backticks, as in `{found[0]}`"
            raise ModelError(f'"{atom.name}" could be any of {listed(found)}', atom.span, hint)
        attribute = self.attributes[found[0]]
        if len(atom.arguments) != len(attribute.parameters):
            hint = f"write {usage(attribute)}, as at {attribute.span.place}"
            if not atom.arguments:
                hint += f', or "{atom.name}" in quotes for a value'
            count = len(attribute.parameters)
            cause = f"{attribute.name} takes {count or 'no'} argument{'s' * (count != 1)}"
            raise ModelError(f"{cause}, but has {len(atom.arguments) or 'none'} here", atom.span, hint)
        return attribute

    def used(self, atom: Atom) -> Attribute:
        """The same, for an atom whose value is needed."""
        if self.doubtful and atom.name.casefold() in self.doubtful:
            raise Excused
        attribute = self.subject(atom)
        if self.is_never_valued(attribute):
            raise _never_valued(attribute, atom.span)
        return attribute

    def unknown(self, atom: Atom) -> ModelError:
        if atom.name.casefold() in self.doubtful:
            return Excused()
        if atom.arguments and atom.name in DISTRIBUTIONS and not self.names.matches(atom.name):
            hint = f"give it a name of its own, as in chance x: {atom.span.text}"
            return ModelError("a distribution must be the whole of a chance, or of a row", atom.span, hint)
        # Where a declaration is misspelt, every use of it comes here.
        if (key := (atom.name, bool(atom.arguments))) not in self._nearest:
            # There are so many functions that a loose likeness to one would be chance.
            called = (*self.functions, nearest(atom.name, BUILT_IN, CLOSE)) if atom.arguments else ()
            self._nearest[key] = nearest(atom.name, [*self.attributes, *filter(None, called)])
        if near := self._nearest[key]:
            hint = f'did you mean "{self.typed_name(near)}"?'
        else:
            hint = 'give it a value with "ask", "fact", "let" or a rule'
        return ModelError(f'"{atom.name}" is never asked, stated or concluded', _name_span(atom), hint)

    def typed_name(self, name: str) -> str:
        """A name as it has to be written in a condition."""
        if WORD.fullmatch(name):
            if not name[0].isupper():
                return name
            if self.names.matches(name.lower()) == [name]:
                return name.lower()
        return f"`{name}`"


class GrowingVocabulary(Vocabulary):
    """The vocabulary of a model that is being checked, to which the stages add."""

    attributes: dict[str, Attribute]

    def __init__(self) -> None:
        super().__init__({}, Spellings(), Spellings())
        self.untyped: set[str] = set()
        self.never_valued: set[str] = set()
        # A fact may bring in `ann` beside "Ann" and "ANN". Anywhere else, that word would be ambiguous.
        self.has_all_facts = False
        self.braced: Mapping[Source, Mapping[int, Expression]] = {}
        self.sentences: list[Sentence] = []
        """Those whose expressions are resolved once every attribute has its measure."""
        self.is_in_tests = False
        self.test_symbols: set[str] = set()
        """Those that only tests have. They are dropped at the end, or a test's `ann` would respell "Ann"."""
        self._cells = Spellings()
        self._by_shortening: dict[str, set[str]] = {}

    def symbol(self, word: str, span: Span) -> str:
        return self.add_symbol(super().symbol(word, span) if self.has_all_facts else word)

    def add_symbol(self, word: str) -> str:
        spelt = self.symbols.respell(word)
        self._add(spelt, self.is_in_tests)
        return spelt

    def _add(self, symbol: str, is_in_test: bool) -> None:
        if not is_in_test:
            self.test_symbols.discard(symbol)
        elif symbol not in self.symbols.matches(symbol):
            self.test_symbols.add(symbol)
        self.symbols.add(symbol)

    def is_never_valued(self, attribute: Attribute) -> bool:
        return attribute.name in self.never_valued

    def is_slip(self, word: str, own_name: str) -> bool:
        """Whether a word that is no name is one wrong, swapped, missing or extra letter from another name."""
        if len(word) < SHORTEST_SLIP or self.is_name(word):
            return False
        self.unlike_names.add((word,))
        if not self._by_shortening:
            for name in self.attributes:
                for shortening in shortenings(name):
                    self._by_shortening.setdefault(shortening, set()).add(name)
        return any(name != own_name for key in shortenings(word) for name in self._by_shortening.get(key, ()))

    def add_cells(self, cells: Iterable[str]) -> dict[str, str]:
        """Take in the text of a table, and give the spelling of each piece. Declared spellings win."""
        spelt = {cell: self.symbols.respell(cell) for cell in cells}
        for word in spelt.values():
            self.symbols.add(word)
            self._cells.add(word)
        return spelt

    def add_quoted(self, texts: Iterable[str], in_tests: bool = False) -> None:
        """Quoted text keeps its spelling, unless a table of facts has the same letters."""
        for text in texts:
            self._add(self._cells.respell(text), in_tests)


def _is_plain_call(atom: Atom) -> bool:
    """A name between backticks, or in a file of another format, is always an attribute."""
    text = atom.span.text
    return text.startswith(f"{atom.name}(") or bool(re.match(rf"(?:[(（\s]|#.*)*+{atom.name}\s*[(（]", text))


def _hides_built_in(attribute: Attribute, call: Atom) -> bool:
    if len(attribute.parameters) != len(call.arguments):
        return False
    source, start, _ = attribute.span
    is_plainly_declared = source.text.startswith(call.name, start) and not attribute.predicate
    return is_plainly_declared or call.name not in ONCE_RESERVED


def shortenings(word: str) -> set[str]:
    """The word, and the word without each of its letters."""
    folded = word.casefold()[:MOST_COMPARED]
    return {folded[:at] + folded[at + 1 :] for at in range(len(folded) + 1)}


def usage(attribute: Attribute) -> str:
    return f"{attribute.name}({', '.join(attribute.parameters)})" if attribute.parameters else attribute.name


def not_a_value(value: Value, owner: str, declared: Type, span: Span) -> ModelError:
    hint = f"values are {listed(map(written, declared.values))}"
    if near := nearest(shown(value), list(map(shown, declared.values))):
        hint = f'did you mean "{near}"? The {hint}.'
    else:
        hint = f"the {hint}"
    return ModelError(f'"{shown(value)}" is not a value of {owner}', span, hint)


def _name_span(atom: Atom) -> Span:
    offset = atom.span.text.find(atom.name)
    start = atom.span.start + offset
    return atom.span if offset < 0 else Span(atom.span.source, start, start + len(atom.name))
