"""The predicates of a logic program, as yes/no chance attributes that rules and cases can name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import GrowingVocabulary
from whyso.language.draft import Statement, subjects
from whyso.language.errors import ModelError
from whyso.language.model import Attribute, Measure
from whyso.language.source import Span
from whyso.language.term_text import written_signature
from whyso.language.terms import (
    AGAINST,
    DIRECTIVES,
    LogicClause,
    LogicFile,
    LogicProgram,
    Signature,
    arguments_of,
    signature_of,
)
from whyso.language.types import ANY, YES_NO

ByPredicate = Mapping[Signature, list[tuple[LogicClause, int]]]


def declare_predicates(
    statements: list[Statement], vocabulary: GrowingVocabulary, problems: Problems
) -> LogicProgram | None:
    files = [statement for statement in statements if isinstance(statement, LogicFile)]
    if not files:
        return None
    predicates = _by_predicate(clause for file in files for clause in file.clauses)
    library = _by_predicate({id(clause): clause for file in files for clause in file.library}.values())
    names = _attribute_names(predicates)
    concluded = {atom.name: atom.span for statement in statements for atom in subjects(statement)}
    with problems:
        _check_modules(files, predicates)
    for signature, name in names.items():
        with problems:
            _declare(name, signature, predicates[signature][0][0].span, concluded.get(name), vocabulary)
    stands_alone = len(files) == len(statements)
    if not stands_alone:
        heads = (clause.heads[head] for signature in names for clause, head in predicates[signature])
        for symbol in (a for head in heads for a in arguments_of(head) if type(a) is str):
            vocabulary.symbols.add(symbol)
    unknown_fails = any(file.unknown_fails for file in files)
    spellings = {name: spelling for file in files for name, spelling in file.spellings.items()}
    return LogicProgram(predicates, library, unknown_fails, spellings, names, stands_alone)


def _attribute_names(predicates: ByPredicate) -> dict[Signature, str]:
    """A name that several predicates share is told apart by the number of arguments."""
    own = [s for s in predicates if s not in DIRECTIVES and not s[0].startswith(AGAINST)]
    sharers = Counter(name for name, _ in own)
    return {(name, arity): f"{name}/{arity}" if arity and sharers[name] > 1 else name for name, arity in own}


def _declare(
    name: str, signature: Signature, span: Span, concluded_at: Span | None, vocabulary: GrowingVocabulary
) -> None:
    """A `.kb` file may already have declared it, with `ask`, but may not conclude it."""
    arity = signature[1]
    declared = vocabulary.attributes.get(name) or _blank(name, arity, span)
    vocabulary.attributes[name] = declared._replace(type=YES_NO, measure=Measure.CHANCE, predicate=signature)
    vocabulary.names.add(name)
    vocabulary.untyped.discard(name)
    vocabulary.never_valued.discard(name)
    if concluded_at or len(declared.parameters) != arity or declared.type not in (ANY, YES_NO):
        raise ModelError(
            f"{name} is a predicate of the logic program, at {span.place}",
            concluded_at or declared.span,
            "give this attribute another name, or add the clause to the logic program",
        )


def _blank(name: str, arity: int, span: Span) -> Attribute:
    parameters = tuple(f"X{place + 1}" for place in range(arity))
    return Attribute(
        name, parameters, (ANY,) * arity, YES_NO, Measure.CHANCE, span, None, {}, {}, {}, (), (), ()
    )


def _check_modules(files: list[LogicFile], predicates: ByPredicate) -> None:
    """All files share one set of names, which is the same as having modules while no name is used twice."""
    modules = {clause.span.source for file in files if file.is_module for clause in file.clauses}
    for signature, clauses in predicates.items() if modules else ():
        spans = {clause.span.source: clause.span for clause, _ in clauses}
        if len(spans) > 1 and not modules.isdisjoint(spans) and signature not in DIRECTIVES:
            first, second, *_ = spans.values()
            cause = f"{written_signature(signature)} is also defined at {first.place}"
            raise ModelError(f"{cause}, and a module cannot keep its own", second, "rename one of them")


def _by_predicate(clauses: Iterable[LogicClause]) -> ByPredicate:
    found: dict[Signature, list[tuple[LogicClause, int]]] = {}
    for clause in clauses:
        for place, head in enumerate(clause.heads):
            signature = signature_of(head)
            assert signature is not None
            found.setdefault(signature, []).append((clause, place))
    return found
