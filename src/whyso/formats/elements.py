"""XML as a tree of elements that know where they were written."""

from __future__ import annotations

import re
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from whyso.language.errors import ModelError
from whyso.language.source import Source, Span

DECLARATION = re.compile(r"\s*+<\?xml\s[^>]*+>", re.IGNORECASE)
# Character data is matched too, so that what looks like a comment inside it is passed over.
COMMENT = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--(.*?)(-->|\Z)", re.DOTALL)


class Element:
    """Its tag and the names of its attributes are in small letters, since files differ in that."""

    __slots__ = ("attributes", "children", "end", "pieces", "span", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], span: Span) -> None:
        self.tag = _plain(tag)
        self.attributes = {_plain(name): value.strip() for name, value in attributes.items()}
        self.span = span
        self.end = span.end
        """Where its closing tag starts."""
        self.children: list[Element] = []
        self.pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list[Element]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, tag: str) -> Element | None:
        found = self.all(tag)
        if len(found) > 1:
            raise ModelError(f"only one {found[1].span.text}> may stand here", found[1].span, "keep one")
        return found[0] if found else None

    def one(self, tag: str) -> Element:
        """The tag is spelt as the format spells it, for the message."""
        found = self.optional(tag.lower())
        if found is None:
            raise ModelError(f"this {self.span.text}> has no <{tag}>", self.span, "add one")
        return found


def read_xml(source: Source) -> Element:
    text = source.text
    if not text.strip():
        raise ModelError("this file is empty", Span(source, 0, 0), "save the model again")
    tree = _Tree(source)
    try:
        tree.parser.feed(without_declaration(text))
        tree.parser.close()
    except ParseError as error:
        span = tree.span_at(*error.position)
        hint = "check that the file is whole, that tags come in pairs, and that & is written &amp;"
        cause = f"this is not well-formed XML: {ErrorString(error.code)}"
        raise _comment_fault(span) or ModelError(cause, span, hint) from None
    except DefusedXmlException:
        raise ModelError(
            "entities cannot be declared", tree.here(), "write their text in their place"
        ) from None
    except UnicodeError:
        raise ModelError("this is not valid Unicode", Span(source, 0, 0), "save it as UTF-8") from None
    return tree.document.children[0]


def without_declaration(text: str) -> str:
    """The text is already decoded, and XMLBIF 0.2 writes its declaration in capitals, which XML forbids."""
    found = DECLARATION.match(text)
    return re.sub(r"[^\n]", " ", found[0]) + text[found.end() :] if found else text


def _comment_fault(stop: Span) -> ModelError | None:
    """What is wrong with the comment in which the parser stopped. Laxer tools read such comments."""
    source = stop.source
    if source.text.startswith("<?xml", stop.start) and source.text[: stop.start].rstrip().endswith("-->"):
        return ModelError("no comment may come before the XML declaration", stop, "move it below this line")
    for comment in COMMENT.finditer(source.text):
        if comment[1] is None or not comment.start() <= stop.start <= comment.end():
            continue
        opening = Span(source, comment.start(), comment.start(1))
        if not comment[2] or "<!--" in comment[1]:
            return ModelError("this comment is not closed", opening, "end it with -->, before any other")
        # The first hyphen of the closing mark counts, since ---> is forbidden too.
        if (hyphens := source.text.find("--", opening.end, comment.end(1) + 1)) >= 0:
            hint = "put a space between the hyphens, or delete the comment"
            return ModelError('XML forbids "--" inside a comment', Span(source, hyphens, hyphens + 2), hint)
    return None


class _Tree:
    """The target of the parser."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = Element("", {}, Span(source, 0, 0))
        self.open = [self.document]
        self.parser = DefusedXMLParser(target=self)
        self.expat = self.parser.parser

    def span_at(self, line: int, column: int, length: int = 1) -> Span:
        starts = self.source.line_starts
        start = min(starts[min(line, len(starts)) - 1] + column, len(self.source.text))
        return Span(self.source, start, start + length)

    def here(self, length: int = 1) -> Span:
        return self.span_at(self.expat.CurrentLineNumber, self.expat.CurrentColumnNumber, length)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, self.here(1 + len(_plain(tag))))
        self.open[-1].children.append(element)
        self.open.append(element)

    def end(self, tag: str) -> None:
        self.open.pop().end = self.here().start

    def data(self, text: str) -> None:
        self.open[-1].pieces.append(text)


def _plain(name: str) -> str:
    """Without its namespace."""
    return name.rpartition("}")[2].lower()
