"""Names in braces, in sentences and in concluded text such as `then greeting = "Dear {name}"`.

Braces around an argument or an attribute show its value. A near miss of one is an error.
Other braces are text.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import Vocabulary, nearest, shortenings
from whyso.language.draft import DraftRule, Statement, Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Apply, Atom, Constant, Expression, Variable, variables_in
from whyso.language.model import Conclusion

# The least similarity, from 0 to 1, at which two words that differ by several letters are a near miss.
NEAR = 0.8
SHORTEST_NEAR_MISS = 3


def checked_text(text: Text, variables: Collection[str], vocabulary: Vocabulary) -> str:
    """A sentence, with each `{name}` spelt exactly."""
    if "{" not in text.text:
        return text.text
    pieces = _pieces(text, variables, vocabulary)
    return "".join(str(each.value) if isinstance(each, Constant) else f"{{{each.name}}}" for each in pieces)


def open_templates(statements: list[Statement], vocabulary: Vocabulary, problems: Problems) -> None:
    """Turn each concluded text that shows values into the operator `text`."""
    for place, rule in enumerate(statements):
        if isinstance(rule, DraftRule) and any(_has_braces(each.value) for each in rule.conclusions):
            with problems:
                opened = tuple(_opened(conclusion, rule, vocabulary) for conclusion in rule.conclusions)
                statements[place] = rule._replace(conclusions=opened)


def _has_braces(value: Expression) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, str) and "{" in value.value


def _opened(conclusion: Conclusion, rule: DraftRule, vocabulary: Vocabulary) -> Conclusion:
    text, span = conclusion.value, conclusion.value.span
    subject = vocabulary.attributes.get(vocabulary.names.respell(conclusion.atom.name))
    # A value that a type lists is taken as it stands.
    if not isinstance(text, Constant) or subject is None or subject.type.values:
        return conclusion
    variables = variables_in(conclusion.atom, *filter(None, [rule.condition]))
    pieces = tuple(_pieces(Text(str(text.value), span), variables, vocabulary))
    return conclusion if len(pieces) == 1 else conclusion._replace(value=Apply("text", pieces, span))


def _pieces(
    text: Text, variables: Collection[str], vocabulary: Vocabulary
) -> Iterator[Constant | Variable | Atom]:
    """Plain text and names in turn, starting and ending with text."""
    end = 0
    for match in re.finditer(r"\{([^{}]+)\}", text.text):
        word, span = match[1].strip(), text.span
        if (offset := span.text.find(match[0])) >= 0:
            span = span._replace(start=span.start + offset, end=span.start + offset + len(match[0]))
        names = [word] if word in variables else vocabulary.names.matches(word)
        if len(names) == 1:
            inner = span._replace(start=span.start + 1, end=span.end - 1)
            yield Constant(text.text[end : match.start()], text.span)
            yield Variable(word, inner) if word in variables else Atom(names[0], (), inner)
            end = match.end()
        elif word.casefold() not in vocabulary.doubtful:
            if meant := _meant(word, [*vocabulary.attributes, *variables]):
                cause = f"{match[0]} is neither an argument nor an attribute"
                raise ModelError(cause, span, f"did you mean {{{meant}}}?")
    yield Constant(text.text[end:], text.span)


def _meant(word: str, names: Collection[str]) -> str | None:
    """The name that the inside of some braces is a near miss of."""
    # A name with arguments, a format or arithmetic after it: {wage(P)}, {amount:.2f}, {amount * 2}.
    if start := re.match(r"(\w+)(?:\(|:\S|\s+[-+*/]\s|[+*/])", word):
        word = start[1]
    elif not re.fullmatch(r"[\w -]+", word):
        return None
    if near := nearest(word, names, NEAR):
        return near
    if len(word) < SHORTEST_NEAR_MISS:
        return None
    slips = shortenings(word)
    return next((name for name in names if len(name) == len(word) and slips & shortenings(name)), None)
