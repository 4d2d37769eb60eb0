"""Input data as questions."""

from __future__ import annotations

from collections.abc import Callable

from whyso.formats.dmn import feel
from whyso.formats.dmn.documents import line_of_text
from whyso.formats.dmn.feel import FeelType, Operand
from whyso.formats.dmn.feel.operands import applied
from whyso.formats.dmn.feel.operators import where
from whyso.formats.dmn.item_definitions import InputType
from whyso.formats.dmn.refusals import Part
from whyso.language.draft import Declaration, Question, Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Atom
from whyso.language.source import Source, Span
from whyso.language.types import ANY, Container, Record, Type


class Inputs:
    def __init__(self, fresh: Callable[[str], str]) -> None:
        self._translator = feel.Translator({}, fresh)
        self._declared: dict[str, Declaration] = {}
        self.operands: dict[str, Operand] = {}

    @property
    def part(self) -> Part:
        statements = [*self._declared.values(), *self._translator.statements]
        return Part("", Span(Source("", ""), 0, 0), statements, self._translator.texts)

    def asked(self, name: str, declared: FeelType, span: Span, heading: str = "", help: str = "") -> Operand:
        """Models that are used side by side share an input of one name."""
        asked = InputType(declared)
        if earlier := self._declared.get(name):
            if earlier.type != asked.core and asked.core is not ANY:
                cause = f"{name} is {asked.core} here, but {earlier.type} at {earlier.span.place}"
                raise ModelError(cause, span, "give both one type, or rename one")
            return self.operands[name]
        question = Question(
            Text(f"{heading.rstrip('?')}?", span) if heading else None,
            help=Text(help, span) if help else None,
        )
        self.operands[name] = self._operand(name, declared, asked.core, asked.loose, span)
        self._declared[name] = Declaration(name, span, asked.core, question=question, is_nullable=True)
        return self.operands[name]

    def _operand(
        self, name: str, declared: FeelType, core: Type, loose: set[FeelType], span: Span
    ) -> Operand:
        atom = Atom(name, (), line_of_text(name, span))
        if declared in loose:
            # A value that is not allowed is null.
            plain = feel.ANYTHING if core is ANY or isinstance(core, Container) else FeelType(declared.kind)
            allowed = self._translator.converted(feel.Computed(atom, plain, core), declared, atom.span)
            return self._translator.named(allowed, f"{name}, if allowed", atom.span)
        if not (isinstance(core, Record) and declared.fields):
            return (
                feel.UntypedInput(atom)
                if declared.kind is feel.Kind.ANY
                else feel.Computed(atom, declared, core)
            )
        fields = {
            field: self._operand(f"{name}.{field}", part, core.fields[field], loose, span)
            for field, part in declared.fields.items()
        }
        is_loose = any(
            not isinstance(e.core, Atom) or e.core.name != f"{name}.{f}" for f, e in fields.items()
        )
        if is_loose:
            record = where(applied("has_value", atom.span, atom), feel.Record(fields, atom.span))
            whole = self._translator.named(record, f"{name}, if allowed", atom.span)
            assert isinstance(whole.core, Atom)
            atom = whole.core
        return feel.Structure(fields, atom, declared)
