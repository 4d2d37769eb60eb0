"""RDFS and OWL 2 RL ontologies, as ordinary rules and facts. `docs/ontologies.md` lists what is read."""

from __future__ import annotations

from whyso.language.draft import Draft
from whyso.language.extras import require_extra
from whyso.language.limits import Limits
from whyso.language.source import Source


def parse(source: Source, limits: Limits) -> Draft:
    """Only the triples, whose meaning depends on the other ontologies. The loader translates all at once."""
    require_extra("owl", f"reading {source.name}", "rdflib")
    from whyso.formats.owl.syntax import read_triples

    draft = Draft()
    draft.statements.append(read_triples(source))
    return draft
