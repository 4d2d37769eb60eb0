"""JSON Lines: one object a row."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from whyso.language.errors import CaseError, Error
from whyso.language.limits import Limits
from whyso.language.types.notation import Reading
from whyso.tables import json_text
from whyso.tables.readers.grid import Grid, Row, Wanted, in_blocks
from whyso.tables.readers.text import TextFile

ONE_A_LINE = 'write one object on each line, such as {"age": 70}'


def open_grid(path: Path, wanted: Wanted, reading: Reading, limits: Limits | None) -> Grid:
    file = TextFile(path, reading.encoding, limits)
    # A key may first appear on the last line.
    keys: dict[str, object] = {}
    for _, record in _records(file):
        keys.update(record)
    names = list(keys)

    def rows() -> Iterator[tuple[int, Row]]:
        return ((line, list(map(record.get, names))) for line, record in _records(file))

    return Grid(
        names, lambda size: in_blocks(rows(), size), f"{path}:", file.last_line, file.size, notes=file.notes
    )


def _records(file: TextFile) -> Iterator[tuple[int, dict[str, object]]]:
    for line, text in enumerate(file.lines(), 1):
        if not text.strip():
            continue
        try:
            record = json_text.loads(text)
            # The hook is slow, and a line with a repeated key has more colons after quotes than keys.
            if isinstance(record, dict) and text.count('":') + text.count('" :') > len(record):
                json_text.loads(text, object_pairs_hook=json_text.without_repeats)
            if "\\u" in text:
                json.dumps(record, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise Error(
                f"{file.path}:{line}:{error.pos + 1}: not JSON: {error.msg}", hint=ONE_A_LINE
            ) from None
        except CaseError as error:
            raise error.at(f"{file.path}:{line}") from None
        except UnicodeError:
            hint = "mend or delete the escape that starts with \\ud"
            raise Error(f"{file.path}:{line}: a text holds half a character", hint=hint) from None
        except (ValueError, RecursionError):
            raise Error(f"{file.path}:{line}: a value is too long or nested too deeply") from None
        if not isinstance(record, dict):
            raise Error(f"{file.path}:{line}: this line is not an object", hint=ONE_A_LINE)
        yield line, record
