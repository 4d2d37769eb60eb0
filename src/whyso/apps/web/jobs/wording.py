"""A consultation in the words of the person who gives the answers."""

from __future__ import annotations

from collections.abc import Iterable
from time import process_time
from typing import Any, NamedTuple

import whyso
from whyso.apps import results
from whyso.apps.web.jobs.display import MOST_CONCLUSIONS
from whyso.consult.entries import as_said
from whyso.explain.words import capitalised, goal_words, name_words, percentage, value_words
from whyso.language.model import Attribute
from whyso.language.types import ANY, YES_NO, Container, ListOf, Record, Type, shown
from whyso.tables.cells import parse_value
from whyso.tables.given import holds_records, takes_certainties

MOST_SENTENCES = 4
MOST_UNFOLDED = 3


class Row(NamedTuple):
    """One answer. A list has a line for each member."""

    name: str
    text: str
    lines: list[str]
    recorded: str = ""
    """As the saved consultation has it. Empty for what was supplied."""


class Reason(NamedTuple):
    """One conclusion, with its plain reasons and the rows of its worksheet."""

    goal: str
    explanation: dict[str, Any]
    worksheet: list[dict[str, Any]]


def sentences(talk: whyso.Consultation) -> list[str]:
    return [answer.sentence for answer in results.conclusions(talk)[:MOST_SENTENCES]]


def reasons(talk: whyso.Consultation, seconds: float) -> list[Reason]:
    """After `seconds`, the remaining conclusions get only their sentence."""
    found, said, deadline = [], set[str](), process_time() + seconds
    answers = results.conclusions(talk)[:MOST_CONCLUSIONS]
    for answer in answers:
        if process_time() > deadline:
            found.append(Reason(answer.goal, {"text": answer.sentence, "because": []}, []))
            continue
        top = answer.explain(plain=True).to_dict()
        # At the end, the page itself lists the questions that are worth going back to.
        steps = [each for each in top.get("because", ()) if talk.question or each["role"] != "unknown"]
        # The reasons for many conclusions are folded away one by one, so each must be whole.
        top["because"] = _unsaid(steps, said if len(answers) <= MOST_UNFOLDED else set())
        found.append(Reason(answer.goal, top, answer.worksheet().to_dict()["rows"]))
    return found


def whys(questions: Iterable[whyso.Question]) -> list[dict[str, Any]]:
    """The plain reasons for some questions. Those that begin alike become one."""
    lines: dict[str, list[dict[str, Any]]] = {}
    for why in (question.plain_why.to_dict() for question in questions):
        lines.setdefault(why["text"], []).extend(why.get("because", ()))
    return [{"text": text, "because": _unsaid(own, set())} for text, own in lines.items()]


def _unsaid(steps: Iterable[dict[str, Any]], said: set[str]) -> list[dict[str, Any]]:
    """Without the lines that stand higher on the page."""
    kept = []
    for step in steps:
        if step["text"] not in said:
            said.add(step["text"])
            kept.append(step | {"because": _unsaid(step.get("because", ()), said)})
    return kept


def rows(talk: whyso.Consultation) -> list[Row]:
    """What was supplied, and then the answers in order."""
    supplied = [
        Row(name, capitalised(goal_words(name.replace('"', ""))), _lines(value, talk.attribute(name)))
        for name, value in talk.supplied.items()
    ]
    return supplied + [
        Row(r.name, r.text, _lines(r.value, talk.attribute(r.name)), r.shown) for r in talk.history
    ]


def form_of(question: whyso.Question) -> dict[str, Any]:
    """As `Question.to_dict`, with everyday words for the choices that have no label.

    If the answer is a list that fits rows, `columns` has their parts, and `fields` their keys in a record.
    """
    form = question.to_dict()
    for choice in form["choices"]:
        choice["label"] = _choice(choice["value"], question.attribute)
    attribute = question.attribute
    if question.is_list:
        parts = list(zip(attribute.parameters, attribute.parameter_types, strict=True))
        # A parameter such as P or Id says nothing to the reader.
        columns = [
            (name if len(name) > 2 else "Name", each) for name, each in parts[-len(form["parameters"]) :]
        ]
    else:
        item = attribute.type.item if isinstance(attribute.type, ListOf) else ANY
        columns = list(item.pairs) if isinstance(item, Record) else [("Item", item)]
        if any(each is ANY or isinstance(each, Container) for _, each in columns):
            columns = []
        form["fields"] = [name for name, _ in columns] if isinstance(item, Record) else []
    return form | {"columns": [_column(name, declared) for name, declared in columns]}


def _column(name: str, declared: Type) -> dict[str, Any]:
    """One part of each row of a list."""
    values = declared.values[::-1] if declared is YES_NO else declared.values
    choices = [{"value": shown(value), "label": capitalised(value_words(None, value))} for value in values]
    return {"name": capitalised(name_words(name)), "kind": declared.name, "choices": choices}


def _lines(value: Any, attribute: Attribute) -> list[str]:
    if value is None:
        return ["Don’t know"]
    if isinstance(value, list) and isinstance(attribute.type, ListOf):
        item = attribute.type.item
        return [capitalised(value_words(None, parse_value(each, item), True)) for each in value] or ["None"]
    if isinstance(value, list) and not holds_records(attribute):
        words = (
            (lambda w: capitalised(value_words(None, w))) if attribute.parameter_types[-1].values else shown
        )
        return [", ".join(map(words, m if isinstance(m, list) else [m])) for m in value] or ["None"]
    if isinstance(value, dict) and takes_certainties(attribute):
        said = as_said(value, attribute).items()
        return [
            f"{_choice(name, attribute)}, {percentage(abs(c))} sure{' that it is not' * (c < 0)}"
            for name, c in said
        ] or ["No idea"]
    if isinstance(value, dict) and not holds_records(attribute):
        return [f"{_choice(name, attribute)}, with a weight of {shown(w)}" for name, w in value.items()]
    return [_choice(value, attribute)]


def _choice(raw: object, attribute: Attribute) -> str:
    words = value_words(attribute, parse_value(raw, attribute.type), is_exact=True)
    return capitalised(words) if attribute.type.values else words
