"""`whyso consult`: ask the questions that matter, conclude and explain."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable

import whyso
from whyso.apps.cli.display import (
    BOLD,
    DIM,
    RED,
    YELLOW,
    print_conclusions,
    print_explanation,
    styled,
    summary,
)
from whyso.apps.cli.inputs import comma_list, load_case, load_model
from whyso.apps.cli.prompts import Prompter
from whyso.consult.saved_form import record_in_errors

DONT_KNOW = frozenset(
    {"don't know", "don’t know", "dont know", "i don't know", "do not know", "unknown", "?"}
)
GUIDE = """Answer, or type "why", "help", "don't know" or "done"."""
AFTERWARDS = 'Press Enter to finish, or type "what if", "change", "how full", "save" or "help".'
COMMANDS = {
    "why": ("", "why this question is asked"),
    "how": ("[full]", "the conclusions so far, and how they come about"),
    "answers": ("", "list the answers so far"),
    "back": ("", "take the last answer back"),
    "change": ("NAME [= VALUE]", "change an answer, by its name or number"),
    "rename": ("OLD to NEW", "mend a name on a list, and keep the answers about them"),
    "what if": ("NAME = VALUE, ...", "try other answers, and keep none of them"),
    "save": ("FILE", "keep the consultation, for --resume"),
    "test": ("NAME", "add this case to the model as a test"),
    "help": ("", "show this"),
    "done": ("", "conclude now"),
}
COMMAND = rf"(/?)({'|'.join(COMMANDS)})\??(?:\s+(.*))?"
NAME = r"[^\s,=(]+(?:\([^)]*\))?"
MOST_GOALS_FOLLOWED = 3


def add_options(parser: ArgumentParser) -> None:
    text = "stop once each goal's leading value has this probability, certainty or belief"
    parser.add_argument("--confidence", type=float, metavar="P", help=text)
    text = "the only findings that may be asked under chance"
    parser.add_argument("--ask", action="extend", type=comma_list, metavar="A,B", help=text)
    text = "leave out no detail, and add what would change the conclusions"
    parser.add_argument("--full", action="store_true", help=text)
    parser.add_argument("--save", metavar="FILE", help="keep the consultation here after every answer")
    parser.add_argument("--resume", metavar="FILE", help="go on with a saved consultation")
    parser.add_argument("--replay", action="store_true", help="resume even if the model has changed")
    parser.add_argument("--save-test", metavar="NAME", help="at the end, add the case to the model as a test")


def run(arguments: Namespace) -> int:
    if arguments.case == "-":
        raise whyso.Error("the answers come from standard input, so the case cannot", hint="name a file")
    if arguments.save_test:
        _check_takes_tests(arguments)
    with record_in_errors(arguments.resume):
        kb = load_model(arguments)
    dialogue = Dialogue(kb, _start(kb, arguments), arguments)
    dialogue.hold()
    if arguments.save_test:
        dialogue.test(arguments.save_test)
    return 0


def _start(kb: whyso.KnowledgeBase, arguments: Namespace) -> whyso.Consultation:
    given = load_case(arguments, kb)
    if arguments.resume and arguments.goals:
        raise whyso.Error("a saved consultation has its own goals", hint="name no goal beside --resume")
    if arguments.replay and not arguments.resume:
        raise whyso.Error("--replay needs a saved consultation", hint="name one with --resume")
    if arguments.save:
        _refuse_overwriting(arguments.save, [arguments.resume])
    if arguments.resume:
        talk = kb.resume(arguments.resume, given=given, replay=arguments.replay)
    else:
        talk = kb.consult(*arguments.goals, given=given)
    changes = talk.changes
    if arguments.confidence is not None:
        talk = talk.until(arguments.confidence)
    if arguments.ask:
        talk = talk.asking(arguments.ask)
    for change in changes:
        print(styled(change, YELLOW))
    return talk


def _check_takes_tests(arguments: Namespace) -> None:
    """Known before the first question, so that nobody answers them all in vain."""
    if not arguments.model.casefold().endswith(".kb"):
        hint = "keep the consultation with --save, or convert the model to .kb first"
        raise whyso.Error(f'"{arguments.model}" cannot hold a test: only a plain .kb file can', hint=hint)
    if arguments.do:
        raise whyso.Error("a test cannot hold an intervention", hint="leave out --do")


def _refuse_overwriting(path: str, own: Iterable[str | None]) -> None:
    """`own` are the files that already hold this consultation."""
    is_own = os.path.realpath(path) in map(os.path.realpath, filter(None, own))
    if os.path.isfile(path) and os.path.getsize(path) > 0 and not is_own:
        hint = "choose another name; to go on with a saved consultation, start with --resume"
        raise whyso.Error(f'"{path}" exists, and saving would overwrite it', hint=hint)


class Dialogue:
    def __init__(self, kb: whyso.KnowledgeBase, talk: whyso.Consultation, arguments: Namespace) -> None:
        self._kb = kb
        self._arguments = arguments
        self._prompter = Prompter()
        self._files: list[str | None] = [arguments.resume, arguments.save]
        self._actions: dict[str, Callable[[str], None]] = {
            "why": self._why,
            "how": self._how,
            "answers": self._answers,
            "back": self._back,
            "change": self._change,
            "rename": self._rename,
            "what if": self._what_if,
            "save": self._save,
            "test": self.test,
            "help": self._help,
        }
        self._keep(talk)

    def hold(self) -> None:
        if self._kb.title:
            print(styled(self._kb.title, BOLD))
        if self._talk.history:
            self._answers("")
        if self._talk.question:
            print(styled(GUIDE, DIM), end="\n\n")
        while True:
            while (question := self._talk.question) and self._turn(question):
                pass
            self._conclude()
            concluded = self._talk
            if question or not self._prompter.is_terminal:
                return
            print("\n" + styled(AFTERWARDS, DIM))
            while self._talk is concluded:
                if not self._turn(None):
                    return

    def test(self, name: str) -> None:
        _check_takes_tests(self._arguments)
        model = self._arguments.model
        block = self._kb.save_test(model, name.strip('"'), *self._talk.goals, given=self._talk.given)
        print(styled(f"added to {model}:\n{block.rstrip()}", DIM))

    def _conclude(self) -> None:
        talk = self._talk
        print()
        if talk.ending and any(answer.missing for answer in talk.answers.values()):
            print(styled(f"No more questions: {talk.ending}.", DIM))
        print_conclusions(talk.answers, self._arguments.depth, self._arguments.full)

    def _turn(self, question: whyso.Question | None) -> bool:
        """Act on one line. False if the user has finished."""
        line = self._read(question)
        if line is None or not (line or question):
            return False
        command, rest = _command(line, question)
        if command == "done":
            return False
        try:
            if command:
                usage = COMMANDS[command][0]
                if bool(rest) != bool(usage) and not usage.startswith("["):
                    raise whyso.Error(f"write: {command} {usage}".strip())
                self._actions[command](rest)
            elif question is None:
                print(styled(AFTERWARDS, DIM))
            elif line:
                self._move(self._talk.answer(_value(line, question)))
            else:
                print(styled(f"{question.help}\n{GUIDE}".strip(), DIM))
        except whyso.Error as error:
            # A fault of the model is no slip of the user's, and a script must not go on past it.
            if not (command or isinstance(error, whyso.CaseError) or self._prompter.is_terminal):
                raise
            print(styled(str(error), RED))
        return True

    def _read(self, question: whyso.Question | None) -> str | None:
        words = [*question.choices, "don't know"] if question else []
        words += [*COMMANDS, "how full"]
        words += [f"{verb} {reply.name} = " for verb in ("change", "what if") for reply in self._talk.history]
        if question and question.advice:
            print(styled(question.advice, BOLD))
        return self._prompter.read(f"{question.text} [{question.expects}] " if question else "> ", words)

    def _keep(self, talk: whyso.Consultation) -> None:
        if self._arguments.save:
            talk.save(self._arguments.save)
        self._talk = talk

    def _move(self, talk: whyso.Consultation) -> None:
        """Go on to a new state, and show the measures that it has moved."""
        before = {summary(answer) for answer in self._talk.answers.values()}
        self._keep(talk)
        if talk.question and len(talk.answers) <= MOST_GOALS_FOLLOWED:
            for answer in talk.answers.values():
                if (answer.shares() or answer.payoffs) and summary(answer) not in before:
                    print(styled(f"  so far, {summary(answer)}", DIM))

    def _why(self, _: str) -> None:
        if question := self._talk.question:
            is_detailed = self._arguments.full or self._arguments.depth is not None
            print_explanation(question.why if is_detailed else question.plain_why)
        else:
            print(styled(f"There is no question: {self._talk.ending}."))

    def _how(self, rest: str) -> None:
        if rest.casefold() not in ("", "full"):
            raise whyso.Error("write: how, or how full")
        print_conclusions(self._talk.answers, self._arguments.depth, bool(rest) or self._arguments.full)

    def _answers(self, _: str) -> None:
        for number, reply in enumerate(self._talk.history, 1):
            note = f"  ({reply.name}{', not needed' if reply in self._talk.needless else ''})"
            print(styled(f"{number}. {reply.text} {reply.shown}") + styled(note, DIM))
        if not self._talk.history:
            print("nothing has been answered yet")

    def _back(self, _: str) -> None:
        self._move(self._talk.back())

    def _change(self, rest: str) -> None:
        if re.fullmatch(NAME, rest):
            question = self._input(rest)
            if line := self._prompter.read(f"{question.text} [{question.expects}] ", question.choices):
                self._move(self._talk.update({question.name: _value(line, question)}))
        else:
            self._move(self._talk.update(self._entries(rest)))

    def _rename(self, rest: str) -> None:
        old, found, new = rest.partition(" to ")
        if not found:
            raise whyso.Error("write: rename OLD to NEW")
        self._move(self._talk.rename(old.strip(' "'), new.strip(' "')))

    def _what_if(self, rest: str) -> None:
        answers, now = self._talk.what_if(self._entries(rest)), self._talk.answers
        for key in dict.fromkeys([*answers, *now]):
            texts = [summary(a[key]) if key in a else f"no answer for {key}" for a in (answers, now)]
            note = "as now" if texts[0] == texts[1] else f"now {texts[1]}"
            print(styled(f"then {texts[0]}") + styled(f"  ({note})", DIM))

    def _save(self, rest: str) -> None:
        path = rest.strip('"')
        _refuse_overwriting(path, self._files)
        self._talk.save(path)
        self._files.append(path)
        print(styled(f"saved; go on later with --resume {rest}", DIM))

    def _help(self, _: str) -> None:
        if (question := self._talk.question) and question.help:
            print(styled(question.help))
        lines = [f"  {f'{command} {usage}':27} {meaning}" for command, (usage, meaning) in COMMANDS.items()]
        lines.append("Where the answer is free text, start a longer command with /, and an answer")
        lines.append("that is spelt like a command with =.")
        print(styled("\n".join(lines), DIM))

    def _input(self, name: str) -> whyso.Question:
        """By its name, or by its number among the answers."""
        numbered = {str(number): reply.name for number, reply in enumerate(self._talk.history, 1)}
        try:
            return self._talk.describe(name)
        except whyso.CaseError:
            if name not in numbered:
                raise
        return self._talk.describe(numbered[name])

    def _entries(self, text: str) -> dict[str, object]:
        entries: dict[str, object] = {}
        for entry in re.split(rf"(?:,|\sand\s)\s*(?={NAME}\s*=)", text):
            match = re.fullmatch(rf"({NAME})\s*=\s*(\S.*?)\s*", entry)
            if match is None:
                raise whyso.Error(f'"{entry}" has no value', hint="write NAME = VALUE")
            question = self._input(match[1])
            entries[question.name] = _value(match[2], question)
        return entries


def _command(line: str, question: whyso.Question | None) -> tuple[str, str]:
    """The command and the rest of the line; no command if the line can be meant as an answer."""
    match = re.fullmatch(COMMAND, line, re.IGNORECASE)
    if match is None:
        return "", ""
    slash, command, rest = match.groups("")
    if question and not slash:
        is_free = question.kind in ("text", "list", "list of", "any value")
        if _is_choice(line, question) or (is_free and rest):
            return "", ""
    return command.casefold(), rest


def _is_choice(line: str, question: whyso.Question) -> bool:
    return line.casefold() in map(str.casefold, (*question.choices, *question.labels.values()))


def _value(line: str, question: whyso.Question) -> str | None:
    if _is_choice(line, question):
        return line
    return None if line.casefold() in DONT_KNOW else line.removeprefix("=")
