"""Boxed expressions (DMN 1.5, section 10.2) as FEEL's syntax tree."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from whyso.formats.dmn import feel
from whyso.formats.dmn.documents import Document, line_of_text, name_of
from whyso.formats.dmn.feel import FeelType, Kind, syntax
from whyso.formats.dmn.hit_policies import translated
from whyso.formats.dmn.item_definitions import ItemDefinitions
from whyso.formats.dmn.tables import Table, read_table
from whyso.formats.elements import Element
from whyso.language.errors import ModelError
from whyso.language.source import Span

BOXES = (
    "literalexpression",
    "decisiontable",
    "context",
    "invocation",
    "functiondefinition",
    "relation",
    "list",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
)
# A variable, a number or plain text means the same in Camunda's JUEL as in FEEL.
PLAIN_JUEL = re.compile(r'[A-Za-z_]\w*(\.[A-Za-z_]\w*)*|-?\d+(\.\d+)?|"[^"\\$#]*"')


class Boxes:
    """Reads those of one model. `translator` gives the one that is at work when a table is written out.

    `names_at` gives the names that an expression in an element may use.
    """

    def __init__(
        self,
        document: Document,
        names_at: Callable[[Element], feel.Names],
        types: ItemDefinitions,
        translator: Callable[[], feel.Translator],
    ) -> None:
        self.document, self.types = document, types
        self._names_at, self._translator = names_at, translator
        self._tables: dict[Element, Table] = {}

    def inside(self, parent: Element, title: str) -> syntax.Node:
        """The one expression among its children, or null. `title` is what a table there is called."""
        box = box_in(parent)
        return self.expression(box, title) if box else syntax.Literal(None, label(parent, "null"))

    def expression(self, box: Element, title: str) -> syntax.Node:
        node, declared = self._node(box, title), self.types.of(box)
        # Editors put the type of one hit on a table that collects. A function's own type was read with it.
        if box.tag == "functiondefinition" or (box.tag == "decisiontable" and declared.kind is not Kind.LIST):
            return node
        return converted(node, declared)

    def table(self, box: Element, title: str) -> Table:
        if box not in self._tables:
            table = read_table(box, title, self.literal, self.tests)
            if self.document.is_camunda:
                # Its input and output values only fill the editor's menus.
                columns = tuple([each._replace(values=None) for each in table.columns])
                table = table._replace(columns=columns, checks_outputs=False)
            self._tables[box] = table
        return self._tables[box]

    def function(self, element: Element, title: str, declared: FeelType = feel.ANYTHING) -> syntax.Function:
        """`declared` is the type of the function, or in older models that of its result."""
        kind = element.attributes.get("kind", "FEEL")
        if kind.upper() not in ("FEEL", "F"):
            hint = "write it in FEEL, or give its result as an input"
            raise ModelError(f"{title} is a {kind} function, and those are never run", element.span, hint)
        parameters = [
            syntax.Parameter(name_of(each), self.types.of(each), each.span)
            for each in element.all("formalparameter")
        ]
        if not parameters and (box := box_in(element)) and box.tag == "decisiontable":
            parameters = self._implicit_parameters(element, box, title)
        body = self.inside(element, title)
        for each in (self.types.of(element), declared):
            body = converted(body, each.element if each.kind is Kind.FUNCTION else each)
        return syntax.Function(tuple(parameters), body, title, label(element, title))

    def _implicit_parameters(self, function: Element, box: Element, title: str) -> list[syntax.Parameter]:
        """A knowledge model that is only a table may leave its parameters to the columns (section 8.4)."""
        columns = self.table(box, title).columns if function.tag == "encapsulatedlogic" else ()
        names = {path[0]: column.node.span for column in columns if (path := syntax.path_of(column.node))}
        return [syntax.Parameter(name, None, span) for name, span in names.items()]

    def literal(self, element: Element) -> syntax.Node:
        if imported := element.optional("importedvalues"):
            raise ModelError("imported values are not supported", imported.span, "write them in FEEL")
        text = self._feel_in(element)
        return (
            feel.parse_expression(text, self._names_at(element))
            if text
            else syntax.Literal(None, label(element, "null"))
        )

    def tests(self, element: Element) -> syntax.Tests:
        text = self._feel_in(element)
        return (
            feel.parse_unary_tests(text, self._names_at(element))
            if text
            else syntax.Tests((), False, label(element, "-"))
        )

    def _feel_in(self, element: Element) -> Span | None:
        text = self.document.text_of(element)
        language = element.attributes.get("expressionlanguage")
        language = language or self.document.root.attributes.get("expressionlanguage") or "FEEL"
        if text and "feel" not in language.lower():
            is_plain = language.lower() == "juel" and element.tag != "inputentry"
            if not (is_plain and PLAIN_JUEL.fullmatch(text.text)):
                raise ModelError(
                    f"this is written in {language}, which is never run", text, "write it in FEEL"
                )
        return text

    def _node(self, box: Element, title: str) -> syntax.Node:
        span = label(box, title)

        def part(tag: str) -> syntax.Node:
            return self.inside(box.one(tag), title)

        match box.tag:
            case "literalexpression":
                return self.literal(box)
            case "decisiontable":
                return syntax.Custom(partial(self._translated, self.table(box, title)), span)
            case "context":
                return self._context(box, title)
            case "invocation":
                return self._invocation(box, title)
            case "functiondefinition":
                return self.function(box, title)
            case "relation":
                return syntax.ListOf(tuple([self._row(box, row) for row in box.all("row")]), span)
            case "list":
                return syntax.ListOf(tuple([self.expression(each, title) for each in box.all(*BOXES)]), span)
            case "conditional":
                return syntax.If(part("if"), part("then"), part("else"), True, span)
            case "filter":
                return syntax.Filter(part("in"), part("match"), True, span)
        iterations = (syntax.Iteration(box.attributes.get("iteratorvariable", ""), part("in"), None, span),)
        if box.tag == "for":
            return syntax.For(iterations, part("return"), span)
        return syntax.Quantified(box.tag == "every", iterations, part("satisfies"), True, span)

    def _translated(self, table: Table, scope: feel.Scope) -> feel.Operand:
        return translated(table, self._translator(), scope)

    def _context(self, box: Element, title: str) -> syntax.Context:
        entries, result = list[syntax.Entry](), None
        for element in box.all("contextentry"):
            if result is not None:
                hint = "only the last entry, the result, may be without a name"
                raise ModelError("this entry comes after the result of the context", element.span, hint)
            if variable := element.optional("variable"):
                name = name_of(variable)
                value = converted(self.inside(element, name), self.types.of(variable))
                entries.append(syntax.Entry(name, value, label(variable, name)))
            # An editor may save the empty cell for a result that the author left out.
            elif (last := box_in(element)) and (
                last.tag != "literalexpression" or self.document.text_of(last)
            ):
                result = self.expression(last, title)
        return syntax.Context(tuple(entries), result, True, label(box, title))

    def _invocation(self, box: Element, title: str) -> syntax.Call:
        bindings = box.all("binding")
        names = tuple([name_of(binding.one("parameter")) for binding in bindings])
        arguments = tuple([self.inside(binding, name) for binding, name in zip(bindings, names, strict=True)])
        callee = self.inside(box, title)
        return syntax.Call(callee, arguments, names, callee.span)

    def _row(self, relation: Element, row: Element) -> syntax.Custom:
        columns, cells = relation.all("column"), row.all(*BOXES)
        if len(cells) != len(columns):
            cause = f"this row has {len(cells)} cells, but the relation has {len(columns)} columns"
            raise ModelError(cause, row.span, "give one for each column")
        values = [
            (name_of(column), converted(self.expression(cell, name_of(column)), self.types.of(column)))
            for column, cell in zip(columns, cells, strict=True)
        ]
        # The cells of a row do not see each other, as the entries of a context would.
        return syntax.Custom(partial(self._record, values, label(row, "this row")), row.span)

    def _record(self, values: list[tuple[str, syntax.Node]], span: Span, scope: feel.Scope) -> feel.Operand:
        return feel.Record({name: self._translator().value(node, scope) for name, node in values}, span)


def box_in(parent: Element) -> Element | None:
    return next(iter(parent.all(*BOXES)), None)


def converted(node: syntax.Node, declared: FeelType) -> syntax.Node:
    """A type on a function is that of its result, as editors write it, unless it is a function's type."""
    if declared is feel.ANYTHING:
        return node
    if isinstance(node, syntax.Function) and declared.kind is not Kind.FUNCTION:
        return replace(node, body=converted(node.body, declared))
    return syntax.Converted(node, declared, node.span)


def label(element: Element, text: str) -> Span:
    """Explanations quote the text of a span, so an element is given one that says what it is."""
    return line_of_text(text, element.span)
