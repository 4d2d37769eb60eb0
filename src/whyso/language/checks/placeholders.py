"""Braces in sentences, and in concluded text such as `then greeting = "Dear {name}"`.

Braces around an argument, an attribute or an expression of them show its value. A near miss of one is an
error. Other braces are text.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from whyso.language.checks.mixtures import Mixing
from whyso.language.checks.problems import Problems
from whyso.language.checks.resolver import Resolver
from whyso.language.checks.signatures import BUILT_IN
from whyso.language.checks.variables import check_variables
from whyso.language.checks.vocabulary import GrowingVocabulary, Vocabulary, shortenings
from whyso.language.checks.words import is_truth
from whyso.language.draft import Draft, DraftRule, Text
from whyso.language.errors import ModelError, nearest
from whyso.language.expressions import (
    Aggregate,
    Apply,
    Atom,
    Constant,
    Expression,
    Variable,
    arms,
    exposed_variables,
    is_apply,
    variables_in,
    walk,
)
from whyso.language.model import Conclusion
from whyso.language.sentences import Insert, Sentence, braces_in
from whyso.language.source import Span

# The least similarity, from 0 to 1, at which two words that differ by several letters are a near miss.
NEAR = 0.8
SHORTEST_NEAR_MISS = 3


def checked_text(text: Text, variables: Collection[str], vocabulary: GrowingVocabulary) -> str:
    """A sentence, with each `{name}` spelt exactly. `resolve_sentences` checks the expressions in it."""
    # Braces in a file of another format are text.
    has_braces = "{" in text.text and text.span.source in vocabulary.braced
    pieces = list(_pieces(text, variables, vocabulary)) if has_braces else []
    if len(pieces) <= 1:
        return text.text
    vocabulary.sentences.append(Sentence.of(pieces))
    return vocabulary.sentences[-1]


def resolve_sentences(vocabulary: GrowingVocabulary, problems: Problems) -> None:
    for sentence in vocabulary.sentences:
        with problems:
            sentence.pieces = tuple(
                each if isinstance(each, str) else _resolved(each, vocabulary) for each in sentence.pieces
            )


def _resolved(insert: Insert, vocabulary: GrowingVocabulary) -> Insert:
    written = insert.expression
    if isinstance(written, Atom) and not written.arguments:
        attribute = vocabulary.named(written)
        # Such a name never has a value, and reads as itself.
        if attribute and (attribute.parameters or vocabulary.is_never_valued(attribute)):
            return insert
    vocabulary.add_quoted(_quoted_in(written))
    resolved = Resolver(vocabulary, [written]).shown(written)
    check_variables([resolved], vocabulary, set(exposed_variables(written)))
    return insert._replace(expression=Mixing(vocabulary.attributes).goal(resolved))


def _quoted_in(expression: Expression) -> list[str]:
    return [
        part.value for part in walk(expression) if isinstance(part, Constant) and isinstance(part.value, str)
    ]


def open_templates(draft: Draft, vocabulary: GrowingVocabulary, problems: Problems) -> None:
    """Turn each concluded text that shows values into the operator `text`."""
    if not any("{" in source.text for source in vocabulary.braced):
        return
    for place, rule in enumerate(draft.statements):
        if isinstance(rule, DraftRule) and any("{" in each.value.span.text for each in rule.conclusions):
            with problems:
                opened = tuple(_opened(each, rule, draft, vocabulary) for each in rule.conclusions)
                draft.statements[place] = rule._replace(conclusions=opened)


def _opened(
    conclusion: Conclusion, rule: DraftRule, draft: Draft, vocabulary: GrowingVocabulary
) -> Conclusion:
    def opened(value: Expression, variables: Collection[str]) -> Expression:
        """Text that is compared, or is the argument of an attribute, is no part of the result, and stays."""
        if isinstance(value, Constant) and isinstance(value.value, str):
            pieces = list(_pieces(Text(value.value, value.span), variables, vocabulary))
            operands = [Constant(p, value.span) if isinstance(p, str) else p.expression for p in pieces]
            draft.quoted += [text for inserted in operands[1::2] for text in _quoted_in(inserted)]
            return Apply("text", tuple(operands), value.span) if len(pieces) > 1 else value
        if isinstance(value, Aggregate):
            inner = [*variables, *variables_in(value.condition)]
            return value._replace(terms=(opened(value.terms[0], inner), *value.terms[1:]))
        if isinstance(value, Atom) and vocabulary.as_call(value) is not value:
            return value._replace(arguments=tuple(opened(each, variables) for each in value.arguments))
        if is_apply(value, "[]", "{}"):
            return value._replace(operands=tuple(opened(each, variables) for each in value.operands))
        if is_apply(value, "if"):
            pairs = ((condition, opened(branch, variables)) for condition, branch in arms(value))
            return value._replace(operands=tuple(part for pair in pairs for part in pair if part is not None))
        return value

    subject = vocabulary.attributes.get(vocabulary.names.respell(conclusion.atom.name))
    # A value that a type lists is taken as it stands, and so is text in a file of another format.
    if subject is None or subject.type.values or conclusion.value.span.source not in vocabulary.braced:
        return conclusion
    variables = variables_in(conclusion.atom, *filter(None, [rule.condition]))
    return conclusion._replace(value=opened(conclusion.value, variables))


def _pieces(text: Text, variables: Collection[str], vocabulary: GrowingVocabulary) -> Iterator[str | Insert]:
    """Plain text and what is shown in turn, starting and ending with text."""
    end, parsed = 0, vocabulary.braced.get(text.span.source, {})
    # The same braces may stand twice, so each search of the source goes on from the last.
    written, searched = text.span.text, 0
    for start, inside in braces_in(text.text):
        if start < end:
            continue
        span, expression = text.span, None
        for spelling in (inside, inside.replace("\\", "\\\\").replace('"', '\\"')):
            if (offset := written.find(f"{{{spelling}}}", searched)) >= 0:
                first, searched = text.span.start + offset, offset + 1
                span, expression = (
                    span._replace(start=first, end=first + len(spelling) + 2),
                    parsed.get(first),
                )
                break
        if insert := _insert(inside.strip(), expression, span, variables, vocabulary):
            yield from (text.text[end:start], insert)
            end = start + len(inside) + 2
    yield text.text[end:]


def _insert(
    inside: str, expression: Expression | None, span: Span, variables: Collection[str], vocabulary: Vocabulary
) -> Insert | None:
    """What a pair of braces shows, or None if they are text."""
    inner = span._replace(start=span.start + 1, end=span.end - 1)
    if inside in variables:
        return Insert(Variable(inside, inner), inside)
    if len(names := vocabulary.names.matches(inside)) == 1:
        return Insert(Atom(names[0], (), inner), names[0])
    if expression and not isinstance(expression, Variable) and _is_meant(expression, variables, vocabulary):
        for name in exposed_variables(expression):
            if name not in variables:
                hint = (
                    f"the variables here are {', '.join(variables)}"
                    if variables
                    else "use a value in its place"
                )
                raise ModelError(f"nothing says what {name} stands for in {{{inside}}}", span, hint)
        return Insert(expression, inside)
    key = f"{{{inside}}}", *variables
    if (
        key not in vocabulary.unlike_names
        and inside.casefold() not in vocabulary.doubtful
        and "{" not in inside
    ):
        _refuse_near_miss(inside, span, [*vocabulary.attributes, *variables])
        vocabulary.unlike_names.add(key)
    return None


def _is_meant(expression: Expression, variables: Collection[str], vocabulary: Vocabulary) -> bool:
    """Whether it speaks of this model, unlike `{1, 2}`, `{sum(A1)}` or `{name or nickname}`."""
    inside = list(walk(expression))
    local = set(variables_in(expression)) - set(exposed_variables(expression))

    def is_own(part: Expression) -> bool:
        if isinstance(part, Variable):
            return part.name in variables
        return isinstance(part, Atom) and not is_call(part) and vocabulary.is_name(part.name)

    def is_call(part: Expression) -> bool:
        if isinstance(part, Atom):
            return vocabulary.as_call(part) is not part or part.name in vocabulary.functions
        return isinstance(part, Aggregate) or is_apply(part, "if")

    def is_foreign(part: Expression) -> bool:
        if isinstance(part, Variable):
            return not is_own(part) and part.name not in local
        return isinstance(part, Atom) and not (is_own(part) or is_call(part) or is_truth(part))

    if not any(map(is_foreign, inside)):
        return any(map(is_own, inside)) or is_call(expression)
    # An unknown word may be a value, as in {band = high}, but not in what reads as a phrase.
    first = next(part for part in inside if isinstance(part, Atom | Variable) or is_call(part))
    is_phrase = re.fullmatch(r"[\w -]+", expression.span.text) and not is_call(expression)
    return not is_phrase and not is_foreign(first) and any(map(is_own, inside))


def _refuse_near_miss(inside: str, span: Span, names: Collection[str]) -> None:
    if meant := _meant(inside, names):
        raise ModelError(
            f"{{{inside}}} is neither an argument nor an attribute", span, f"did you mean {{{meant}}}?"
        )
    if not (call := re.match(r"(\w+)\(", inside)):
        return
    words = re.findall(r"[^\W\d]\w*", inside[call.end() :])
    function = call[1] if call[1] in BUILT_IN else nearest(call[1], BUILT_IN, NEAR)
    near = {word: name for word in words if (name := _meant(word, names))}
    if function and near:
        slips = [name for word, name in {call[1]: function, **near}.items() if word != name]
        hint = (
            f'did you mean "{slips[0]}"?'
            if slips
            else 'check its brackets, and write each quote in it as \\"'
        )
        raise ModelError(f"{{{inside}}} cannot be worked out", span, hint)


def _meant(word: str, names: Collection[str]) -> str | None:
    """The name that the inside of some braces is a near miss of."""
    # A name with arguments, a format or arithmetic after it: {wag(P)}, {amount:.2f}, {amout * 2}.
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
