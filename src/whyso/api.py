"""The public API: load knowledge, then query, score or consult it."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any, Literal

from whyso import formats
from whyso.engine.answers import Answers
from whyso.engine.engine import Engine
from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.model import Functions, Knowledge
from whyso.tables.given import as_mapping
from whyso.tables.members import Dataclass, PydanticModel
from whyso.tables.objects import fields_of

if TYPE_CHECKING:
    from whyso.consult.consultation import Consultation
    from whyso.engine.scoring.files import Progress, Tally
    from whyso.formats.bundles import Bundle
    from whyso.graphical.evidence import Likelihood
    from whyso.graphical.fault_trees import FaultTree
    from whyso.graphical.joint import Joint, MostLikely
    from whyso.graphical.outline import AttributeInfo, Outline
    from whyso.graphical.structure import Separation
    from whyso.language.types.notation import Reading
    from whyso.measures.probability.solvers import Method
    from whyso.memory.working_memory import Memory
    from whyso.pictures.picture import Picture
    from whyso.tracking.track import Track
    from whyso.verify.diff.equivalence import Equivalence
    from whyso.verify.diff.impact import Impact
    from whyso.verify.findings import CheckReport
    from whyso.verify.test_runner import TestReport
    from whyso.verify.validation.report import Validation

Case = Mapping[str, object] | Dataclass | PydanticModel | None
USUAL_LIMITS = Limits()

if "IPython" in sys.modules:
    from whyso.pictures.notebook import register

    register(sys.modules["IPython"].get_ipython())


def load(
    path: str | os.PathLike[str], *, limits: Limits = USUAL_LIMITS, functions: Functions | None = None
) -> KnowledgeBase:
    """Read and check a model. Its suffix says the format. Its rules may call the `functions` by name."""
    return KnowledgeBase(formats.read(path, limits, functions), limits)


def loads(
    text: str, name: str = "model.kb", *, limits: Limits = USUAL_LIMITS, functions: Functions | None = None
) -> KnowledgeBase:
    """Read and check a model from text. The suffix of `name` says the format."""
    return KnowledgeBase(formats.read_text(text, name, limits, functions), limits)


def load_bundle(bundle: Bundle, *, limits: Limits = USUAL_LIMITS) -> KnowledgeBase:
    """Read and check a model as it was when `Bundle.of` gathered its files."""
    return KnowledgeBase(bundle.knowledge(limits), limits)


def network(
    arcs: Iterable[Sequence[str]],
    cpts: Mapping[str, Any],
    *,
    goals: Sequence[str] = (),
    title: str = "",
    limits: Limits = USUAL_LIMITS,
) -> KnowledgeBase:
    """A Bayesian network from (parent, child) pairs, and for each variable a frame as `cpt` gives it."""
    from whyso.graphical import editing

    return KnowledgeBase(editing.network(arcs, cpts, goals, title, limits), limits)


class KnowledgeBase:
    """A checked model, from `load` or `loads`, with a method for each kind of question.

    It is immutable, picklable and safe across threads. Plans are compiled on first use and kept.

    `goals` are names or expressions, as text. `given` is the case: a mapping from names to values, a
    dataclass, a Pydantic model or one row of a frame.
    """

    def __init__(self, knowledge: Knowledge, limits: Limits) -> None:
        self._engine = Engine(knowledge, limits)

    @property
    def title(self) -> str:
        """The text of the model's `title` statement."""
        return self._engine.knowledge.title

    @property
    def attribute_names(self) -> list[str]:
        """The name of every attribute, whether it is asked, stated or concluded."""
        return list(self._engine.knowledge.attributes)

    @property
    def attributes(self) -> Mapping[str, AttributeInfo]:
        """The type, values and role of each attribute, by its name."""
        return MappingProxyType(self._outline.attributes)

    def parents(self, name: str) -> list[str]:
        """The attributes that this one is directly worked out from. Those of a decision are what it knows."""
        return self._outline.parents(name)

    def children(self, name: str) -> list[str]:
        """The attributes that are directly worked out from this one."""
        return self._outline.children(name)

    @cached_property
    def _outline(self) -> Outline:
        from whyso.graphical.outline import Outline

        return Outline(self._engine)

    def cpt(self, name: str, library: str = "polars") -> Any:
        """An attribute's conditional probability table, as a "polars" or "pandas" frame.

        It has a row for each combination of the values of the attribute's parents.
        """
        from whyso.graphical.cpts import cpt
        from whyso.tables.small_frames import frame_of

        return frame_of(cpt(self._engine, name), library)

    def with_cpt(self, name: str, table: Any) -> KnowledgeBase:
        """A new model, in which the attribute has these chances, and the parents that their columns name."""
        from whyso.graphical.editing import with_cpt

        return KnowledgeBase(with_cpt(self._engine, name, table), self._engine.limits)

    @property
    def goals(self) -> list[str]:
        """What `query` answers if it is given no goal."""
        goals = self._engine.goals(()).goals
        # The queries of a logic program may themselves be derived, so only running it names them.
        is_derived = goals[0].call and not goals[0].call.heads
        return list(self.query()) if is_derived else [goal.text for goal in goals]

    @property
    def test_cases(self) -> list[Mapping[str, object]]:
        """The case of each `test` statement in the model."""
        return [test.given for test in self._engine.knowledge.tests]

    def load_case(self, path: str | os.PathLike[str]) -> dict[str, object]:
        """Read a case from a JSON file, or from the `.evid` file of a UAI network."""
        from whyso.formats.cases import read_case

        return read_case(path, self._engine.knowledge, self._engine.limits)

    def query(self, *goals: str, given: Case = None, method: Method | str | None = None) -> Answers:
        """Answer one case. With no goal, the model's own goals are answered.

        Chances come from the junction tree, unless another `method` is named.
        """
        solver = None if method is None else _method(method)
        return self._engine.query(_checked(goals), self._case(given, goals), solver)

    def query_many(self, cases: Iterable[Mapping[str, object]], *goals: str) -> list[dict[str, Any] | Error]:
        """For each case, what `query(...).to_dict()` gives, or its error. An error in a goal is raised."""
        self._engine.goals(_checked(goals))
        replies: list[dict[str, Any] | Error] = []
        for case in cases:
            try:
                replies.append(self._engine.query(goals, self._case(case, goals)).to_dict())
            except Error as error:
                replies.append(error)
        return replies

    def most_likely(self, *goals: str, given: Case = None) -> MostLikely:
        """The most probable values of the goals together, with all else summed out."""
        from whyso.graphical.joint import MostLikely

        return MostLikely(self.query(*goals, given=given))

    def joint(self, *goals: str, given: Case = None) -> Joint:
        """The probability of each combination of the goals' values."""
        from whyso.graphical.joint import Joint

        return Joint(self.query(*goals, given=given))

    def fault_tree(self, goal: str | None = None, *, given: Case = None, most: int = 20) -> FaultTree:
        """The `most` probable minimal cut sets of a yes/no goal, and the importance of each basic event."""
        from whyso.graphical.fault_trees import FaultTree

        return FaultTree(self.query(*([] if goal is None else [goal]), given=given), most)

    def likelihood(self, given: Case = None) -> Likelihood:
        """The probability of the evidence: that of the case, and any that the model states."""
        from whyso.graphical.evidence import likelihood

        return likelihood(self._engine, self._engine.cases.read(self._case(given)))

    def steps(self, *goals: str, given: Case = None, method: Method | str = "elimination") -> Iterator[str]:
        """The working of `enumeration` or `elimination`, line by line."""
        from whyso.graphical.worked_steps import working

        return working(
            self._engine, *self._engine.read(_checked(goals), self._case(given, goals)), _method(method)
        )

    def sample(
        self,
        rows: int,
        *goals: str,
        given: Case = None,
        seed: int = 0,
        output: str | os.PathLike[str] | IO[bytes] | None = None,
    ) -> Any:
        """Independent cases as a Polars table, also written to `output`. By default, every attribute."""
        from whyso.graphical.sampling import sample

        return sample(self._engine, _checked(goals), self._case(given, goals), rows, seed, output)

    def do(self, settings: Mapping[str, object]) -> KnowledgeBase:
        """The model after an intervention: each name is set to its value, and cut off from its causes."""
        from whyso.graphical.intervention import intervened

        return KnowledgeBase(intervened(self._engine, settings), self._engine.limits)

    def counterfactual(
        self, *goals: str, given: Case = None, had: Case, method: Method | str | None = None
    ) -> Answers:
        """What would have been in this same case, had each name had its value. `given` is what did happen."""
        solver = None if method is None else _method(method)
        return self._had(had).query(_checked(goals), self._case(given), solver)

    def separation(self, one: str, other: str, *, knowing: Collection[str] = ()) -> Separation:
        """Whether two chance variables are d-separated, and an open path if not."""
        from whyso.graphical.structure import Structure

        known = (knowing,) if isinstance(knowing, str) else tuple(knowing)
        return Structure(self._engine, _checked((one, other, *known))).separation(one, other, known)

    def blanket(self, variable: str) -> list[str]:
        """The Markov blanket of a chance variable."""
        from whyso.graphical.structure import Structure

        return Structure(self._engine, _checked((variable,))).blanket(variable)

    @property
    def free_parameters(self) -> int:
        """How many of the model's chances could be chosen independently."""
        from whyso.graphical.structure import free_parameters

        return free_parameters(self._engine.knowledge)

    def score(
        self,
        table: Any,
        *goals: str,
        given: Case = None,
        errors: Literal["raise", "column"] = "raise",
        add: Collection[Literal["rule", "missing", "why"]] = (),
        reading: Reading | None = None,
        stated: Collection[str] = (),
        lists: Mapping[str, Any] | None = None,
        on: str | Sequence[str] = (),
        per: str | None = None,
        had: Case = None,
    ) -> Any:
        """Answer every row of a Polars, pandas, Arrow or Dask table, in a table of the same kind.

        `given` joins every row's case. `add` puts `GOAL_rule`, `GOAL_missing` or `GOAL_why` beside answers.
        A column is read only if it gives an input or a finding, or is `stated` to override the model.
        `lists` gives `ask all` lists a table of members each, which the column `on` joins to this one.
        `per` names one of them, whose rows are then answered instead.
        With `had`, each row gets its `counterfactual` answers.
        """
        from whyso.engine.scoring.frames import score_frame
        from whyso.engine.scoring.job import Job

        job = Job.of(_checked(goals), self._case(given, goals), errors, add, reading, stated)
        job = job.joining(self._engine, lists, on, per)
        return score_frame(self._had(had), job, table, list((lists or {}).values()))

    def score_file(
        self,
        table: str | os.PathLike[str],
        *goals: str,
        output: str | os.PathLike[str] | IO[bytes],
        given: Case = None,
        errors: Literal["raise", "column"] = "raise",
        add: Collection[Literal["rule", "missing", "why"]] = (),
        reading: Reading | None = None,
        stated: Collection[str] = (),
        escape_formulas: bool = True,
        cluster: str | None = None,
        progress: Progress | None = None,
        lists: Mapping[str, str | os.PathLike[str]] | None = None,
        on: str | Sequence[str] = (),
        per: str | None = None,
        had: Case = None,
    ) -> Tally:
        """Write a table file again with the columns of `score` added, in bounded memory.

        Suffixes say the formats, and a binary stream gets CSV in UTF-8. A delimited file is written as the
        table was saved. `cluster` is a Dask scheduler's address.
        """
        from whyso.engine.scoring.files import FileScoring
        from whyso.engine.scoring.job import Job

        job = Job.of(_checked(goals), self._case(given, goals), errors, add, reading, stated)
        job = job.joining(self._engine, lists, on, per)
        scoring = FileScoring(self._had(had), job, table, progress, list((lists or {}).values()))
        return scoring.write(output, cluster, escape_formulas is not False)

    def track(
        self,
        table: Any,
        *goals: str,
        given: Case = None,
        smooth: bool = False,
        ahead: int = 0,
        step: str | None = None,
        first: int | None = None,
        reading: Reading | None = None,
        stated: Collection[str] = (),
    ) -> Track:
        """Follow a model over time through a file or a frame that has a row for each step, or through None.

        Each step is given the readings up to it, or all of them if `smooth`. `ahead` adds predicted steps.
        `step` names a column that numbers the steps; without one, the first row is the step `first`.
        `stated` names columns to read although the model concludes them, such as a censored reading.
        """
        from whyso.tracking.track import Track

        columns = (stated,) if isinstance(stated, str) else tuple(stated)
        return Track(
            self._engine, table, _checked(goals), _case(given), smooth, ahead, step, first, reading, columns
        )

    def consult(
        self,
        *goals: str,
        given: Case = None,
        ask: Collection[str] | None = None,
        confidence: float | None = None,
    ) -> Consultation:
        """Start a consultation, which asks only for what `given` leaves open.

        `ask` names the only findings to ask under chance. A goal is dropped once it reaches `confidence`.
        """
        from whyso.consult.consultation import Consultation
        from whyso.consult.interview import Interview, usual_goals
        from whyso.consult.state import State

        engine = self._engine.not_assuming()
        sought = engine.goals(_checked(goals) or usual_goals(engine))
        case = self._case(given, sought.texts)
        return Consultation(State.start(Interview(engine, sought, confidence, ask), case))

    def resume(
        self, saved: Mapping[str, Any] | str | os.PathLike[str], *, given: Case = None, replay: bool = False
    ) -> Consultation:
        """Go on from a consultation's `to_dict()`, or from the file that it saved. `given` wins over it.

        Changed knowledge is refused, unless the answers are to be replayed; `changes` then says what differs.
        """
        from whyso.consult import saved_form
        from whyso.consult.consultation import Consultation
        from whyso.consult.resumption import resumed

        if isinstance(saved, str | os.PathLike):
            saved = saved_form.load(saved, self._engine.limits)
        return Consultation(*resumed(self._engine.not_assuming(), saved, self._case(given), replay))

    def memory(self) -> Memory:
        """Start a working memory, in which facts can be told and retracted and conclusions follow them."""
        from whyso.memory.working_memory import Memory

        return Memory(self._engine)

    def draw(self, *goals: str, given: Case = None, kind: str | None = None) -> Picture:
        """A picture of the model, or of what bears on the goals, with what it makes of the case.

        The kinds are `network`, `factors`, `influence`, `slices`, `rules`, `requirements`, `density`,
        `fuzzy` and `surface`. By default, one that suits.
        """
        from whyso.pictures.kinds import draw

        return draw(self._engine, _checked(goals), self._case(given, goals), kind)

    def check(self, *, seconds: float = 60, wording: bool = False) -> CheckReport:
        """Search for conflicts, gaps, idle rules and cases that end in an error, within a time limit.

        With `wording`, also note each attribute that a plain reason has no words for.
        """
        from whyso.verify.checker import check

        return check(self._engine, seconds, wording)

    def diff(self, new: KnowledgeBase, *goals: str, seconds: float = 60) -> Equivalence:
        """Prove that another model gives the same answers in every case, or find a case where it does not."""
        from whyso.verify.diff.equivalence import equivalence

        return equivalence(self._engine, _model(new), _checked(goals), seconds)

    def diff_table(
        self,
        new: KnowledgeBase,
        table: Any,
        *goals: str,
        output: str | os.PathLike[str] | None = None,
        given: Case = None,
        reading: Reading | None = None,
        stated: Collection[str] = (),
        progress: Progress | None = None,
        lists: Mapping[str, Any] | None = None,
        on: str | Sequence[str] = (),
        per: str | None = None,
    ) -> Impact:
        """Who gains and loses under another model, and by which change, among the rows of a file or a frame.

        The options are those of `score_file`. `output` gets the rows of a file that change.
        """
        from whyso.engine.scoring.job import Job
        from whyso.verify.diff.pair import Pair
        from whyso.verify.diff.tables import Comparison, impact_on

        pair = Pair(self._engine, _model(new), _checked(goals))
        job = Job.of(pair.goals, self._case(given), "column", (), reading, stated)
        comparison = Comparison(pair, job, lambda own, engine: own.joining(engine, lists, on, per))
        return impact_on(comparison, table, list((lists or {}).values()), output, progress)

    def validate(
        self,
        table: Any,
        goal: str | None = None,
        *,
        actual: str | None = None,
        threshold: float | None = None,
        output: str | os.PathLike[str] | None = None,
        given: Case = None,
        reading: Reading | None = None,
        stated: Collection[str] = (),
        progress: Progress | None = None,
        lists: Mapping[str, Any] | None = None,
        on: str | Sequence[str] = (),
    ) -> Validation:
        """Judge the answers for a file or a frame by what happened, which the goal's column or `actual` says.

        That column is never evidence. Yes is predicted from `threshold` upwards, or else where it leads.
        `output` gets the result's `table`. The other options are those of `score`.
        """
        from whyso.engine.scoring.job import Job
        from whyso.verify.validation.tables import validate

        job = Job.of(
            _checked(() if goal is None else (goal,)), self._case(given), "column", (), reading, stated
        )
        job = job.joining(self._engine, lists, on, None)
        members = list((lists or {}).values())
        return validate(self._engine, job, table, members, actual, threshold, output, progress)

    def test(self) -> TestReport:
        """Run the model's own tests, and note the rules that none of them fires."""
        from whyso.verify.test_runner import run_tests

        return run_tests(self._engine)

    def write_test(self, name: str, *goals: str, given: Case = None) -> str:
        """The text of a `test` that expects what the model now answers to the case."""
        from whyso.verify.recorded_tests import write_test

        return write_test(self._engine, name, _checked(goals), self._case(given, goals))

    def save_test(self, path: str | os.PathLike[str], name: str, *goals: str, given: Case = None) -> str:
        """Add that text to a .kb file, unless the test would fail there, and return it."""
        from whyso.verify.recorded_tests import append_test

        block = self.write_test(name, *goals, given=given)
        append_test(path, block, self._engine.limits)
        return block

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Write the model in the format of the suffix, or refuse if that would change an answer.

        The result names what the file leaves out all the same, such as questions and tests.
        """
        from whyso.formats.writers import save
        from whyso.graphical.unrolling import as_network

        return save(self._engine.knowledge, path, lambda keeps_causes: as_network(self._engine, keeps_causes))

    def _had(self, had: Case) -> Engine:
        if not (supposed := _case(had)):
            return self._engine
        from whyso.graphical.intervention import counterfactual

        return counterfactual(self._engine, supposed)

    def _case(self, given: Case, goals: tuple[str, ...] | None = None) -> Mapping[str, object]:
        # A pandas row and a frame of any library have a shape; a row of `itertuples` is a named tuple.
        if (hasattr(given, "shape") or hasattr(given, "_fields")) and fields_of(given) is None:
            from whyso.engine.table_row import row_case

            return row_case(self._engine, given, goals and _checked(goals))
        return _case(given)

    def __reduce__(self) -> tuple[Any, ...]:
        return KnowledgeBase, (self._engine.knowledge, self._engine.limits)

    def __repr__(self) -> str:
        return f"KnowledgeBase({self.title!r}, {len(self._engine.knowledge.attributes)} attributes)"

    def _repr_html_(self) -> str:
        from whyso.pictures.notebook import model_html

        return model_html(self._engine)


def _checked(goals: tuple[Any, ...]) -> tuple[str, ...]:
    for goal in goals:
        if not isinstance(goal, str):
            hint = (
                'pass each goal as an argument of its own, and the case by name: query("a", "b", given={...})'
            )
            raise Error(f"a goal is text, not a {type(goal).__name__}", hint=hint)
    return goals


def _model(model: object) -> Engine:
    if not isinstance(model, KnowledgeBase):
        raise Error(f"a model is needed, not a {type(model).__name__}", hint="pass whyso.load(path)")
    return model._engine


def _case(given: Case) -> Mapping[str, object]:
    return {} if given is None else as_mapping(given)


def _method(method: Method | str) -> Method:
    from whyso.measures.probability.solvers import Method

    return (method if isinstance(method, Method) else Method(str(method))).checked()
