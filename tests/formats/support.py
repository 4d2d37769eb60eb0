"""Loading small models, and showing what they became."""

from pathlib import Path

import pytest

from whyso.formats import read_text
from whyso.language.errors import ModelError
from whyso.language.expressions import Aggregate, Atom, Constant, Variable
from whyso.language.limits import Limits
from whyso.language.types import written

MODELS = Path(__file__).parent / "models"
LIMITS = Limits()


def load(text, name="m.kb"):
    return read_text(text, name, LIMITS)


def complaint(text, name="m.kb"):
    with pytest.raises(ModelError) as caught:
        load(text, name)
    return str(caught.value)


def form(expression):
    """An expression in prefix form, with a tick before each symbol."""
    if isinstance(expression, Constant):
        return f"'{expression.value}" if isinstance(expression.value, str) else written(expression.value)
    if isinstance(expression, Variable):
        return "_" if expression.anonymous else expression.name
    if isinstance(expression, Atom):
        arguments = ", ".join(map(form, expression.arguments))
        return f"{expression.name}({arguments})" if arguments else expression.name
    if isinstance(expression, Aggregate):
        terms = " ".join(map(form, expression.terms))
        return f"({expression.function} {terms} where {form(expression.condition)})"
    return f"({expression.operator} {' '.join(map(form, expression.operands))})"


def bad_programs(path):
    """The cases of a file in which `=== title` starts a program, and `---` all that is said of it."""
    cases = []
    for case in path.read_text(encoding="utf-8").split("=== ")[1:]:
        title, _, rest = case.partition("\n")
        program, _, message = rest.partition("---\n")
        cases.append(pytest.param(program, message.rstrip("\n"), id=title))
    return cases
