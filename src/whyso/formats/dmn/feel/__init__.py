"""FEEL, the expression language of DMN: parsed, and translated to expressions of the core."""

from whyso.formats.dmn.feel.attributes import core_type, declared_type
from whyso.formats.dmn.feel.names import Names
from whyso.formats.dmn.feel.operands import (
    Closure,
    Computed,
    Items,
    Operand,
    Record,
    Scope,
    Structure,
    UntypedInput,
    is_value,
)
from whyso.formats.dmn.feel.parser import parse_expression, parse_type, parse_unary_tests
from whyso.formats.dmn.feel.translator import Translator
from whyso.formats.dmn.feel.types import (
    ANYTHING,
    BUILT_IN_TYPES,
    FeelType,
    Kind,
    common_type,
    context_of,
    list_of,
)

__all__ = [
    "ANYTHING",
    "BUILT_IN_TYPES",
    "Closure",
    "Computed",
    "FeelType",
    "Items",
    "Kind",
    "Names",
    "Operand",
    "Record",
    "Scope",
    "Structure",
    "Translator",
    "UntypedInput",
    "common_type",
    "context_of",
    "core_type",
    "declared_type",
    "is_value",
    "list_of",
    "parse_expression",
    "parse_type",
    "parse_unary_tests",
]
