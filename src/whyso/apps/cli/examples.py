"""`whyso examples`: list the examples that are installed with whyso, or copy one out."""

from __future__ import annotations

import re
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from whyso.formats.output import atomic_output
from whyso.language.errors import Error, suggestion

INDEX = "README.md"


def run(arguments: Namespace) -> int:
    installed = {file.name: file.read_bytes() for file in (files("whyso.apps.cli") / "bundled").iterdir()}
    index = installed.pop(INDEX).decode()
    if arguments.name is None:
        _list(index)
    else:
        _copy(_with_companions(_find(arguments.name, installed), installed), Path(arguments.output))
    return 0


def _list(index: str) -> None:
    rows = re.findall(r"(?m)^\| \[([^]]+)\]\S+ \| (.*) \|\s*$", index)
    width = max(len(name) for name, _ in rows)
    for name, description in rows:
        plain = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", description).replace("**", "")
        print(f"{name:{width}}  {plain}")
    print("\nCopy one to this folder with: whyso examples refund")


def _find(wanted: str, installed: dict[str, bytes]) -> str:
    for name in installed:
        if wanted.casefold() in (name, Path(name).stem):
            return name
    hint = suggestion(wanted, (Path(name).stem for name in installed)) or "list them with: whyso examples"
    raise Error(f'there is no example "{wanted}"', hint=hint)


def _with_companions(name: str, installed: dict[str, bytes]) -> dict[str, bytes]:
    """The example, and the files that it uses."""
    return {
        other: content
        for other, content in installed.items()
        if other == name or f'"{other}"'.encode() in installed[name]
    }


def _copy(contents: dict[str, bytes], folder: Path) -> None:
    for name, content in contents.items():
        path = folder / name
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            raise Error(f"{path} exists, and differs from the example", hint="name another folder with -o")
    for name, content in contents.items():
        with atomic_output(folder / name) as stream:
            stream.write(content)
        print(f"wrote {folder / name}")
