"""What is asked of a table, and how its columns make cases."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from whyso.engine.engine import Engine, Goals
from whyso.engine.scoring.lists import Header, Nesting, list_named
from whyso.engine.scoring.old_answers import refuse_old_answers
from whyso.language.checks.sequences import causes_in
from whyso.language.errors import CaseError, Error, Problem, listed, suggestion
from whyso.language.expressions import Atom, Constant, variables_in
from whyso.language.graphs import reachable
from whyso.language.model import Goal, Measure
from whyso.language.types.notation import NO_OPTIONS, Reading, checked
from whyso.language.values import Instance
from whyso.tables.rows import Cases, Joinable, RowFault, RowReader, heading_subject, is_input

DETAILS = ("rule", "missing", "why")
# A spare column whose name is this like that of an input was surely meant for it.
MISSPELT = 0.75
TOP_ROWS = 200


class Job(NamedTuple):
    goals: tuple[str, ...]
    given: Mapping[str, object]
    keeps_errors: bool
    details: tuple[str, ...]
    reading: Reading
    stated: tuple[str, ...] = ()
    """The columns that override what the model concludes."""
    lists: tuple[str, ...] = ()
    """Those whose members are the rows of further tables."""
    on: tuple[str, ...] = ()
    """The columns that join those tables to the main one."""
    per: str | None = None
    """The list for whose members the answers are wanted, in place of the rows of the main table."""

    @classmethod
    def of(
        cls,
        goals: tuple[str, ...],
        given: Mapping[str, object] | None,
        errors: str,
        add: Collection[str],
        reading: Reading | None,
        stated: Collection[str] = (),
    ) -> Job:
        if errors not in ("raise", "column"):
            raise Error(f"errors cannot be {errors!r}", hint='use "raise" or "column"')
        wanted = [add] if isinstance(add, str) else list(add)
        for detail in wanted:
            if detail not in DETAILS:
                raise Error(f"cannot add {detail!r} to the rows", hint=f"choose from {listed(DETAILS)}")
        details = tuple(detail for detail in DETAILS if detail in wanted)
        names = (stated,) if isinstance(stated, str) else tuple(map(str, stated))
        given = {} if given is None else given
        return cls(goals, given, errors == "column", details, checked(reading or NO_OPTIONS), names)

    def joining(self, engine: Engine, lists: object, on: str | Sequence[str], per: str | None) -> Job:
        if not isinstance(lists := {} if lists is None else lists, Mapping):
            raise Error(
                "lists maps the name of each list to its table", hint='write lists={"member": people}'
            )
        keys = (on,) if isinstance(on, str) else tuple(map(str, on))
        names = tuple(list_named(engine.knowledge, name).name for name in lists)
        if len(set(names)) < len(names):
            raise Error("one list has two tables", hint="put all its rows in one")
        if names and not keys:
            raise Error("nothing says which column joins the tables", hint="name it in the option on")
        if per is not None and (per := list_named(engine.knowledge, per).name) not in names:
            raise Error(
                f"there is no table of {per} whose rows to answer", hint="give it in the option lists"
            )
        if keys and not names:
            raise Error(f'there is no table to join on "{keys[0]}"', hint="give it in the option lists")
        return self._replace(lists=names, on=keys, per=per)

    def sought(self, engine: Engine) -> Goals:
        goals = engine.goals(self.goals)
        return Nesting(engine.knowledge, self.lists).goals_per(self.per, goals) if self.per else goals

    def for_columns(
        self, engine: Engine, names: Sequence[str], top: Callable[[str], Sequence[object]]
    ) -> Job:
        """Where neither the caller nor the model names a goal, the goals are what no column gives.

        `top` gives the first cells of a column.
        """
        usual = engine.goals(self.goals).goals
        if self.goals or engine.knowledge.goals or usual[0].call:
            return self
        subjects = {name: heading_subject(engine.cases, name) for name in names}
        read = {name: found[1] for name, found in subjects.items() if found and is_input(found[1])}
        refuse_old_answers(engine, read, [name for name in names if not subjects[name]], top)
        inputs = {attribute.name for attribute in read.values()}
        rest = tuple(goal.text for goal in usual if goal.text not in inputs)
        if not rest:
            hint = "name a goal (--goal on the command line); its own column is then not used as evidence"
            raise CaseError("there is nothing to answer: the table has a column for everything", hint=hint)
        return self._replace(goals=rest)


class Inputs:
    """The columns of a table, and of the tables of its members, as the entries of a job's cases."""

    def __init__(
        self,
        engine: Engine,
        job: Job,
        names: Sequence[str],
        headers: Mapping[str | None, Header] | None = None,
    ) -> None:
        """`headers` are those of the job's lists, and under None that of the main table."""
        self._engine = engine
        self._goals = engine.goals(job.goals)
        self._is_goal = Withheld(engine, self._goals.goals)
        nesting, headers = Nesting(engine.knowledge, job.lists), headers or {}
        of_members = nesting.stated(headers, job.stated)
        stated = [name for name in job.stated if not any(name in own for own in of_members.values())]
        self.reader = RowReader(engine.cases, names, job.given, self._goals.symbols, self._is_goal, stated)
        self.on = [headers[None].require(name, "to join the tables on") for name in job.on]
        """The headings of the key that joins the `tables` to the main one."""
        reader = partial(RowReader, engine.cases, goal_symbols=self.reader.symbols, is_withheld=self._is_goal)
        self.tables = nesting.tables(headers, job.on, of_members, reader)
        self._lists, self._per = job.lists, job.per
        self._readers = [self.reader, *(table.reader for table in self.tables)]
        self._refuse_overlap()

    def read(self, part: Joinable, members: Mapping[str, Joinable] | None = None) -> Cases:
        """`members` has, by list, all the rows that belong to those of the part."""
        cases = self.reader.read(part)
        self._refuse_strays(cases)
        if members:
            from whyso.engine.scoring.households import join

            cases = join(self._engine.cases, cases, part, self.on, self.tables, members, self._per)
            # The search is slow on padded lists, and only a column such as `wage(cy)` can fail it now.
            if any(instance.arguments for instance in self.reader.sources):
                self._refuse_strays(cases)
        return cases

    def _refuse_overlap(self) -> None:
        entries = {instance.name: instance for instance in (*self.reader.sources, *self.reader.given)}
        for table in self.tables:
            for name in (table.attribute.name, *(instance.name for instance in table.reader.sources)):
                if name in entries:
                    heading = self.reader.sources.get(entries[name])
                    other = (
                        f'the column "{heading[0]}"'
                        if heading
                        else f"{entries[name]}, which is given for all rows"
                    )
                    raise CaseError(
                        f"{name} comes from {table.title}, and also from {other}", hint="keep one of them"
                    )

    def _refuse_strays(self, cases: Cases) -> None:
        """A row that gives a value for someone who is not on its lists is at fault."""
        reader = self.reader
        for batch, rows in cases.batches:
            for stray in self._engine.strays.find(batch, self._goals.goals) if batch.shape.lists else ():
                source = reader.sources.get(stray.entry)
                # Where each row has its own list, a value for all rows serves those that list the individual.
                is_own = any(Instance(n) in reader.sources or n in self._lists for n in stray.lists)
                if source or not is_own:
                    fault = RowFault(CaseError.of([stray.problem]), source[0] if source else None)
                    for row in np.flatnonzero(np.broadcast_to(stray.rows, batch.size)).tolist():
                        if all(batch.argument(each, row) != stray.individual for each in batch.shape.slots):
                            cases.faults.setdefault(int(rows[row]), fault)

    def check(self, lacking: Iterable[str]) -> None:
        """Refuse the table if a column is misspelt, for want of which some rows have no answer."""
        problems = [
            Problem(
                f"the goals need {name}, and the table has no such column",
                hint=f"{near} Rename it, or give {name} one value for all rows (null if it is unknown).",
            )
            for name in self._unsupplied(lacking)
            if (near := suggestion(name, self._unused, MISSPELT))
        ]
        if problems:
            raise CaseError.of(problems)

    def warn(self, lacking: Iterable[str]) -> None:
        if concluded := [heading for reader in self._readers for heading in reader.concluded]:
            _warn(
                f"the model gives its own values for {columns_named(concluded)}, whose cells were not read."
                " To let a column override the model, name it in the option stated"
            )
        notes = []
        for name in self._unsupplied(lacking):
            if name in self._engine.program.decisions and self._is_goal(Instance(name)):
                _warn(f"{name} is a goal, so it has no answer in the rows that give what comes after it")
                continue
            near = suggestion(name, self._unused, cutoff=0.3).removeprefix("did you mean ").rstrip("?")
            notes.append(f"{name} (the nearest is {near})" if near else name)
        if notes:
            _warn(f"the table has no column for {listed(notes)}, so some answers are null or do without it")
        # A finding that no column gives is summed out, so nothing else would show the slip.
        findings = self._unsupplied(self.findings())
        for heading in self._unused:
            if near := suggestion(heading, findings, MISSPELT):
                _warn(f'the column "{heading}" is not used as evidence; {near}')

    def findings(self) -> list[str]:
        """The chance attributes that could be observed."""
        return [
            name
            for name, attribute in self._engine.knowledge.attributes.items()
            if attribute.asking and attribute.measure is Measure.CHANCE and not attribute.parameters
            if not self._is_goal(Instance(name))
        ]

    @property
    def _unused(self) -> list[str]:
        return [heading for reader in self._readers for heading in reader.unused if heading not in self.on]

    def _unsupplied(self, names: Iterable[str]) -> list[str]:
        supplied = set(map(str, [*self.reader.given, *self.reader.headings]))
        return [name for name in names if name not in supplied]


class Withheld:
    """Tells whether the column of an instance is left unread, because it holds the answer to a goal."""

    def __init__(self, engine: Engine, goals: Sequence[Goal]) -> None:
        self._engine, self._goals = engine, goals
        self._named: set[Instance] = set()
        for goal in goals:
            with suppress(CaseError):
                self._named.add(engine.cases.instance(goal.text)[0])

    def __call__(self, instance: Instance) -> bool:
        knowledge = self._engine.knowledge
        if knowledge.had and knowledge.attributes[instance.name].measure is Measure.CHANCE:
            # Its column says what did happen, which is evidence for what would have.
            return False
        if self._is_before_a_goal(instance):
            return False
        for goal in self._goals:
            atom = goal.expression
            if isinstance(atom, Atom) and variables_in(atom) and atom.name == instance.name:
                pairs = zip(atom.arguments, instance.arguments, strict=False)
                if self._engine.knowledge.attributes[atom.name].concluded and all(
                    argument.value == value for argument, value in pairs if isinstance(argument, Constant)
                ):
                    return True
        return instance in self._named

    def _is_before_a_goal(self, instance: Instance) -> bool:
        """Whether it is a decision that a later goal waits for, so that its column says what was done."""
        attributes = self._engine.knowledge.attributes
        if not attributes[instance.name].is_in_sequence:
            return False
        causes = causes_in(self._engine.program.dependencies)
        later = [goal.name for goal in self._named - {instance} if attributes[goal.name].is_decision]
        return instance.name in reachable((cause for name in later for cause in causes(name)), causes)


def columns_named(headings: Sequence[str]) -> str:
    names = listed(f'"{heading}"' for heading in headings)
    return f"the columns {names}" if len(headings) > 1 else f"the column {names}"


def _warn(note: str) -> None:
    warnings.warn(note, stacklevel=5)
