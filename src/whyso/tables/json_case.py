"""A case saved as a JSON object."""

from __future__ import annotations

import json

from whyso.language.errors import CaseError
from whyso.language.source import Source, Span
from whyso.tables import json_text

USAGE = 'a case is a JSON object, such as {"age": 70, "student(omar)": false}'


def parse_case(text: str, name: str = "case") -> dict[str, object]:
    """Read a case from JSON text, for `given`. `name` is what errors call the text.

    Unlike `json.loads`, it keeps every digit of a decimal, and refuses two values for one key.
    """

    try:
        case = json_text.loads(text, object_pairs_hook=json_text.without_repeats)
    except CaseError as error:
        raise error.at(name) from None
    except json.JSONDecodeError as error:
        span = Span(Source(name, text), error.pos, error.pos + 1)
        raise CaseError(f"this is not JSON: {error.msg.lower()}", span, USAGE) from None
    except (RecursionError, ValueError):
        raise CaseError(
            f"{name}: it is nested too deeply, or has a number too long to read", hint=USAGE
        ) from None
    if not isinstance(case, dict):
        raise CaseError(f"{name}: this is not an object", hint=USAGE)
    return case
