"""A consultation as JSON. Every format that was ever written must go on being read."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isclose
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from whyso.engine.answers import Answer, Answers, held_value
from whyso.engine.engine import Engine
from whyso.engine.readings import as_json
from whyso.formats.output import write_text
from whyso.language.errors import CaseError, Error, ErrorKind, Problem
from whyso.language.functions import LARGEST, as_printed
from whyso.language.limits import Limits
from whyso.language.model import Attribute, Knowledge
from whyso.language.sentences import pieces_of
from whyso.language.source import Span
from whyso.language.types import ANY, NUMBER_CLASSES, Compound, Value, type_of_value, written
from whyso.language.types.notation import plain_number
from whyso.language.types.text import Code
from whyso.language.values import written_argument
from whyso.tables import json_text
from whyso.tables.files import read_text
from whyso.tables.json_case import parse_case

FORMAT = "whyso consultation"
VERSION = 1
WAY_OUT = "use a file that a consultation saved, unedited"

_fingerprints: WeakKeyDictionary[Engine, str] = WeakKeyDictionary()


class Saved(NamedTuple):
    knowledge: str
    """The fingerprint of the knowledge that it was made with."""
    goals: list[str]
    supplied: dict[str, Any]
    history: list[dict[str, Any]]
    confidence: float | None
    ask: list[str] | None
    conclusions: dict[str, Any]
    title: str
    units: dict[str, str]
    """The unit of each number in `supplied` and `history`, or "" if it has none."""
    aside: list[dict[str, Any]]
    """Answers about the members of a list that is now "don't know", kept in case they are named again."""

    def to_dict(self) -> dict[str, Any]:
        # The round trip through JSON makes a deep copy.
        return {"format": FORMAT, "version": VERSION, **json_text.loads(json_text.dumps(self._asdict()))}

    def lines(self) -> Iterator[str]:
        """The answers and the conclusions as they were recorded. No knowledge is needed to show them."""
        for name, value in self.supplied.items():
            yield f"supplied: {name} = {json_text.dumps(value, ensure_ascii=False)}"
        for number, reply in enumerate(self.history, 1):
            yield f"{number}. {reply['text']} {reply.get('shown', reply['value'])}  ({reply['name']})"
        for goal, conclusion in self.conclusions.items():
            yield f"concluded: {conclusion.get('text', goal)}"


@contextmanager
def record_in_errors(saved: Mapping[str, Any] | str | os.PathLike[str] | None) -> Iterator[None]:
    """Add the recorded answers and conclusions, as a last problem, to any error that the block raises.

    Wrap it round loading the model or resuming, so that the record is shown even if the rules are refused.
    """
    try:
        yield
    except Error as error:
        if saved is None:
            raise
        try:
            record = read(load(saved, Limits()) if isinstance(saved, str | os.PathLike) else saved)
        except Error:
            raise error from None
        heading = "the saved consultation cannot be resumed; this is what it recorded"
        error.problems += (Problem(heading, hint="\n  ".join(record.lines()), kind=ErrorKind.RECORD),)
        raise


def write(path: str | os.PathLike[str], saved: Mapping[str, Any]) -> None:
    if _holds_something_else(Path(path)):
        cause = f'"{os.fspath(path)}" is not a saved consultation, and would be overwritten'
        raise CaseError(cause, hint="choose another name, such as visit.json")
    write_text(path, json_text.dumps(saved, ensure_ascii=False, indent=2) + "\n")


def _holds_something_else(path: Path) -> bool:
    """Whether the file exists and is no saved consultation: the model, say, named by mistake."""
    try:
        text = read_text(path, Limits()) if path.is_file() else ""
    except Error:
        return True
    return bool(text.strip()) and json_text.dumps(FORMAT) not in text


def load(path: str | os.PathLike[str], limits: Limits) -> dict[str, Any]:
    try:
        return parse_case(read_text(Path(path), limits), os.fspath(path))
    except CaseError as error:
        raise error.of(problem._replace(hint=WAY_OUT) for problem in error.problems) from None


def read(saved: Mapping[str, Any]) -> Saved:
    if not isinstance(saved, Mapping) or saved.get("format") != FORMAT:
        raise CaseError("this is not a saved consultation", hint=WAY_OUT)
    if saved.get("version") != VERSION:
        cause = f"the consultation was saved in format {saved.get('version')}, and this whyso reads {VERSION}"
        raise CaseError(cause, hint="upgrade whyso")
    saved = {"title": "", "units": {}, "aside": [], **saved}
    found = Saved(*(saved.get(field) for field in Saved._fields))  # type: ignore[arg-type]
    is_sound = {
        "knowledge": isinstance(found.knowledge, str),
        "goals": _is_list_of(found.goals, str),
        "supplied": isinstance(found.supplied, dict),
        "history": _are_replies(found.history),
        "aside": _are_replies(found.aside),
        "title": isinstance(found.title, str),
        "units": isinstance(found.units, dict),
        "ask": found.ask is None or _is_list_of(found.ask, str),
        "conclusions": isinstance(found.conclusions, dict)
        and _is_list_of(list(found.conclusions.values()), dict),
    }
    for field, sound in is_sound.items():
        if not sound:
            raise CaseError(f'"{field}" is missing or damaged in the saved consultation', hint=WAY_OUT)
    # A file without `units` has them after each number, as in "120 minutes".
    numbers = (reply for reply in found.history if type(reply["value"]) in NUMBER_CLASSES)
    units = {reply["name"]: str(reply.get("shown", "")).partition(" ")[2] for reply in numbers}
    return found._replace(units=units | found.units)


def _are_replies(replies: Any) -> bool:
    return _is_list_of(replies, dict) and all(
        "value" in reply and _is_list_of([reply.get("name"), reply.get("text")], str) for reply in replies
    )


def _is_list_of(items: object, kind: type) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def check_unit(engine: Engine, name: str, units: Mapping[str, str], asked: str = "") -> None:
    """A number keeps its meaning if it keeps its unit, or if the same question has only gained one."""
    attribute = engine.cases.subject(name)[1]
    if (then := units.get(name, attribute.unit)) == attribute.unit:
        return
    if not then and attribute.asking and _reads_as(attribute.asking.text, asked):
        return
    old, new = (f"in {unit}" if unit else "without a unit" for unit in (then, attribute.unit))
    raise CaseError(f"{name} was given {old}, and is now asked {new}", hint="give it again")


def _reads_as(template: str, asked: str) -> bool:
    """Whether a question could have been put in these words. What was supplied was put in none."""
    return not asked or all(piece in asked for piece in pieces_of(template) if isinstance(piece, str))


def conclusions(answers: Answers) -> dict[str, Any]:
    return {key: _conclusion(answer) for key, answer in answers.items()}


def _conclusion(answer: Answer) -> dict[str, Any]:
    recorded = {field: as_json(getattr(answer, field)) for field in answer.fields}
    if "value" in recorded and isinstance(value := held_value(answer), Compound):
        recorded["value"] = type_of_value(value).to_entry(as_printed(value))
    if isinstance(recorded.get("value"), float) and (exact := answer.exact) is not None:
        recorded["exact"] = str(exact)
    return recorded | {"text": str(answer)}


def differences(then: Mapping[str, Any], answers: Answers) -> Iterator[str]:
    now = conclusions(answers)
    for key in {**then, **now}:
        old, new = then.get(key, {}), now.get(key, {})
        # Where no fraction was recorded, the number may have been cut to twelve digits.
        exact = new.get("exact") if "exact" in old else None
        if not _agree({"exact": None, **old, "text": ""}, {**new, "exact": exact, "text": ""}):
            nothing = f"no answer for {key}"
            yield f"it concluded {old.get('text', nothing)}, and now concludes {new.get('text', nothing)}"


def _agree(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        if old.keys() != new.keys():
            old, new = ({_short_key(key): entry for key, entry in side.items()} for side in (old, new))
        return old.keys() == new.keys() and all(_agree(old[key], new[key]) for key in old)
    if {type(old), type(new)} <= NUMBER_CLASSES and not type(old) is type(new) is int:
        tolerance = 1e-9 if isinstance(old, float) else 1e-11
        return max(abs(old), abs(new)) < LARGEST and isclose(old, new, rel_tol=tolerance)
    return bool(old == new)


def _short_key(key: str) -> str:
    """A value of a distribution, to twelve digits if it is a number."""
    return key if (number := plain_number(key)) is None else _short(number)


def _short(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else written_argument(value)


def fingerprint(engine: Engine) -> str:
    """A digest of the source text and the facts. It must come out the same in every release."""
    if engine not in _fingerprints:
        digest = hashlib.sha256()
        for text in _contents(engine.knowledge):
            digest.update(text.encode(errors="backslashreplace") + b"\0")
        _fingerprints[engine] = digest.hexdigest()
    return _fingerprints[engine]


def _contents(knowledge: Knowledge) -> Iterator[str]:
    yield from sorted(source.text for source in {span.source for span in _spans(knowledge)})
    # Facts may come from tables, which are not sources.
    yield from sorted(fact for attribute in knowledge.attributes.values() for fact in _facts(attribute))


def _facts(attribute: Attribute) -> Iterator[str]:
    """As in the saved digests, codes such as 90210 are numbers, and fractions have 12 digits."""
    types = (*attribute.parameter_types, attribute.type)
    codes = [position for position, declared in enumerate(types) if isinstance(declared, Code)]
    for arguments, fact in attribute.facts.items():
        row = [*arguments, fact.value]
        for position in codes:
            row[position] = ANY.parse(row[position])
        *keys, value = row
        brackets = f"({', '.join(map(_short, keys))})" if keys else ""
        yield f"{attribute.name}{brackets}={_short(value) if isinstance(value, float) else written(value)}"


def _spans(knowledge: Knowledge) -> Iterator[Span]:
    for attribute in knowledge.attributes.values():
        yield attribute.span
        yield from (part.span for part in (*attribute.rules, *attribute.defaults))
        yield from (table.span for table in attribute.tables)
    yield from (factor.span for factor in knowledge.factors)
    yield from (requirement.span for requirement in knowledge.requirements)
    if knowledge.logic:
        yield from (clause.span for clauses in knowledge.logic.predicates.values() for clause, _ in clauses)
