"""From the sentences of a ProbLog file to clauses and directives."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from whyso.formats.problog.syntax import AGGREGATE, Parser, Sentence
from whyso.language.draft import Draft, Text, Use
from whyso.language.errors import ModelError, listed
from whyso.language.source import Source, Span
from whyso.language.term_text import written_term
from whyso.language.terms import (
    AGAINST,
    CONS,
    STRING,
    Compound,
    LogicClause,
    LogicFile,
    LogicTerm,
    Signature,
    Var,
    arguments_of,
    compound,
    is_compound,
    make_list,
    negated_in,
    signature_of,
    subterms,
    text_of,
    unchain,
    variable,
)

LIBRARIES = {"aggregate": ("lists",), "apply": (), "collect": ("aggregate",), "cut": ("lists",), "lists": ()}
"""Each library, and those that it needs."""
# These say how to run a program, or print something. They do not change what it means.
IDLE_DIRECTIVES = frozenset(
    {"discontiguous", "table", "nocache", "true", "nl", "write", "writeln", "writenl", "debugprint"}
)
LOADERS = frozenset({("use_module", 1), ("use_module", 2), ("consult", 1), ("ensure_loaded", 1)})
MOST_ARGUMENTS = 1000
CONTROL = frozenset({(",", 2), (";", 2), ("->", 2), ("\\+", 1), (":-", 2), ("::", 2), ("=", 2), ("is", 2)})


class Reader:
    def __init__(self, source: Source) -> None:
        self.parser = Parser(source)
        self.draft = Draft()
        self.clauses: list[LogicClause] = []
        self.libraries: dict[str, None] = {}
        self.unknown_fails = False
        self.is_module = False
        self.spellings = self.parser.spellings()

    def read(self) -> Draft:
        for sentence in self.parser.sentences():
            try:
                if is_compound(sentence.term, ":-", 1) or is_compound(sentence.term, "?-", 1):
                    for directive in unchain(arguments_of(sentence.term)[0], ","):
                        self._obey(directive, sentence.span)
                else:
                    self.clauses.append(self._clause(sentence))
            except ModelError as error:
                self.parser.problems += error.problems
        self.draft.problems += self.parser.problems
        self._close_file()
        return self.draft

    def _close_file(self) -> None:
        library = tuple(clause for name in self.libraries for clause in _library(name))
        file = LogicFile(tuple(self.clauses), library, self.unknown_fails, self.is_module, self.spellings)
        self.draft.statements.append(file)
        self.clauses = []

    def _obey(self, directive: LogicTerm, span: Span) -> None:
        signature, arguments = signature_of(directive), arguments_of(directive)
        if signature in LOADERS or signature == (CONS, 2):
            for file in _items(arguments[0] if signature in LOADERS else directive):
                self._load(file, span)
            if signature == ("use_module", 2):
                renamed = [arguments_of(item) for item in _items(arguments[1]) if is_compound(item, "as", 2)]
                self.clauses += [_alias(old, new, span) for old, new in renamed]
        elif signature == ("unknown", 1) and arguments[0] in ("fail", "error"):
            self.unknown_fails = arguments[0] == "fail"
        elif signature == ("module", 2):
            self.is_module = True
        elif signature == ("op", 3):
            self._declare_operator(span, *arguments)
        elif signature == ("dynamic", 1):
            for indicator in (part for item in _items(arguments[0]) for part in unchain(item, ",")):
                head = _most_general(indicator, span)
                self.clauses.append(LogicClause((head,), (), "fail", len(arguments_of(head)), span))
        elif signature is None or signature[0] not in IDLE_DIRECTIVES:
            hint = "the directives are use_module, consult, op, dynamic and unknown"
            raise ModelError(f"the directive {written_term(directive)} is not supported", span, hint)

    def _load(self, file: LogicTerm, span: Span) -> None:
        if is_compound(file, "library", 1):
            library = written_term(arguments_of(file)[0])
            if library not in LIBRARIES:
                hint = f"the libraries are {listed(LIBRARIES)}"
                raise ModelError(f"library({library}) is not supported", span, hint)
            self._use_library(library)
            return
        name = text_of(file)
        if not name or "\0" in name:
            raise ModelError(f"{written_term(file)} is not the name of a file", span, "write it in quotes")
        if name.lower().endswith(".py"):
            hint = "a model never runs code; state what it computes as facts"
            raise ModelError(f"Python modules, such as {name}, are not supported", span, hint)
        # The clauses so far come before those of the other file.
        self._close_file()
        has_suffix = name.lower().endswith((".pl", ".pl.gz"))
        self.draft.statements.append(Use(Text(name if has_suffix else f"{name}.pl", span)))

    def _use_library(self, name: str) -> None:
        self.libraries[name] = None
        for needed in LIBRARIES[name]:
            self._use_library(needed)

    def _declare_operator(self, span: Span, priority: LogicTerm, kind: LogicTerm, names: LogicTerm) -> None:
        is_usual = kind in ("xfx", "xfy", "yfx", "fx", "fy")
        if type(priority) is not int or not 0 < priority <= 1200 or not is_usual:
            hint = "give a priority from 1 to 1200, and xfx, xfy, yfx, fx or fy"
            raise ModelError("this kind of operator is not supported", span, hint)
        for name in _items(names):
            if type(name) is not str or name in ",|()[]{}":
                raise ModelError(f"{written_term(name)} cannot be an operator", span, "name an atom")
            (self.parser.prefix if len(str(kind)) == 2 else self.parser.infix)[name] = priority, str(kind)

    def _clause(self, sentence: Sentence) -> LogicClause:
        term, size, span = sentence
        is_rule = type(term) is Compound and term.name in (":-", "<-") and len(term.arguments) == 2
        head, body = arguments_of(term) if is_rule else (term, "true")
        heads, chances = [], []
        for option in unchain(head, ";"):
            if is_compound(option, "::", 2):
                chance, option = arguments_of(option)
                if chance == "?":
                    raise ModelError("decision facts (?::) are not supported", span, "give it a chance")
                chances.append(chance)
            heads.append(_head(option, span))
        if len(chances) != len(heads) and (chances or len(heads) > 1):
            raise ModelError("each head of a disjunction needs a chance", span, "write 0.3::a; 0.7::b")
        clause = LogicClause(tuple(heads), tuple(chances), body, size, span)
        if any(type(chance) is Compound and chance.name in ("t", "nn") for chance in chances):
            from whyso.formats.problog.marks import expanded

            clause = expanded(clause)
        if is_rule and any(is_compound(part, AGGREGATE, 2) for head in heads for part in subterms(head)):
            self._use_library("aggregate")
            return _aggregating(clause)
        return clause


def _items(term: LogicTerm) -> list[LogicTerm]:
    return unchain(term, CONS)[:-1] if is_compound(term, CONS, 2) else [term]


def _most_general(indicator: LogicTerm, span: Span) -> LogicTerm:
    """`p(X, Y)` for `p/2`."""
    name, arity = arguments_of(indicator) if is_compound(indicator, "/", 2) else (None, None)
    if type(name) is not str or type(arity) is not int or not 0 <= arity < MOST_ARGUMENTS:
        hint = "give a name and a number of arguments, as in p/2"
        raise ModelError(f"{written_term(indicator)} does not name a predicate", span, hint)
    return compound(name, map(variable, range(arity)))


def _alias(indicator: LogicTerm, name: LogicTerm, span: Span) -> LogicClause:
    """The clause for `p/2 as q` in a list of imports."""
    body = _most_general(indicator, span)
    arity = len(arguments_of(body))
    return LogicClause((_most_general(Compound("/", (name, arity)), span),), (), body, arity, span)


def _head(term: LogicTerm, span: Span) -> LogicTerm:
    denied = negated_in(term)
    head = term if denied is None else denied
    signature = signature_of(head)
    if signature in (("~", 2), ("-->", 2)):
        feature = "continuous distributions (~)" if signature == ("~", 2) else "grammar rules (-->)"
        raise ModelError(f"{feature} are not supported", span, "write it with plain or probabilistic clauses")
    if signature is None or signature in CONTROL or signature[0] == STRING:
        hint = "a head is an atom or a term such as p(X); look for a full stop that should be a comma"
        raise ModelError(f"{written_term(head)} cannot be the head of a clause", span, hint)
    return head if denied is None else compound(AGAINST + signature[0], arguments_of(head))


def _aggregating(clause: LogicClause) -> LogicClause:
    """`p(G, sum<X>) :- Body` stands for `p(G, R) :- aggregate(sum, X, [G], Body, ([G], R))`."""
    found = [part for head in clause.heads for part in subterms(head) if is_compound(part, AGGREGATE, 2)]
    result = variable(clause.size)

    def without(head: LogicTerm) -> LogicTerm:
        if is_compound(head, ":", 2):
            scope, inner = arguments_of(head)
            return Compound(":", (scope, _replaced(inner, found[0], result)))
        return _replaced(head, found[0], result)

    head = without(clause.heads[0])
    if len(clause.heads) > 1 or len(found) > 1 or any(is_compound(p, AGGREGATE, 2) for p in subterms(head)):
        hint = "write one aggregate, as an argument of a single head"
        raise ModelError("this use of an aggregate is not supported", clause.span, hint)
    group = make_list(
        dict.fromkeys(part for part in subterms(head) if type(part) is Var and part is not result)
    )
    body = Compound(AGGREGATE, (*arguments_of(found[0]), group, clause.body, Compound(",", (group, result))))
    return clause._replace(heads=(head,), body=body, size=clause.size + 1)


def _replaced(head: LogicTerm, old: LogicTerm, new: LogicTerm) -> LogicTerm:
    if type(head) is not Compound:
        return head
    return Compound(head.name, tuple(new if argument is old else argument for argument in head.arguments))


def library_of(signature: Signature) -> str | None:
    """The library that defines a predicate."""
    return next(
        (name for name in LIBRARIES if any(signature_of(c.heads[0]) == signature for c in _library(name))),
        None,
    )


@cache
def _library(name: str) -> tuple[LogicClause, ...]:
    text = (Path(__file__).parent / "library" / f"{name}.pl").read_text("utf-8")
    draft = Reader(Source(f"library({name})", text)).read()
    (file,) = draft.statements
    assert isinstance(file, LogicFile) and not draft.problems, draft.problems
    return file.clauses
