"""The model and the case that a command line names."""

from __future__ import annotations

import re
import sys
from argparse import Namespace

import whyso


def load_model(arguments: Namespace) -> whyso.KnowledgeBase:
    kb = whyso.load(arguments.model, limits=read_limits(arguments))
    return kb.do(_entries(arguments.do, "--do")) if arguments.do else kb


def read_limits(arguments: Namespace, usual: whyso.Limits | None = None) -> whyso.Limits:
    limits = {}
    for entry in arguments.limit:
        name, _, number = (part.strip() for part in entry.partition("="))
        if name not in whyso.Limits._fields or not re.fullmatch(r"[0-9](?:[0-9_,]{0,20})", number):
            hint = f"write NAME=N with a whole number; the names are {', '.join(whyso.Limits._fields)}"
            raise whyso.Error(f"--limit {entry} cannot be read", hint=hint)
        limits[name] = int(re.sub("[_,]", "", number))
    return (usual or whyso.Limits())._replace(**limits)


def load_case(arguments: Namespace, kb: whyso.KnowledgeBase) -> dict[str, object]:
    """`--given` adds to the file, and replaces an entry of the same name."""
    case: dict[str, object] = {}
    if arguments.case == "-":
        case = whyso.parse_case(read_standard_input(), "standard input")
    elif arguments.case:
        case = kb.load_case(arguments.case)
    typed = _entries(arguments.given, "--given")
    replaced = {name.casefold() for name in typed}
    return {name: value for name, value in case.items() if name.strip().casefold() not in replaced} | typed


def read_standard_input() -> str:
    """All of it, decoded as a file would be."""
    from pathlib import Path

    from whyso.tables.files import text_of

    return text_of(sys.stdin.buffer.read(), Path("standard input"))


def load_had(arguments: Namespace) -> dict[str, object]:
    return _entries(arguments.had, "--had")


def answer(
    arguments: Namespace, kb: whyso.KnowledgeBase, case: dict[str, object], method: whyso.Method | None = None
) -> whyso.Answers:
    if arguments.had:
        return kb.counterfactual(*arguments.goals, given=case, had=load_had(arguments), method=method)
    return kb.query(*arguments.goals, given=case, method=method)


def flag(name: str) -> str:
    """The option for a keyword of the Python API."""
    return f"--{name.replace('_', '-')}"


def comma_list(text: str) -> list[str]:
    """Names, as in `a, b(x, y)`. A comma between brackets separates arguments."""
    return [name.strip() for name in re.findall(r"(?:\([^)]*\)|[^,])+", text) if name.strip()]


def _entries(entries: list[str], option: str) -> dict[str, object]:
    typed: dict[str, object] = {}
    for entry in entries:
        # An equals sign inside an argument's quotes or brackets is part of the name.
        match = re.fullmatch(r"""((?:"[^"]*"|\([^)]*\)|[^=])++)=(.*)""", entry, re.DOTALL)
        if match is None:
            raise whyso.CaseError(
                f"{option} {entry} has no value", hint=f"write {option} {entry or 'NAME'}=VALUE"
            )
        name, text = match[1].strip(), match[2].strip()
        value: object = None if text == "null" else text
        if text.startswith(("[", "{")):
            value = whyso.parse_case(f'{{"": {text}}}', f"{option} {name}")[""]
        if typed.setdefault(name, value) != value:
            raise whyso.CaseError(f"{name} is given twice, with different values", hint="keep one of them")
    return typed
