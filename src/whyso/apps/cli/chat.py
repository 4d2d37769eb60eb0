"""`whyso chat`: collect the facts from free text, have them confirmed, and decide by the rules."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import whyso
from whyso.apps import results
from whyso.apps.cli.display import BOLD, CYAN, DIM, print_explanation, styled
from whyso.apps.cli.inputs import load_case, load_model, read_limits, read_standard_input
from whyso.apps.cli.prompts import Prompter
from whyso.apps.cli.readers import Completer, add_extractor_options, completer, load_extractor
from whyso.apps.cli.serve import WEB_MODULES
from whyso.language.extras import require_extra
from whyso.tables import json_text
from whyso.tables.files import read_text

if TYPE_CHECKING:
    from whyso.apps.chat.dialogue import Turn
    from whyso.apps.chat.extraction import Extractor


def add_options(parser: ArgumentParser) -> None:
    text = "print the case in each line of this file, as JSON; - reads standard input"
    parser.add_argument("--extract", metavar="FILE", help=text)
    parser.add_argument(
        "--web", action="store_true", help="serve only the chat page, on loopback; see serve --chat"
    )
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="for --web (default: 8000)")
    parser.add_argument("--db", type=Path, metavar="PATH", help="for --web: the SQLite file for the facts")
    add_extractor_options(parser)


def run(arguments: Namespace) -> int:
    _check(arguments)
    kb = load_model(arguments)
    talk = kb.consult(*arguments.goals, given=load_case(arguments, kb))
    messages = None if arguments.extract is None else _messages(arguments.extract, read_limits(arguments))
    extractor = load_extractor(arguments)
    complete = completer(extractor, arguments)
    if messages is not None:
        return _extract(extractor, talk, messages)
    if arguments.web:
        _serve(arguments, talk, extractor, complete)
        return 0
    if kb.title:
        print(styled(kb.title, BOLD))
    _converse(extractor, talk, complete)
    return 0


def _check(arguments: Namespace) -> None:
    if arguments.case == "-" and not arguments.web and arguments.extract in (None, "-"):
        raise whyso.Error("the messages come from standard input, so the case cannot", hint="name a file")
    if arguments.web and (arguments.extract is not None or arguments.do):
        raise whyso.Error("--web goes with neither --extract nor --do", hint="keep one of them")
    if arguments.web:
        require_extra("web", "serving", *WEB_MODULES)


def _messages(path: str, limits: whyso.Limits) -> list[str]:
    text = read_standard_input() if path == "-" else read_text(Path(path), limits)
    # Not `splitlines`, which also breaks at characters that a message may hold.
    return text.removesuffix("\n").split("\n") if text else []


def _extract(extractor: Extractor, talk: whyso.Consultation, messages: list[str]) -> int:
    """A line that could not be read keeps its place, and the exit status tells of it."""
    from whyso.apps.chat.dialogue import case_in

    status = 0
    for number, message in enumerate(messages, 1):
        case, trouble = case_in(extractor, talk, message)
        print(json_text.dumps(case, ensure_ascii=False), flush=True)
        if trouble:
            print(f"line {number} was not read: {trouble}", file=sys.stderr)
            status = 2
    return status


def _serve(
    arguments: Namespace, talk: whyso.Consultation, extractor: Extractor, complete: Completer | None
) -> None:
    from whyso.apps.web.pages.chat import ChatPage
    from whyso.apps.web.server import serve
    from whyso.apps.web.settings import SERVING_LIMITS, Settings

    token, goals = os.environ.get("WHYSO_TOKEN", ""), tuple(arguments.goals)
    limits = read_limits(arguments, SERVING_LIMITS)
    settings = Settings(Path(arguments.model), goals, database=arguments.db, token=token, limits=limits)
    serve(settings, "127.0.0.1", arguments.port, [ChatPage(extractor, talk.supplied, complete).alone()])


def _converse(extractor: Extractor, talk: whyso.Consultation, complete: Completer | None) -> None:
    from whyso.apps.chat import dialogue
    from whyso.apps.chat.rewording import Decision, reworded
    from whyso.apps.chat.slots import slots_of

    turn, prompter = dialogue.opening(talk), Prompter()
    while _say(turn):
        message = prompter.read("> ", ())
        if message is None or message.casefold() in ("quit", "exit"):
            print("\nThe facts were not confirmed, so nothing is decided.")
            return
        heard = dialogue.hear(extractor, message, slots_of(talk), turn)
        talk, turn = dialogue.respond(talk, turn, message, heard)
    answers = results.conclusions(talk)
    if not answers:
        print("\nNothing was found.")
    if complete and (words := reworded(complete, Decision.of(answers))):
        print("", *(styled(answer.sentence, BOLD) for answer in answers), styled(words), sep="\n")
        return
    for answer in answers:
        print()
        print_explanation(answer.explain(plain=True))


def _say(turn: Turn) -> bool:
    """The result is whether a reply is awaited."""
    for remark in turn.remarks:
        print(styled(remark, DIM))
    if turn.stage == "confirming":
        width = max(len(fact.title) for fact in turn.facts)
        for _, title, shown, is_supplied in turn.facts:
            print(f"  {styled(title.ljust(width))}  {styled(shown, CYAN)}{' (on record)' * is_supplied}")
    if turn.prompt:
        print(styled(turn.prompt, BOLD))
    return turn.stage != "decided"
