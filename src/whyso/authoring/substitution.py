"""When a rename is safe without loading the model again.

The loader treats alike all words that are not the language's own. So a model reads as before if every
occurrence of one such word becomes another, which it does not have yet.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from whyso.authoring.analysis import Analysis
from whyso.authoring.files import is_kb
from whyso.authoring.renaming import KEYWORDS, Replacement
from whyso.formats.kb.conclusions import MEASURES
from whyso.formats.kb.declarations import AIMS, WORDING_OPTIONS
from whyso.formats.kb.fuzzy import FUZZY_OPTIONS
from whyso.formats.kb.lexer import CONTINUATIONS, tokenize
from whyso.language.checks.signatures import BUILT_IN
from whyso.language.expressions import DISTRIBUTIONS
from whyso.language.fuzzy import CHOICES, HEDGES, SHAPES
from whyso.language.types.notation import Reading

OWN_WORDS = KEYWORDS.union(
    *(AIMS, BUILT_IN, CONTINUATIONS, DISTRIBUTIONS, FUZZY_OPTIONS, HEDGES, MEASURES, SHAPES, WORDING_OPTIONS),
    *(Reading._fields, *CHOICES.values()),
    """all ascending because by date descending duration exact except from had infinity knowing levels months
    network nullable number of one ordered page pattern text time to unknown value whole""".split(),  # noqa: SIM905
)
"""Those with a meaning in some place. A test looks for any other that the parser has."""


def is_substitution(model: Analysis, edits: Sequence[Replacement]) -> bool:
    """Whether the edits only put a new word for every occurrence of another. Other edits may be safe too."""
    vocabulary, spellings = model.vocabulary, {edit.span.text for edit in edits}
    # Only `.kb` files are searched here, and a table's heading or another format could have either word.
    if len(spellings) != 1 or model.problems or vocabulary.unlike_names or not all(map(is_kb, model.stamps)):
        return False
    old, new = spellings.pop(), edits[0].text
    # Where the old word had a meaning of its own, it is no mention, and so it fails the count below.
    if old.casefold() in KEYWORDS | DISTRIBUTIONS or new.casefold() in OWN_WORDS:
        return False
    if model.mentions.has_implied(old):
        return False
    for word in (old, new):
        if not re.fullmatch(r"[^\W\d_]\w*", word) or word[0].isupper() or vocabulary.symbols.matches(word):
            return False
        # An edit proves nothing: a word that another model reads as a name may be a function in this one.
        mentions = model.mentions_of(word, "attribute") + model.mentions_of(word, "rule")
        counts = Counter([each.span.source for each in mentions])
        if any(_occurrences(word, source.text) != counts[source] for source in model.sources):
            return False
    return True


def _occurrences(word: str, text: str) -> int:
    """In any letter case. Comments do not count, and quoted text only from its first brace to its last."""
    word = word.casefold()
    lines = [line for line in text.casefold().split("\n") if word in line]
    code = "\n".join(_code(line) if '"' in line or "#" in line else line for line in lines)
    return len(re.findall(rf"(?<!\w){re.escape(word)}(?!\w)", code))


def _code(line: str) -> str:
    return " ".join(
        text[text.find("{") : text.rfind("}") + 1].replace("\\n", " ") if kind == "text" else text
        for kind, text in ((token.kind, token.text) for token in tokenize(line))
    )
