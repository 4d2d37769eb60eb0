"""What every learner gives back, and the parts of a file that they all write alike."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, NamedTuple, ParamSpec, TypeAlias, TypeVar

from whyso.formats.kb_text import LINE_WIDTH, Speller, cannot_name, cannot_spell, comment, quoted
from whyso.formats.loader import suffix_of
from whyso.formats.output import refuse_source, write_text
from whyso.language.errors import CaseError, Error, listed, suggestion
from whyso.language.types import YES_NO, Listed, Text, shown
from whyso.tables.sources import recording

if TYPE_CHECKING:
    from whyso.api import KnowledgeBase
    from whyso.learn.chances.model_text import Fitted
    from whyso.learn.features import Feature
    from whyso.verify.validation.report import Validation

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", "Learned", "Fitted")
Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage of the work, and how much of that is done, from 0 to 1."""


def unwatched(stage: str, share: float) -> None:
    """The `Progress` that shows nothing."""


class Learned(NamedTuple):
    """Knowledge that was learned from a table."""

    text: str
    """The knowledge, as a `.kb` file."""
    report: Sequence[str] = ()
    """Lines that say what was found, and how well it fits the table."""
    notes: Sequence[str] = ()
    """What was left out or assumed."""
    drools: Callable[[], str] | None = None
    """Makes the same rules as DRL, where that is possible."""
    moved: Callable[[str], str] | None = None
    """Makes the text as it must read in a given folder, if it names other files."""
    sources: frozenset[str] = frozenset()
    """The files that were read, which `save` will not replace."""
    validation: Validation | None = None
    """With `folds`, how it did on the rows that were held out."""

    def load(self) -> KnowledgeBase:
        """The learned model, ready to query."""
        from whyso.api import loads

        return loads(self.moved(".") if self.moved else self.text, "learned.kb")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.kb`, `.drl` for rules, or for a network any format that `KnowledgeBase.save` writes."""
        refuse_source(path, self.sources)
        suffix = suffix_of(os.fspath(path))
        if suffix == ".kb":
            write_text(path, self.moved(os.path.dirname(path) or ".") if self.moved else self.text)
        elif suffix == ".drl" and self.drools:
            write_text(path, self.drools())
        elif suffix == ".drl":
            raise Error(
                "only rules learned from a table alone can be written as DRL", hint="write a .kb file"
            )
        elif self.drools or self.moved:
            raise Error(f'rules cannot be written as "{os.fspath(path)}"', hint="end the name in .kb or .drl")
        else:
            self.load().save(path)

    def __repr__(self) -> str:
        return f"<Learned: {self.report[0] if self.report else 'knowledge'}>"


def with_sources(learner: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a learner name in its result the files that it read."""

    @wraps(learner)
    def learn(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with recording() as paths:
            return learner(*arguments, **keywords)._replace(sources=frozenset(paths))

    return learn


def check_choice(what: str, chosen: str, choices: Collection[str]) -> None:
    if chosen not in choices:
        hint = f"{suggestion(str(chosen), choices)} Choose from {listed(choices)}.".strip()
        raise Error(f'there is no {what} "{chosen}" for this learner', hint=hint)


def check_seed(seed: int) -> None:
    if not hasattr(seed, "__index__") or seed < 0:
        raise Error(f"the seed cannot be {seed!r}", hint="give a whole number from 0")


def speller_of(features: Sequence[Feature]) -> Speller:
    for name, declared, *_ in features:
        if cannot_name(name):
            raise CaseError(f"the heading {name!r} cannot be a name in a .kb file", hint="rename the column")
        for value in declared.values:
            if isinstance(value, str) and cannot_spell(value):
                raise CaseError(f'{value!r} in the column "{name}" cannot be a value', hint="retype it")
    return Speller({feature.name: feature.type for feature in features})


def sentence(text: str) -> str:
    """Quoted, and without the braces that would show an attribute's value."""
    return quoted(" ".join(text.replace("{", "(").replace("}", ")").split()))


def in_words(name: str) -> str:
    return " ".join(name.replace("_", " ").replace("{", "(").replace("}", ")").split()) or name


def asking(feature: Feature, speller: Speller) -> list[str]:
    words = in_words(feature.name).rstrip("?")
    question = f"{words[:1].upper()}{words[1:]}?" if feature.type is YES_NO else f"What is the {words}?"
    lines = speller.declaration("ask", feature.name, question)
    if isinstance(feature.type, Text):
        lines.append(f"  help {sentence(f'The table has {listed(map(shown, feature.values))}.')}")
    if isinstance(feature.type, Listed) and feature.type.ranges:
        lines += speller.exceptions(feature.markers)
    return lines + refusing(feature, speller)


def refusing(feature: Feature, speller: Speller) -> list[str]:
    """Requirements that an input of numbers or dates is not a marker of an empty cell. They ask nothing."""
    name, words = speller.name(feature.name), in_words(feature.name)
    return [
        f"require not known({name}) or {name} != {marker}"
        f" {sentence(f'{marker} stands for an unknown {words}: leave it empty')}"
        for marker in map(speller.label, feature.markers if feature.is_measured else ())
    ]


def wrapped(pieces: Iterable[str], first: str, later: str) -> list[str]:
    """Lines that break only between pieces, with these indents."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) < LINE_WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append((later if lines else first) + piece)
    return lines


def document(remarks: Iterable[str], *paragraphs: Sequence[str]) -> str:
    """A file that opens with the remarks as comments."""
    heading = [line for remark in remarks for line in comment(remark)]
    return "\n\n".join("\n".join(lines) for lines in (heading, *paragraphs) if lines) + "\n"


def percent(part: float, whole: float) -> str:
    """Only all is 100%."""
    share = 100 * part / whole if whole else 0
    return "100%" if part == whole > 0 else f"{min(share, 99.9):.1f}%"
