"""A joint distribution, from a table with a column for each variable and one of probabilities or counts."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import numpy as np

from whyso.formats.kb_text import cannot_name, cannot_spell
from whyso.language.checks.chances import MOST_AXES
from whyso.language.errors import CaseError, Error, listed
from whyso.language.functions import CHANCE_SLACK
from whyso.language.limits import Limits, past_limit
from whyso.language.types import TEXT, YES_NO, Number, OneOf, Type, Value, normalised, shown
from whyso.learn.training_table import TrainingTable
from whyso.tables.readers.grid import folded

if TYPE_CHECKING:
    from numpy.typing import NDArray

PROBABILITIES = ("probability", "probabilities", "prob", "chance", "joint", "pr", "p")
COUNTS = ("count", "counts", "frequency", "freq", "weight", "n")
TRUTHS = {"yes": True, "true": True, "t": True, "no": False, "false": False, "f": False}
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
AMOUNT = Number(low=0, high=1e200)
# The search holds several arrays of the size of the joint table at once.
BYTES_PER_CASE = 64


class Joint(NamedTuple):
    types: dict[str, Type]
    """The variables, in the order of the axes."""
    chances: NDArray[np.float64]
    summed_out: list[str]
    notes: list[str]


def read_joint(table: object, order: Sequence[str], weight: str | None, limits: Limits) -> Joint:
    """Rows for the same case add up, and a case with no row has no chance."""
    source = TrainingTable(table, [*order, *([weight] if weight else [])], {"limits": limits})
    headings, names = source.headings, list(map(source.heading, order))
    weight = source.heading(weight) if weight else _weight_column([h for h in headings if h not in names])
    names = names or [heading for heading in headings if heading != weight]
    if not names or len({*names, weight}) <= len(names):
        hint = f"name each variable once; the columns are {listed(headings)}"
        raise Error(f'the order must name different columns, besides the numbers in "{weight}"', hint=hint)
    *columns, weights = (each.cells() for each in source.read(dict.fromkeys(names, TEXT) | {weight: AMOUNT}))
    for heading, cells in zip([*names, weight], [*columns, weights], strict=True):
        if None in cells:
            hint = "every row needs a value for each variable, and a number"
            raise CaseError("this cell is empty", hint=hint).at(source.place(cells.index(None), heading))
    amounts = np.array(weights, np.float64)
    total = _total(amounts, weight)
    coded = {_name(name): _coded(name, column) for name, column in zip(names, columns, strict=True)}
    types = {name: declared for name, (declared, _) in coded.items()}
    chances = _no_chances([len(declared.values) for declared in types.values()], limits)
    np.add.at(chances, tuple(codes for _, codes in coded.values()), amounts)
    return Joint(
        types, chances / total, [h for h in headings if h != weight and h not in names], source.notes
    )


def _weight_column(spare: Sequence[str]) -> str:
    named = [heading for word in (*PROBABILITIES, *COUNTS) for heading in spare if folded(heading) == word]
    for candidates in (spare, named, [heading for heading in spare if re.match(r"(?i)pr? ?\(", heading)]):
        if len(candidates) == 1:
            return candidates[0]
    hint = 'head one column "probability" or "count", or name it with --weight COLUMN (weight= in Python)'
    raise CaseError("cannot tell which column holds the probabilities or counts", hint=hint)


def _total(amounts: NDArray[np.float64], heading: str) -> float:
    total = float(amounts.sum())
    if not total:
        hint = "give each row a probability or a count, with at least one above 0"
        raise CaseError(f'the numbers in "{heading}" add up to {shown(total)}', hint=hint)
    are_counts = folded(heading) in COUNTS or (amounts == amounts.round()).all()
    if not are_counts and min(abs(total - 1), abs(total / 100 - 1)) > CHANCE_SLACK:
        hint = 'look for a missing or repeated row, or head the column "weight" to have it normalised'
        raise CaseError(f'the probabilities in "{heading}" add up to {shown(total)}, not 1', hint=hint)
    return total


def _name(heading: str) -> str:
    name = normalize("NFC", " ".join(heading.split()))
    if cannot_name(name):
        raise CaseError(f"the heading {heading!r} cannot be a name", hint="remove its backticks")
    return name


def _coded(name: str, cells: Sequence[Value | None]) -> tuple[Type, list[int]]:
    """The type of a column and each cell's place in it. Letter case makes no difference."""
    words = [normalised(str(cell)) for cell in cells]
    spellings: dict[str, str] = {}
    for word in words:
        if cannot_spell(spellings.setdefault(word.casefold(), word)):
            raise CaseError(f'{word!r} in the column "{name}" cannot be a value', hint="retype it")
    if spellings.keys() <= TRUTHS.keys():
        return YES_NO, [int(TRUTHS[word.casefold()]) for word in words]
    places = {key: place for place, key in enumerate(spellings)}
    are_numbers = all(map(WHOLE_NUMBER.fullmatch, spellings))
    values = tuple(int(word) if are_numbers else word for word in spellings.values())
    return OneOf(values), [places[word.casefold()] for word in words]


def _no_chances(shape: Sequence[int], limits: Limits) -> NDArray[np.float64]:
    size = math.prod(shape)
    if len(shape) >= MOST_AXES or size * BYTES_PER_CASE > limits.memory_mb << 20:
        cause = f"these {len(shape)} variables have {size:,} cases"
        raise past_limit("memory_mb", cause, None, "name fewer in the order")
    return np.zeros(shape)
