"""A case saved in a file."""

from __future__ import annotations

import os
from pathlib import Path

from whyso.formats.loader import suffix_of
from whyso.language.limits import Limits
from whyso.language.model import Knowledge
from whyso.tables.files import read_text
from whyso.tables.json_case import parse_case


def read_case(path: str | os.PathLike[str], knowledge: Knowledge, limits: Limits) -> dict[str, object]:
    if suffix_of(os.fspath(path)) == ".evid":
        from whyso.formats.networks.uai import read_evidence

        return read_evidence(path, knowledge, limits)
    return parse_case(read_text(Path(path), limits), os.fspath(path))
