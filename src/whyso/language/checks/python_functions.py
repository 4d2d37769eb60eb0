"""Adding the functions that the caller hands to `load` to the names of a model."""

from __future__ import annotations

from collections.abc import Mapping

from whyso.language.checks.problems import Problems
from whyso.language.checks.vocabulary import Vocabulary
from whyso.language.errors import Error
from whyso.language.model import Functions
from whyso.language.python_functions import PythonFunction
from whyso.language.types import WORD


def adopt(functions: Functions, vocabulary: Vocabulary, problems: Problems) -> tuple[PythonFunction, ...]:
    if not isinstance(functions, Mapping):
        raise Error("functions must map names to functions", hint='write functions={"name": function}')
    for name, function in functions.items():
        if not isinstance(name, str) or not WORD.fullmatch(name):
            raise Error(f"{name!r} cannot be the name of a function", hint="use letters, digits and _")
        if not callable(function):
            raise Error(
                f'"{name}" is a {type(function).__name__}, not a function', hint="pass it without calling it"
            )
        for taken in vocabulary.names.matches(name):
            span = vocabulary.attributes[taken].span
            problems.add(f"{taken} is also the name of a Python function", span, "rename one of the two")
        vocabulary.functions[name] = PythonFunction(name, function, vocabulary.symbols)
    return tuple(vocabulary.functions.values())
