"""Turtle and RDF/XML to triples that know their line. Nothing but the text itself is ever opened."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import PurePath
from typing import Any, Self
from urllib.parse import quote
from xml.sax import SAXParseException
from xml.sax.xmlreader import InputSource

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser
from rdflib import Graph, Literal
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, SinkParser
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler

from whyso.formats.elements import without_declaration
from whyso.language.draft import Ontology
from whyso.language.errors import ModelError
from whyso.language.source import Source, Span

XML = re.compile(r"\s*+<(?:[?!]|[\w.:-]+\s)")
OWL_XML = re.compile(r"<(?:\w+:)?(?:Prefix|Declaration|SubClassOf|ClassAssertion)[\s>]")
OTHER_SYNTAX = re.compile(r"(?:\s*+#.*+)*+\s*+(?:(?:Prefix|Ontology)\s*+[(:]|[{\[]\s*+[\"{])")
SAVE_AGAIN = "save it as Turtle or RDF/XML"


class Collector(Graph):
    """Stands where rdflib's parsers expect a graph, and notes how far they had read at each triple."""

    def __init__(self, source: Source) -> None:
        super().__init__(bind_namespaces="none")
        self.source = source
        self.read = Ontology({}, {}, Span(source, 0, 0))
        self.line_start: Callable[[], int] = int

    def here(self) -> Span:
        text, start = self.source.text, self.line_start()
        while text[start : start + 1] in (" ", "\t"):
            start += 1
        return Span(self.source, start, start + 1)

    def add(self, triple: Any) -> Self:
        if isinstance(triple[0], Literal) or isinstance(triple[1], Literal):
            raise ModelError(
                "a literal can only be the object of a triple", self.here(), "use a name instead"
            )
        self.read.triples.setdefault(triple, self.here())
        return self

    def bind(self, prefix: str | None, namespace: Any, override: bool = True, replace: bool = False) -> None:
        if prefix:
            self.read.prefixes.setdefault(str(namespace), prefix)


def read_triples(source: Source) -> Ontology:
    collector = Collector(source)
    text, top = source.text, Span(source, 0, 0)
    is_xml = XML.match(text)
    if OTHER_SYNTAX.match(text) or (is_xml and ":RDF" not in text and OWL_XML.search(text)):
        raise ModelError("this ontology is in a syntax that whyso does not read", top, SAVE_AGAIN)
    with _quiet():
        (_read_xml if is_xml else _read_turtle)(collector, f"file:///{quote(PurePath(source.name).name)}")
    if not collector.read.triples:
        raise ModelError("this file holds no triples", top, SAVE_AGAIN)
    return collector.read


@contextmanager
def _quiet() -> Iterator[None]:
    """rdflib logs a traceback for each malformed literal. Those are reported later, with their place."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("rdflib.term")
    logger.addFilter(drop)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.removeFilter(drop)


def _read_turtle(collector: Collector, base: str) -> None:
    parser = SinkParser(RDFSink(collector), baseURI=base, turtle=True)
    collector.line_start = lambda: parser.startOfLine
    hint = (
        'check that each prefix is declared, that quotes and brackets close, and that statements end in "."'
    )
    try:
        parser.loadBuf(collector.source.text + "\n")
    except BadSyntax as error:
        span = collector.here()
        if 0 <= error._i < len(collector.source.text):
            span = span._replace(start=error._i, end=error._i + 1)
        raise ModelError(f"this is not valid Turtle: {error._why}", _inside(span), hint) from None
    except (ModelError, MemoryError):
        raise
    except Exception:
        # No narrower class will do: rdflib raises a bare `Exception` for an escape that is no character.
        # On a text that breaks off or nests too deep, it fails with whatever error it runs into.
        raise ModelError("this is not valid Turtle", _inside(collector.here()), hint) from None
    for prefix, namespace in parser._bindings.items():
        collector.bind(prefix, namespace)


def _inside(span: Span) -> Span:
    start = min(span.start, len(span.source.text.rstrip()))
    return span._replace(start=start, end=start + 1)


def _read_xml(collector: Collector, base: str) -> None:
    # Ontology editors abbreviate namespaces with entities. Expat bounds how far those can expand.
    parser = DefusedExpatParser(namespaceHandling=True, forbid_entities=False, forbid_external=True)
    handler: Any = RDFXMLHandler(collector)
    parser.setContentHandler(handler)
    starts = collector.source.line_starts
    collector.line_start = lambda: starts[min(parser.getLineNumber() or 1, len(starts)) - 1]
    stream = InputSource(base)
    stream.setCharacterStream(StringIO(without_declaration(collector.source.text)))
    try:
        parser.parse(stream)
    except SAXParseException as error:
        hint = "check that the file is whole, that tags come in pairs, and that & is written &amp;"
        raise ModelError(
            f"this is not well-formed XML: {error.getMessage()}", collector.here(), hint
        ) from None
    except DefusedXmlException:
        cause = "this refers to an external entity, and nothing outside the file is read"
        raise ModelError(cause, collector.here(), "write its text in its place") from None
    except (ParserError, ValueError, TypeError) as error:
        cause = f"this is not valid RDF/XML: {str(error).split(': ', 1)[-1]}"
        raise ModelError(cause, collector.here(), SAVE_AGAIN) from None
