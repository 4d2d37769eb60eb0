"""The chances of a model whose structure is given, from cases that may have gaps."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from math import isfinite
from numbers import Integral, Real
from typing import Unpack

import numpy as np

from whyso.api import KnowledgeBase, load
from whyso.engine.engine import Engine
from whyso.formats.loader import suffix_of
from whyso.language.errors import CaseError, Error, ModelError, counted, listed
from whyso.language.limits import Limits
from whyso.language.model import Knowledge, Measure
from whyso.language.source import Source
from whyso.learn.chances.cases import Part, read_cases
from whyso.learn.chances.expectation import Expectation
from whyso.learn.chances.marks import Distribution, Floats, Marks
from whyso.learn.chances.model_text import DIGITS, Fitted, network_text, noted_supports, rewritten
from whyso.learn.chances.quantities import HybridClimber, HybridCounter
from whyso.learn.em import Climb, Climber
from whyso.learn.folds import Folds
from whyso.learn.learned import Progress, unwatched, with_sources
from whyso.learn.open_tree import check_learnable, clauses_of, rules_of
from whyso.learn.training_table import TableOptions, check_options
from whyso.tables.columns import Mask
from whyso.tables.sources import record

COMMENT_SIGNS = {".kb": "#", ".pl": "%"}
STARTS_WHEN_HIDDEN = 4
LEAST_GAIN_A_ROW = 1e-9
# A later start may only have swapped the meanings of a hidden attribute's values, so it must do better.
CLEARLY_BETTER = 0.1
ROUNDING_LOSS = 0.01


@with_sources
def parameters(
    table: object,
    *,
    model: str | os.PathLike[str] | KnowledgeBase | None = None,
    smoothing: float = 1,
    update: bool = False,
    experience: float | None = None,
    starts: int | None = None,
    rounds: int = 200,
    folds: int | None = None,
    seed: int = 0,
    **options: Unpack[TableOptions],
) -> Fitted:
    """Learn the chances that `model` marks, or all of them if it marks none.

    `smoothing` is added to each count. With `update`, the present numbers count as the support noted beside
    them, or else as `experience` cases. Gaps take up to `rounds` rounds of EM from each of the `starts`.
    """
    _check_settings(smoothing, experience, starts, rounds, options)
    testing = Folds(folds, seed, options)
    limits = options.get("limits") or (model._engine.limits if isinstance(model, KnowledgeBase) else Limits())
    knowledge, source = _read(model, limits)
    record(*knowledge.files)
    check_learnable(knowledge)
    suffix = suffix_of(source.name)
    marks = Marks(knowledge, source, suffix, limits)
    distributions = marks.distributions
    is_update = update or experience is not None
    earlier = (
        _earlier_supports(distributions, experience, suffix in COMMENT_SIGNS)
        if is_update
        else [0] * len(distributions)
    )
    prior = [
        0 if each.is_quantity else part * (cases + smoothing * len(each.present)) if is_update else smoothing
        for each, cases in zip(distributions, earlier, strict=True)
        for part in each.present
    ]

    notes: list[str] = []
    engine = Engine(marks.knowledge, limits)
    parts: Iterable[Part] = read_cases(table, Engine(knowledge, limits), options, notes)
    parts = list(parts) if folds else parts
    expect = Expectation(engine, marks, parts)
    if not expect.rows:
        raise CaseError("there are no cases to learn from", hint="give at least one below the headings")
    is_new = [bool(expect.reached[each.places].any()) for each in distributions]
    if not any(is_new):
        hint = f"add a column for {listed(_subjects(distributions, [True] * len(is_new)))}, or for an effect"
        raise CaseError("nothing that the cases give depends on the chances to be learned", hint=hint)
    hidden = [name for name in _causes(engine, distributions, is_new) if name not in expect.observed]
    starts = starts or (
        1 if all(knowledge.attributes[name].is_quantity for name in hidden) else STARTS_WHEN_HIDDEN
    )
    fit = partial(_best_climb, marks, np.array(prior, np.float64), starts, rounds, seed)
    best = fit(expect, options.get("progress") or unwatched)
    if marks.inputs:
        best = best._replace(parts=_shortened(best, marks, expect))
    supports = np.add(np.bincount(marks.owners, best.counts), earlier, dtype=np.float64)
    if suffix in COMMENT_SIGNS:
        text, name = (
            rewritten(distributions, best.parts, supports, is_new, COMMENT_SIGNS[suffix]),
            source.name,
        )
    else:
        text, name = (
            network_text(knowledge, distributions, best.parts, supports, is_new, limits),
            "learned.kb",
        )
    report = [
        f"Learned {counted(sum(is_new), 'distribution')} from {counted(expect.rows, 'case')}.",
        f"Log likelihood {best.likelihood:,.2f}, or {best.likelihood / expect.rows:.4f} a case.",
    ]
    if folds:
        report.append(_held_out(engine, marks, list(parts), testing, fit))
    notes += _notes(distributions, is_new, supports, hidden, expect)
    if narrow := _collapsed(distributions, best.parts):
        notes.append(
            f"The readings have next to no spread, so others will count as impossible: {listed(narrow)}."
        )
    if not best.has_settled:
        notes.append(f"The numbers had not settled after {counted(rounds, 'round')}; raise --rounds.")
    return Fitted(text, report, notes, best.likelihood, best.history, name, limits, is_update)


def _check_settings(
    smoothing: float,
    experience: float | None,
    starts: int | None,
    rounds: int,
    options: TableOptions,
) -> None:
    check_options(options)
    for name, amount in (("smoothing", smoothing), ("experience", experience or 0)):
        if not (isinstance(amount, Real) and isfinite(amount) and amount >= 0):
            raise Error(f"{name} cannot be {amount!r}", hint="give a number of cases, from 0")
    for name, count in (("starts", 1 if starts is None else starts), ("rounds", rounds)):
        if not (isinstance(count, Integral) and count >= 1):
            raise Error(f"{name} cannot be {count!r}", hint="give a whole number from 1")
    if options.get("categorical"):
        raise Error("this learner has no use for categorical", hint="the model says what each column holds")


def _read(model: object, limits: Limits) -> tuple[Knowledge, Source]:
    """The knowledge, and the one file whose numbers may change."""
    if not isinstance(model, str | os.PathLike | KnowledgeBase):
        hint = "name its file with --model (model= in Python)"
        raise Error("learning parameters needs a model whose chances are to be learned", hint=hint)
    knowledge = (model if isinstance(model, KnowledgeBase) else load(model, limits=limits))._engine.knowledge
    tables = [table for attribute in knowledge.attributes.values() for table in attribute.tables]
    rules = [rule for rule in rules_of(knowledge) if rule.measure is Measure.CHANCE]
    clauses = [clause for clause in clauses_of(knowledge) if clause.chances]
    spans = [*(t.span for t in tables), *(r.span for r in rules), *(c.span for c in clauses)]
    if not spans:
        raise ModelError("the model has no chances to learn", hint="add some, such as chance flu: ~0.1")
    if isinstance(model, KnowledgeBase):
        spans += [attribute.span for attribute in knowledge.attributes.values()]
        if len({span.source for span in spans}) > 1:
            raise Error(
                "the model is in several files", hint="give the path of the one to learn as the model"
            )
        return knowledge, spans[0].source
    for source in dict.fromkeys(span.source for span in spans):
        if os.path.realpath(source.name) == os.path.realpath(model):
            return knowledge, source
    hint = f"learn those of {spans[0].source.name}, by giving that file as the model"
    raise ModelError(f"{os.fspath(model)} has no chances of its own", hint=hint)


def _earlier_supports(
    distributions: Sequence[Distribution], experience: float | None, has_notes: bool
) -> list[float]:
    for each in distributions:
        if each.is_quantity:
            hint = "learn from the old and the new cases together, or remove the ~ to keep its numbers"
            raise ModelError("the numbers of a distribution cannot be updated", each.span, hint)
    supports = []
    noted = noted_supports(distributions) if has_notes else [None] * len(distributions)
    for each, support in zip(distributions, noted, strict=True):
        cases = experience if support is None else support
        if cases is None:
            hint = "say so with --experience N (experience= in Python)"
            raise ModelError("nothing says how many cases these chances rest on", each.span, hint)
        supports.append(cases)
    return supports


def _best_climb(
    marks: Marks, prior: Floats, starts: int, rounds: int, seed: int, expect: Expectation, progress: Progress
) -> Climb:
    random, least_gain = np.random.default_rng(seed), LEAST_GAIN_A_ROW * expect.rows
    hybrids = [counter for counter in expect.counters if isinstance(counter, HybridCounter)]
    climber = (
        HybridClimber(marks, prior, expect, hybrids, least_gain)
        if marks.inputs
        else Climber(marks.present, marks.owners, prior, expect)
    )

    def tell(start: int, share: float) -> None:
        progress("learning", (start + share) / starts)

    def merit(climb: Climb) -> tuple[bool, float]:
        """A distribution that has shrunk onto one repeated reading has a likelihood without bound."""
        return not _collapsed(marks.distributions, climb.parts), climb.history[-1]

    best = None
    for start in range(starts):
        climb = climber.climb(climber.start(random, not start), rounds, least_gain, partial(tell, start))
        is_sound, height = merit(climb)
        if best is None or (is_sound, height - CLEARLY_BETTER) > merit(best):
            best = climb
        tell(start, 1)
    assert best is not None
    return best


def _shortened(best: Climb, marks: Marks, expect: Expectation) -> Floats:
    """The numbers of distributions in few digits, unless that fits worse, as by excluding a reading."""

    def with_digits(parts: Floats, places: slice | list[int], digits: int) -> Floats | None:
        short = parts.copy()
        short[places] = [float(f"{number:.{digits}g}") for number in parts[places]]
        return short if expect(short)[1] > best.likelihood - ROUNDING_LOSS else None

    if (parts := with_digits(best.parts, list(marks.inputs.values()), DIGITS)) is not None:
        return parts
    parts = best.parts
    for each in (each for each in marks.distributions if each.is_quantity):
        tries = map(partial(with_digits, parts, each.places), range(DIGITS, 16))
        parts = next((short for short in tries if short is not None), parts)
    return parts


def _collapsed(distributions: Sequence[Distribution], parts: Floats) -> list[str]:
    """Those in which a number has all but vanished, beside its guess and the distribution's other numbers."""

    def has_vanished(each: Distribution) -> bool:
        last, guess = abs(parts[each.places][-1]), abs(each.present[-1])
        return each.is_quantity and bool(last < 1e-9 * min(guess, np.abs(parts[each.places]).max()))

    return _subjects(distributions, list(map(has_vanished, distributions)))


def _held_out(
    engine: Engine,
    marks: Marks,
    parts: Sequence[Part],
    testing: Folds,
    fit: Callable[[Expectation, Progress], Climb],
) -> str:
    starts = np.cumsum([0, *(part.batch.size for part in parts)])

    def cases(rows: Mask) -> Expectation:
        picked = (np.flatnonzero(rows[a:b]) for a, b in pairwise(starts))
        return Expectation(
            engine, marks, [part.take(own) for part, own in zip(parts, picked, strict=True) if len(own)]
        )

    total, count = 0.0, 0
    for fold in testing.split(np.zeros(starts[-1], np.intp)):
        held = cases(fold)
        total, count = total + held(fit(cases(~fold), unwatched).parts)[1], count + held.rows
    if total == -np.inf:
        return "Some held-out case is impossible under the numbers that were learned without it."
    return f"Held out in {testing.asked} folds: log likelihood {total:,.2f}, or {total / count:.4f} a case."


def _causes(engine: Engine, distributions: Sequence[Distribution], is_new: Sequence[bool]) -> list[str]:
    """What is learned, and the chances on which the learned distributions of quantities depend."""
    quantities = _subjects(
        distributions, [new and d.is_quantity for d, new in zip(distributions, is_new, strict=True)]
    )
    behind = map(engine.knowledge.attributes.__getitem__, engine.program.dependencies.behind(quantities))
    drawn = [a.name for a in behind if a.tables or any(rule.measure is Measure.CHANCE for rule in a.rules)]
    return list(dict.fromkeys([*_subjects(distributions, is_new), *drawn]))


def _subjects(distributions: Sequence[Distribution], wanted: Sequence[bool]) -> list[str]:
    return list(
        {each.subject: None for each, is_wanted in zip(distributions, wanted, strict=True) if is_wanted}
    )


def _notes(
    distributions: Sequence[Distribution],
    is_new: Sequence[bool],
    supports: Floats,
    hidden: Sequence[str],
    expect: Expectation,
) -> list[str]:
    notes = []
    if expect.left_out:
        notes.append(f"Left out: {counted(expect.left_out, 'row')} with no usable {listed(expect.lacking)}.")
    if expect.intractable:
        notes.append(
            f"Left out: {counted(expect.intractable, 'row')} whose empty cells leave no closed form."
        )
    if hidden:
        notes.append(f"Never observed, so other numbers may fit as well: {listed(hidden)}.")
    if kept := _subjects(distributions, [not changes for changes in is_new]):
        notes.append(f"Some chances are kept, as no column depends on them: {listed(kept)}.")
    rows = list(zip(distributions, is_new, supports.round(6).tolist(), strict=True))
    thin = [changes and each.is_quantity and support < len(each.present) for each, changes, support in rows]
    if any(thin):
        names = listed(_subjects(distributions, thin))
        notes.append(f"A distribution with fewer cases than numbers is not fitted: see {names}.")
    unseen = [changes and not each.is_quantity and support < 1 for each, changes, support in rows]
    if any(unseen):
        names = listed(_subjects(distributions, unseen))
        notes.append(f"Less than one case supports {counted(sum(unseen), 'distribution')}, of {names}.")
    return notes
