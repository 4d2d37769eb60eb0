"""One turn of a chat. The consultation says what is missing; a message can only answer its inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import whyso
from whyso.apps.chat.extraction import Extractor, ExtractorError, Heard, extract, is_bare, normalised
from whyso.apps.chat.slots import Slot, slots_of, title_of
from whyso.consult.entries import in_words
from whyso.explain.words import capitalised

Stage = Literal["asking", "confirming", "decided"]
Answers = dict[str, Any]
Advice = Callable[[whyso.Error], tuple[str, str]]

WELCOME = "Tell me about your case in your own words."
GUIDE = 'You can correct anything as we go, or say "why", "help", "undo" or "don\'t know".'
CONFIRM = 'Is that right? Say "yes", or tell me what to change.'
ON_RECORD = "The answer to “{}” is on record, and cannot be changed here."
COMMANDS = {
    "why": r"why(?: do you (?:ask|need (?:that|it|to know)))?",
    "help": r"help|what do you mean",
    "undo": r"undo(?: that)?|back|go back",
    "unknown": r"(?:sorry )?(?:i )?(?:(?:do not|don ?t|can ?t) (?:know|remember)|(?:have )?no idea"
    r"|(?:a?m )?not sure|(?:d |would )?(?:rather|prefer) not(?: to)?(?: say)?)|unknown|skip|pass",
}
# These need no model, so they also work while a server is down. Any other agreement is for the model.
BARE_AGREEMENT = re.compile(
    r"(?:(?:yes|y|yeah|yep|yup|ok|okay|sure|(?:(?:that|it|everything|all) ?i?s )?(?:all |looks )?"
    r"(?:correct|right|good|fine)"
    r"|(?:i )?confirm(?:ed)?|exactly|perfect|go ahead)(?: (?:please|thanks|thank you))? ?){1,4}"
)
AGREEMENT = Slot("agreement", "Is everything correct?")
MOST_UNDONE = 20


class Fact(NamedTuple):
    name: str
    title: str
    """Its label, or else its question."""
    shown: str
    is_supplied: bool = False

    def __str__(self) -> str:
        return f"{self.title}{'' if self.title.endswith(('?', ':')) else ':'} {self.shown}"


class Turn(NamedTuple):
    """What the chat says, and what it then waits for."""

    stage: Stage
    remarks: list[str]
    prompt: str
    asked: str
    facts: list[Fact]
    case: dict[str, Any]
    """The same facts as a case. A "yes" confirms these and no others."""
    earlier: list[Answers]
    """The answers as they stood before each change, for `undo`."""


def opening(talk: whyso.Consultation, earlier: Sequence[Answers] = (), is_confirmed: bool = False) -> Turn:
    return _turn(talk, [f"{WELCOME} {GUIDE}"] if talk.question else [], earlier, is_confirmed)


def hear(extractor: Extractor, message: str, slots: list[Slot], last: Turn) -> Heard:
    """The slow half of a turn, which needs the language model but not the engine."""
    if _command(message, slots, last.asked):
        return Heard({})
    if not last.asked and "?" not in message and BARE_AGREEMENT.fullmatch(_words(message)):
        return Heard({}, agrees=True)
    heard = extract(extractor, message, slots, last.asked)
    # A figure that was not understood may be a correction.
    if last.stage == "asking" or last.asked or heard.trouble or re.search(r"[\d?]", message):
        return heard
    try:
        proposals = extractor.propose(normalised(message), [AGREEMENT], {AGREEMENT.name: []}, AGREEMENT.name)
    except ExtractorError as error:
        return heard._replace(trouble=error.problems[0].cause)
    if {proposal.mention.value for proposal in proposals} != {True}:
        return heard
    # "All is fine" can be taken to deny a fault. If it both agrees and changes a fact, it does neither.
    return Heard({}, agrees=all(heard.values.get(slot.name, slot.value) == slot.value for slot in slots))


def _advice(error: whyso.Error) -> tuple[str, str]:
    return error.problems[0].cause, error.problems[0].hint


def respond(
    talk: whyso.Consultation, last: Turn, message: str, heard: Heard, advice: Advice = _advice
) -> tuple[whyso.Consultation, Turn]:
    """`advice` gives the cause and the way out of an answer that is refused."""
    if last.case != dict(talk.given):
        return talk, _turn(talk, ["The facts were changed elsewhere, so please look again."], ())
    if heard.agrees and last.stage != "asking":
        return talk, _turn(talk, [], last.earlier, is_confirmed=True)
    slots, earlier = slots_of(talk), last.earlier
    question = talk.describe(last.asked) if last.asked else None
    command = _command(message, slots, last.asked)
    if command == "undo" and earlier:
        revised, earlier = _restored(talk, earlier[-1]), earlier[:-1]
        remarks = _undone(talk, revised)
    elif command and not (question and command == "unknown"):
        revised, remarks = talk, _help(command, question)
    else:
        values = {last.asked: None} if command else heard.values
        if question and not (values or heard.facts):
            values = _literal(question, message)
        revised, remarks = _accept(talk, values, slots, advice)
        remarks += _difficulties(slots, heard, bool(values))
        if _answers(revised) != _answers(talk):
            earlier = [*earlier, _answers(talk)][-MOST_UNDONE:]
        elif not remarks:
            remarks = [_no_change(question if not values else None, last.stage)]
    is_confirmed = last.stage == "decided" and dict(revised.given) == last.case
    return revised, _turn(revised, remarks, earlier, is_confirmed)


def prompt_for(question: whyso.Question) -> str:
    return f"{question.advice} {question.text}".lstrip()


def case_in(extractor: Extractor, talk: whyso.Consultation, message: str) -> tuple[dict[str, Any], str]:
    """The case that a message states by itself, and any trouble with the extractor."""
    slots = slots_of(talk)
    heard = extract(extractor, message, slots)
    return _answers(_accept(talk, heard.values, slots, _advice)[0]), heard.trouble


def _words(message: str) -> str:
    return " ".join(re.findall(r"\w+", message.casefold()))


def _command(message: str, slots: list[Slot], asked: str) -> str:
    """A choice that happens to be spelt like a command is a choice."""
    words = _words(message)
    if any(words == _words(choice) for slot in slots if slot.name == asked for choice in slot.choices):
        return ""
    return next((command for command, form in COMMANDS.items() if re.fullmatch(form, words)), "")


def _help(command: str, question: whyso.Question | None) -> list[str]:
    if command == "undo":
        return ["There is nothing to take back."]
    if question is None:
        return [GUIDE]
    return [question.plain_why.to_text()] if command == "why" else [_expected(question), GUIDE]


def _answers(talk: whyso.Consultation) -> Answers:
    return {reply.name: reply.value for reply in talk.history}


def _restored(talk: whyso.Consultation, answers: Answers) -> whyso.Consultation:
    added = [name for name in _answers(talk) if name not in answers]
    return (talk.withdraw(*added) if added else talk).update(answers)


def _undone(before: whyso.Consultation, after: whyso.Consultation) -> list[str]:
    kept = {fact.name for fact in _facts(after)}
    removed = "; ".join(str(fact) for fact in _facts(before) if fact.name not in kept)
    changes = {"Taken back": removed, "Restored": _changes(before, after)}
    return [f"{verb}: {facts}." for verb, facts in changes.items() if facts]


def _literal(question: whyso.Question, message: str) -> dict[str, object]:
    """A message in which nothing was found may be the answer as `whyso consult` would take it."""
    reply = normalised(message).rstrip(".!")
    if question.is_list:
        reply = re.sub(r",?\s+(?:and|&)\s+", ", ", reply)
        return {question.name: reply} if all(map(is_bare, re.split(r"[,;]", reply))) else {}
    if question.kind == "text" and not question.attribute.type.pattern:
        return {question.name: reply} if is_bare(reply) else {}
    try:
        question.read(reply)
    except whyso.CaseError:
        # A lone code or figure was meant as the answer, so the engine is left to say what is amiss.
        if " " in reply or not re.search(r"\d", reply):
            return {}
    return {question.name: reply} if reply else {}


def _accept(
    talk: whyso.Consultation, values: Mapping[str, object], slots: list[Slot], advice: Advice
) -> tuple[whyso.Consultation, list[str]]:
    """All together if the engine allows, or else one by one, so that a bad value costs no good one."""
    supplied = {slot.name: slot.text for slot in slots if slot.is_supplied}
    remarks = [ON_RECORD.format(supplied[name]) for name in values if name in supplied]
    in_order = dict.fromkeys([*(slot.name for slot in slots), *values])
    offered = {name: values[name] for name in in_order if name in values and name not in supplied}
    try:
        revised = talk.update(offered)
    except whyso.CaseError:
        revised = talk
        for name, value in offered.items():
            try:
                revised = revised.update({name: value})
            except whyso.CaseError as error:
                cause, hint = advice(error)
                reason = "; ".join(filter(None, (cause.removeprefix(f"{name}: "), hint))).rstrip(".")
                remarks.append(f"I cannot take that for “{talk.describe(name).text}”: {reason}.")
    noted = _changes(talk, revised)
    return revised, [f"Noted: {noted}."] * bool(noted) + remarks


def _changes(before: whyso.Consultation, after: whyso.Consultation) -> str:
    was, values = {fact.name: fact.shown for fact in _facts(before)}, _answers(before)
    changed = {name for name, value in _answers(after).items() if values.get(name, ...) != value}
    return "; ".join(
        f"{fact} (was {was[fact.name]})" if fact.name in was else str(fact)
        for fact in _facts(after)
        if fact.name in changed
    )


def _difficulties(slots: list[Slot], heard: Heard, has_values: bool) -> list[str]:
    if heard.trouble and not has_values:
        return [f"I could not read that, as {heard.trouble}. Nothing is lost, and a bare answer will do."]
    examples = {"date": "as in 6 April 2026", "number": "as in 1299 or 12.99"}
    return [
        f'"{mention.value}" can be read in more than one way. Please write it {examples[slot.kind]}.'
        for slot in slots
        if (mention := heard.facts.get(slot.name)) and mention.is_ambiguous
    ]


def _no_change(question: whyso.Question | None, stage: Stage) -> str:
    if question:
        return f"I found no answer in that. {_expected(question)}"
    if stage == "decided":
        return "The decision follows from these facts alone, so only a correction can change it."
    return 'Nothing has changed. Name the fact and its value, or say "undo".'


def _expected(question: whyso.Question) -> str:
    if question.kind == "text" and not question.attribute.type.pattern:
        return f"{question.help} A reply in double quotes is taken as written.".strip()
    return question.help or f"Please give just the answer: {question.expects}."


def _facts(talk: whyso.Consultation) -> list[Fact]:
    facts = []
    questions = {q.name: q.text for q in talk.inputs()} | {reply.name: reply.text for reply in talk.history}
    for name, value in {**talk.supplied, **_answers(talk)}.items():
        attribute = talk.attribute(name)
        shown = in_words(value, attribute)
        shown = shown.replace("_", " ") if attribute.type.values else shown
        is_labelled = attribute.label and not attribute.parameters
        question = "" if is_labelled or not attribute.has_question else questions.get(name)
        title = question or capitalised(title_of(name, attribute))
        facts.append(Fact(name, title, shown, name in talk.supplied))
    return facts


def _turn(
    talk: whyso.Consultation, remarks: list[str], earlier: Sequence[Answers], is_confirmed: bool = False
) -> Turn:
    rest = _facts(talk), dict(talk.given), list(earlier)
    if question := talk.question:
        has_choices = question.choices and question.kind != "yes/no"
        prompt = prompt_for(question) + (f" [{question.expects}]" if has_choices else "")
        return Turn("asking", remarks, prompt, question.name, *rest)
    if is_confirmed or not talk.history:
        return Turn("decided", remarks, "", "", *rest)
    return Turn("confirming", remarks, CONFIRM, "", *rest)
