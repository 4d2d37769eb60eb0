"""Literals that would pass for something else, since in rules both a literal and an individual are text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from rdflib import OWL, RDF, XSD, Literal
from rdflib.term import Node

from whyso.formats.owl.literals import Wording, wording_of
from whyso.formats.owl.names import local_name
from whyso.formats.owl.triples import Triples


def distinct_spellings(
    triples: Triples, wordings: Collection[Wording], individuals: Collection[str]
) -> dict[Wording, str]:
    """A longer text, such as `gift@de`, for each literal that needs one. The others are their own words.

    `:Rex :name "Rex"` needs none, because no axiom can compare that name with an individual.
    """
    rivals: dict[str, list[Wording]] = defaultdict(list)
    for wording in wordings:
        rivals[wording.text].append(wording)
    among_individuals = set(_among_individuals(triples)) if rivals.keys() & individuals else set()
    taken = {*rivals, *individuals}
    spellings = {}
    for wording in wordings:
        is_plain = (wording.language, wording.datatype) == ("", XSD.string)
        has_rival = len(rivals[wording.text]) > 1 and not is_plain
        if has_rival or (wording.text in individuals and wording in among_individuals):
            mark = f"@{wording.language}" if wording.language else f"^^{local_name(wording.datatype)}"
            spelling = wording.text + mark
            while spelling in taken:
                spelling += "_"
            taken.add(spelling)
            spellings[wording] = spelling
    return spellings


def _among_individuals(triples: Triples) -> Iterable[Wording]:
    """The literals in lists, and the values of properties that hold individuals too."""
    owners: dict[Node, Node] = {OWL.hasValue: OWL.onProperty, OWL.targetValue: OWL.assertionProperty}
    for subject, predicate, thing in triples.spans:
        if isinstance(thing, Literal):
            roles = triples.objects(subject, owners[predicate]) if predicate in owners else [predicate]
            if predicate == RDF.first or not triples.of_individuals.isdisjoint(roles):
                yield wording_of(thing)
