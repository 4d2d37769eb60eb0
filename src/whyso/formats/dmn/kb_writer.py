"""The statements that a DMN model became, as `.kb` text that gives the same answers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from whyso.formats.kb.expressions import AND, COMPARISON, COMPARISONS, NOT, OR, POWER, PRODUCT, SIGN, SUM
from whyso.formats.kb_text import (
    KEYWORDS,
    LINE_WIDTH,
    aligned,
    cannot_name,
    cannot_spell,
    literally,
    quoted,
    with_commas,
)
from whyso.language.checks.signatures import BUILT_IN
from whyso.language.checks.vocabulary import TRUTHS
from whyso.language.draft import Declaration, DraftRule, Statement, Title
from whyso.language.errors import Error
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    conjuncts,
    is_apply,
)
from whyso.language.model import Goal, Knowledge, Origin
from whyso.language.types import ListOf, OneOf, Record, Type, shown

DEFINITION, TIGHTEST = OR - 1, POWER + 1
PLAIN_NAME = re.compile(r"[a-z][A-Za-z0-9_]*")
PLAIN_FIELD = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Words that may follow an expression.
FOLLOWERS = {"ascending", "because", "by", "descending", "else", "first", "from", "value"}


def write(knowledge: Knowledge) -> str:
    text = "\n\n".join("\n".join(block) for block in _Writer(knowledge.translated).blocks())
    return text.replace("\n\ndefault ", "\ndefault ") + "\n"


class _Writer:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        names = [each.name for each in statements if isinstance(each, Declaration)]
        self.spellings = {name: _name(name) for name in names}
        for _, alike in groupby(sorted(names, key=str.casefold), str.casefold):
            if len(group := list(alike)) > 1:
                self.spellings |= {name: f"`{name}`" for name in group}
        for each in statements:
            if isinstance(each, Declaration) and each.question:
                self._add_fields(each.name, each.type)
        self.rule_count = 0

    def _add_fields(self, name: str, declared: Type | None) -> None:
        for field, inner in declared.pairs if isinstance(declared, Record) else ():
            self.spellings[f"{name}.{field}"] = f"{self.spellings[name]}.{_field(field)}"
            self._add_fields(f"{name}.{field}", inner)

    def blocks(self) -> Iterator[list[str]]:
        """An attribute's type is declared with its definition, or else just before its first rule."""
        statements = self.statements
        declared = {s.name: s for s in statements if isinstance(s, Declaration) and not s.question}
        yield from ([f"title {_text(s.text)}"] for s in statements if isinstance(s, Title) and s.text)
        yield from (self._ask(s) for s in statements if isinstance(s, Declaration) and s.question)
        rules = (each for each in statements if isinstance(each, DraftRule))
        for _, grouped in groupby(rules, lambda r: id(r.heading.span) if r.heading else _subject(r).name):
            group = list(grouped)
            names = dict.fromkeys(_subject(rule).name for rule in group)
            lines = [self._heading("let", declared.pop(name)) for name in names if name in declared]
            if group[0].origin is Origin.LET:
                yield self._definition(lines[0], group[0].conclusions[0].value)
            elif group[0].heading:
                yield [*lines, *self._tables(group)]
            else:
                yield [*lines, *map(self._rule, group)]
        if goals := [self.spellings[each.text] for each in statements if isinstance(each, Goal)]:
            yield [f"goal {', '.join(goals)}"]

    def _heading(self, keyword: str, declaration: Declaration) -> str:
        assert declaration.type
        parameters = f"({', '.join(declaration.parameters)})" * bool(declaration.parameters)
        return f"{keyword} {self.spellings[declaration.name]}{parameters}: {_type(declaration.type, '  ')}"

    def _ask(self, declaration: Declaration) -> list[str]:
        question = declaration.question
        assert question
        text = f" {_sentence(question.text.text)}" if question.text else ""
        options = [f"  help {_sentence(question.help.text)}"] if question.help else []
        return [self._heading("ask", declaration) + text, *options, "  nullable"]

    def _definition(self, heading: str, value: Expression) -> list[str]:
        text = self.written(value, DEFINITION)
        if len(heading) + len(text) < LINE_WIDTH:
            return [f"{heading} = {text}"]
        if not is_apply(value, "if"):
            return [f"{heading} =", f"  {text}"]
        lines = [self._arm(condition, branch) for condition, branch in arms(value)]
        return [f"{heading} =", f"  {lines[0]}", *(f"  else {line}" for line in lines[1:])]

    def _arm(self, condition: Expression | None, branch: Expression) -> str:
        return (
            f"if {self.written(condition)} then {self.written(branch)}" if condition else self.written(branch)
        )

    def _rule(self, rule: DraftRule) -> str:
        atom, value, _, _ = rule.conclusions[0]
        conclusion = f"{self.written(atom)} = {self.written(value, SUM)}"
        if rule.origin is Origin.DEFAULT:
            return f"default {conclusion}"
        self.rule_count += 1
        reason = f" {_sentence(rule.reason.text)}" if rule.reason else ""
        condition = f"if {self.written(rule.condition)} " if rule.condition else ""
        return f"rule row_{self.rule_count}{reason}\n  {condition}then {conclusion}"

    def _tables(self, rules: Sequence[DraftRule]) -> Iterator[str]:
        """The outputs that have the same rows are one table again."""
        outputs = [list(own) for _, own in groupby(rules, lambda rule: id(rule.heading))]
        for _, alike in groupby(outputs, lambda own: [id(rule.condition) for rule in own]):
            yield from self._table(list(zip(*alike, strict=True)))

    def _table(self, rows: Sequence[Sequence[DraftRule]]) -> Iterator[str]:
        heading = rows[0][0].heading
        assert heading
        tests = [self._cells(row[0].condition) for row in rows]
        tested = {column for row in tests for column in row}
        columns = [c for c in map(self.written, heading.columns) if c in tested]
        columns = list(dict.fromkeys([*columns, *(column for row in tests for column in row)])) or ["yes"]
        subjects = ", ".join(self.written(_subject(rule)) for rule in rows[0])
        yield f"table {subjects} given {', '.join(columns)}{' first' * heading.is_first}"
        lines = [
            [
                *with_commas(cells.get(column, "any") for column in columns),
                "->",
                *with_commas(self.written(rule.conclusions[0].value) for rule in row),
                *([f"because {_sentence(reason.text)}"] if (reason := row[0].reason) else []),
            ]
            for cells, row in zip(tests, rows, strict=True)
        ]
        yield from (f"  {line}" for line in aligned(lines))

    def _cells(self, condition: Expression | None) -> dict[str, str]:
        """By column. A test that no cell can spell becomes a column of its own, which must be yes."""
        cells: dict[str, str] = {}
        for test in conjuncts(condition):
            column, cell = self._cell(test) or (self.written(test), "yes")
            if column in cells and (is_apply(test, "or") or " or " in cells[column]):
                column, cell = self.written(test), "yes"
            cells[column] = f"{cells[column]} and {cell}" if column in cells else cell
        return cells

    def _cell(self, test: Expression, loosest: int = OR) -> tuple[str, str] | None:
        if not isinstance(test, Apply) or not test.operands:
            return None
        operator, (first, *others) = test.operator, test.operands
        if (operator == "or" and loosest == OR) or (operator == "and" and loosest <= AND):
            parts = [part for each in test.operands if (part := self._cell(each, AND))]
            is_whole = len(parts) == len(test.operands) and len({column for column, _ in parts}) == 1
            return (parts[0][0], f" {operator} ".join(cell for _, cell in parts)) if is_whole else None
        if operator == "not" and is_apply(first, "=", "in", "between"):
            # `not 5` would be `!= 5`, which differs where the column has no value.
            inner = first._replace(operator="in") if first.operator == "=" else first
            return self.written(first.operands[0]), f"not {self._members(inner)}"
        if operator in ("in", "between"):
            return self.written(first), self._members(test)
        if operator not in COMPARISONS:
            return None
        value = self.written(others[0], PRODUCT)
        is_bare = operator == "=" and isinstance(others[0], Constant | Atom)
        return self.written(first), value if is_bare else f"{operator} {value}"

    def _members(self, test: Apply) -> str:
        members = [self.written(each, PRODUCT) for each in test.operands[1:]]
        return " to ".join(members) if test.operator == "between" else f"{{{', '.join(members)}}}"

    def written(self, expression: Expression, loosest: int = OR) -> str:
        """In brackets, if its operator binds more loosely than that."""
        text, level = self._spelt(expression)
        return text if level >= loosest else f"({text})"

    def _listed(self, expressions: Iterable[Expression]) -> str:
        return ", ".join(self.written(each, DEFINITION) for each in expressions)

    def _spelt(self, expression: Expression) -> tuple[str, int]:
        match expression:
            case Constant(bool() as truth):
                return "yes" if truth else "no", TIGHTEST
            case Constant(str() as text):
                return _value(text), TIGHTEST
            case Constant(value):
                text = shown(value)
                return text, SIGN if text[0] == "-" else TIGHTEST
            case Variable(name):
                return name, TIGHTEST
            case Atom(name, arguments):
                return self.spellings[name] + f"({self._listed(arguments)})" * bool(arguments), TIGHTEST
            case Aggregate(function, terms, condition):
                keys = f" by {', '.join(map(self.written, terms[1:]))}" * (len(terms) > 1)
                return f"{function}({self.written(terms[0])} where {self.written(condition)}{keys})", TIGHTEST
        return self._applied(expression)

    def _applied(self, applied: Apply) -> tuple[str, int]:
        operator, operands = applied.operator, applied.operands
        match operator:
            case "no value":
                return operator, TIGHTEST
            case "untranslated":
                return f"refuse({self._listed(operands)})", TIGHTEST
            case "if":
                return " else ".join(self._arm(*arm) for arm in arms(applied)), DEFINITION
            case "and" | "or":
                level = AND if operator == "and" else OR
                return f" {operator} ".join(self.written(each, level) for each in operands), level
            case "not":
                return f"not {self.written(operands[0], COMPARISON)}", NOT
            case "in" | "between":
                return f"{self.written(operands[0], SUM)} in {self._members(applied)}", COMPARISON
            case "+":
                first, *others = operands
                return self.written(first, SUM) + "".join(map(self._term, others)), SUM
            case "negative":
                return f"-{self.written(operands[0], POWER)}", SIGN
            case "*" | "/" | "mod":
                return (
                    f"{self.written(operands[0], PRODUCT)} {operator} {self.written(operands[1], SIGN)}",
                    PRODUCT,
                )
            case "^":
                return " ^ ".join(self.written(each, TIGHTEST) for each in operands), POWER
            case "[]":
                return f"[{self._listed(operands)}]", TIGHTEST
            case "{}" | ".":
                return self._of_fields(operator, operands), TIGHTEST
        if operator in COMPARISONS:
            return f"{self.written(operands[0], SUM)} {operator} {self.written(operands[1], SUM)}", COMPARISON
        return f"{operator}({self._listed(operands)})", TIGHTEST

    def _term(self, term: Expression) -> str:
        if is_apply(term, "negative"):
            return f" - {self.written(term.operands[0], PRODUCT)}"
        return f" + {self.written(term, PRODUCT)}"

    def _of_fields(self, operator: str, operands: Sequence[Expression]) -> str:
        """A field whose name cannot stand between backticks is reached through a function."""
        names = [str(each[0]) for each in operands[operator == "." :: 2]]
        if operator == ".":
            whole = self.written(operands[0], TIGHTEST)
            return (
                f"{whole}.{_field(names[0])}"
                if _is_label(names[0])
                else f"field({whole}, {_value(names[0])})"
            )
        values = [self.written(each, DEFINITION) for each in operands[1::2]]
        if all(map(_is_label, names)):
            fields = (f"{_field(name)}: {value}" for name, value in zip(names, values, strict=True))
            return f"{{{', '.join(fields)}}}"
        pairs = (
            f"{{key: {_value(name)}, value: {value}}}" for name, value in zip(names, values, strict=True)
        )
        return f"to_record([{', '.join(pairs)}])"


def _subject(rule: DraftRule) -> Atom:
    return rule.conclusions[0].atom


def _is_label(name: str) -> bool:
    return bool(name) and not cannot_name(name)


def _backticked(name: str) -> str:
    if not _is_label(name):
        raise Error(f"a .kb file cannot spell the name {name!r}", hint="rename it in the DMN model")
    return f"`{name}`"


def _name(name: str) -> str:
    is_taken = name in KEYWORDS or name in FOLLOWERS or name in BUILT_IN or name.casefold() in TRUTHS
    return name if PLAIN_NAME.fullmatch(name) and not is_taken else _backticked(name)


def _field(name: str) -> str:
    return name if PLAIN_FIELD.fullmatch(name) else _backticked(name)


def _text(text: str) -> str:
    if cannot_spell(text):
        raise Error(f"a .kb file cannot spell the text {text!r}", hint="retype it in the DMN model")
    return quoted(text)


def _sentence(text: str) -> str:
    return _text(literally(text))


def _value(text: str) -> str:
    """Text is cut after each opening brace, so that no part of it shows the value of an attribute."""
    pieces = [piece for piece in re.split(r"(?<=\{)", text) if piece] if "}" in text else [text]
    spelt = [each for piece in pieces for each in _pieces(piece)]
    return spelt[0] if len(spelt) == 1 else f"joined([{', '.join(spelt)}])"


def _pieces(text: str) -> list[str]:
    if not cannot_spell(text):
        return [quoted(text)]
    runs = re.findall(r"[ -~]+|[^ -~]", text)
    return [quoted(run) if " " <= run[0] <= "~" else f"character({ord(run)})" for run in runs]


def _type(declared: Type, indent: str) -> str:
    if isinstance(declared, OneOf):
        return f"one of {', '.join(_text(str(value)) for value in declared.values)}"
    if isinstance(declared, ListOf):
        return f"list of {_type(declared.item, indent)}"
    if not (isinstance(declared, Record) and declared.pairs):
        return str(declared)
    fields = (f"\n{indent}  {_field(name)}: {_type(inner, indent + '  ')}" for name, inner in declared.pairs)
    return f"{{{','.join(fields)}\n{indent}}}"
