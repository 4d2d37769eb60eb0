"""The name of another file, and the options for reading a table."""

from __future__ import annotations

from whyso.formats.kb.cursor import Cursor
from whyso.formats.kb.expressions import label
from whyso.language.draft import Text
from whyso.language.errors import ModelError
from whyso.language.types import Value
from whyso.language.types.notation import Reading


def file_path(cursor: Cursor) -> Text:
    """Quoted text without escapes, in which a backslash separates folders on any system."""
    token = cursor.token
    if token.kind != "text":
        raise cursor.unexpected("the name of a file in double quotes")
    path = cursor.take().text[1:-1].replace("\\", "/")
    if not path or any(each == "\0" or "\ud800" <= each <= "\udfff" for each in path):
        raise ModelError(
            "this is not the name of a file", cursor.span_of(token), "write its name or its path"
        )
    return Text(path, cursor.span_of(token))


def reading_options(cursor: Cursor) -> tuple[tuple[str, Value], ...]:
    reading = {}
    while cursor.token.kind == "word":
        if cursor.token.text not in Reading._fields:
            raise cursor.unexpected("a reading option", f"the options are {', '.join(Reading._fields)}")
        option = cursor.take().text
        reading[option] = label(cursor)[0]
    return tuple(reading.items())
