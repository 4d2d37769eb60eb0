"""ProbLog programs, and goals and evidence written in their syntax."""

from __future__ import annotations

from whyso.formats.problog.clauses import Reader
from whyso.formats.problog.syntax import Parser, Sentence
from whyso.language.draft import Draft
from whyso.language.errors import CaseError, ModelError
from whyso.language.expressions import Constant
from whyso.language.limits import Limits
from whyso.language.model import Goal
from whyso.language.source import Source
from whyso.language.term_text import as_value
from whyso.language.terms import LogicClause, LogicProgram, arguments_of, signature_of
from whyso.language.values import Instance


def parse(source: Source, limits: Limits) -> Draft:
    return Reader(source).read()


def _term(text: str, name: str) -> Sentence | None:
    try:
        return Parser(Source(name, text)).only_term()
    except ModelError:
        return None


def read_call(text: str) -> Goal | None:
    """The goal, if it is written in Prolog. Otherwise it may be a condition such as `a and not b`."""
    sentence = _term(text, "goal")
    if sentence is None:
        return None
    term, size, span = sentence
    return Goal(text, Constant(True, span), LogicClause((term,), (), term, size, span))


def read_fact(text: str, logic: LogicProgram) -> Instance | None:
    """The instance that a case's key names, if it is of one of the program's predicates."""
    sentence = _term(text, "case")
    signature = signature_of(sentence.term) if sentence else None
    if sentence is None or signature is None or signature not in logic.attribute_names:
        return None
    if sentence.size:
        raise CaseError(
            f"{text} has a variable", hint="evidence is about one instance; quote a capitalised atom"
        )
    return Instance(logic.attribute_names[signature], tuple(map(as_value, arguments_of(sentence.term))))
