"""What ProbLog and DeepProbLog write for learning: `t(...)`, `nn(...)` and files of examples."""

from __future__ import annotations

import re

from whyso.formats.problog.syntax import NUMBER, TOKEN, Parser
from whyso.language.errors import CaseError, ModelError
from whyso.language.source import Source, Span
from whyso.language.term_text import as_value, written_signature, written_term
from whyso.language.terms import (
    CONS,
    NIL,
    Compound,
    LogicClause,
    LogicProgram,
    LogicTerm,
    Var,
    arguments_of,
    is_compound,
    is_ground,
    negated_in,
    replace_variables,
    signature_of,
    unchain,
)
from whyso.language.values import Instance

NEURAL_FORM = "write nn(reader, [X], Y, [0,1,2])::digit(X, Y), or nn(reader, [X])::is_cat(X)"


def expanded(clause: LogicClause) -> LogicClause:
    """`t(0.3)` is 0.3 until it is learned. A neural clause gets a head for each value."""
    if any(type(chance) is Compound and chance.name == "nn" for chance in clause.chances):
        return _neural(clause)
    chances = []
    for chance in clause.chances:
        if type(chance) is Compound and chance.name == "t":
            start, *others = chance.arguments
            if others or not isinstance(start, int | float | Var):
                hint = "write t(_) or t(0.3), with a clause for each chance that is to be learned on its own"
                raise ModelError(f"{written_term(chance)} is not supported", clause.span, hint)
            chance = chance if isinstance(start, Var) else start
        chances.append(chance)
    return clause._replace(chances=tuple(chances))


def _neural(clause: LogicClause) -> LogicClause:
    """Each head's chance is `nn(network, inputs)`."""
    head, parts = clause.heads[0], arguments_of(clause.chances[0])
    if len(clause.heads) > 1 or len(parts) not in (2, 4) or type(parts[0]) is not str:
        raise ModelError("this use of nn(...) is not supported", clause.span, NEURAL_FORM)
    inputs = _items(parts[1], clause)
    if not all(type(each) is Var and each in arguments_of(head) for each in inputs):
        raise ModelError("each input of a network must be an argument of the head", clause.span, NEURAL_FORM)
    heads = [head]
    if len(parts) == 4:
        output, values = parts[2], _items(parts[3], clause)
        if type(output) is not Var or output in inputs or output not in arguments_of(head):
            raise ModelError(
                "a network's output must be another argument of the head", clause.span, NEURAL_FORM
            )
        if len(set(values)) < max(2, len(values)) or not all(map(is_ground, values)):
            raise ModelError("a network needs two or more different values", clause.span, NEURAL_FORM)
        heads = [_with(head, output, value) for value in values]
    return clause._replace(heads=tuple(heads), chances=(Compound("nn", parts[:2]),) * len(heads))


def _with(head: LogicTerm, output: Var, value: LogicTerm) -> LogicTerm:
    return replace_variables(head, lambda each: value if each is output else each)


def _items(term: LogicTerm, clause: LogicClause) -> list[LogicTerm]:
    *items, end = unchain(term, CONS)
    if end != NIL or not items:
        raise ModelError("a network's inputs and values are lists", clause.span, NEURAL_FORM)
    return items


def chance_spans(clause: LogicClause) -> list[Span | None]:
    """Where each head's chance stands, if it is a plain number or `t(...)`."""
    source, start, end = clause.span
    tokens = [token for token in TOKEN.finditer(source.text, start, end) if token.lastindex]
    texts = [token[token.lastindex or 0] for token in tokens]
    spans: list[Span | None] = []
    for at in (at for at, text in enumerate(texts) if text == "::"):
        is_marked = at >= 4 and (texts[at - 4], texts[at - 3], texts[at - 1]) == ("t", "(", ")")
        first = tokens[at - 4 if is_marked else at - 1]
        is_plain = is_marked or first.lastindex == NUMBER
        spans.append(
            Span(source, first.start(first.lastindex or 0), tokens[at - 1].end()) if is_plain else None
        )
    return [*spans, *[None] * len(clause.chances)][: len(clause.chances)]


def read_examples(source: Source, logic: LogicProgram) -> list[tuple[Span, dict[Instance, bool]]]:
    """Each example's first finding, and all that it observes. A line of dashes ends an example."""
    ends = [line.start() for line in re.finditer(r"(?m)^[ \t]*---.*$", source.text)]
    blanked = re.sub(r"(?m)^[ \t]*---.*$", lambda line: " " * len(line[0]), source.text)
    parser = Parser(Source(source.name, blanked))
    examples: dict[int, tuple[Span, dict[Instance, bool]]] = {}
    number = 0
    for term, _, span in parser.sentences():
        while number < len(ends) and ends[number] < span.start:
            number += 1
        findings = examples.setdefault(number, (span, {}))[1]
        instance, holds = _finding(term, span, logic)
        if holds is not None and findings.setdefault(instance, holds) is not holds:
            raise CaseError(
                f"{instance} is both true and false", span, "put a line of dashes between examples"
            )
    if parser.problems:
        raise CaseError.of(parser.problems)
    return list(examples.values())


def _finding(term: LogicTerm, span: Span, logic: LogicProgram) -> tuple[Instance, bool | None]:
    atom, verdict, *_ = (*arguments_of(term), "true", "true")
    is_evidence = is_compound(term, "evidence", 1) or is_compound(term, "evidence", 2)
    if not is_evidence or verdict not in ("true", "false", "none") or not is_ground(atom):
        raise CaseError(
            "this is not a finding", span, "write evidence(alarm, true) or evidence(alarm, false)"
        )
    holds = verdict == "true"
    while (denied := negated_in(atom)) is not None:
        atom, holds = denied, not holds
    signature = signature_of(atom) or (written_term(atom), 0)
    if signature not in logic.attribute_names:
        raise CaseError(
            f"no clause defines {written_signature(signature)}", span, "check its name and arguments"
        )
    instance = Instance(logic.attribute_names[signature], tuple(map(as_value, arguments_of(atom))))
    return instance, None if verdict == "none" else holds
