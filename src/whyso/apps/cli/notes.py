"""The warnings of the API, as notes on standard error."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from whyso.apps.cli.reading import flagged


@contextmanager
def printed_notes() -> Iterator[None]:
    """They are printed once the block has succeeded."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        yield
    for note in notes:
        print(f"note: {flagged(str(note.message))}", file=sys.stderr)
