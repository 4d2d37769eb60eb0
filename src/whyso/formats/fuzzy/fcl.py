"""The reader of the Fuzzy Control Language of IEC 61131-7, and of fuzzylite's and jFuzzyLogic's dialects."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from whyso.formats.fuzzy.controller import Block, Controller, Variable
from whyso.formats.fuzzy.rules import read_number_or_variable, read_rule
from whyso.formats.fuzzy.spellings import (
    CONJUNCTION_CLASSES,
    DISJUNCTION_CLASSES,
    DUALS,
    choose,
    is_from_fuzzylite,
)
from whyso.formats.fuzzy.terms import FUZZYLITE_FORMS, Form, fixed_parameters, outline_of, read_term
from whyso.formats.fuzzy.tokens import NAME, TOKEN, Tokens
from whyso.language.draft import Draft, Text
from whyso.language.errors import ModelError, listed
from whyso.language.expressions import Apply, Expression, walk
from whyso.language.fuzzy import OVER_RANGE
from whyso.language.limits import Limits
from whyso.language.model import FuzzyTerm, Operators
from whyso.language.source import Source, Span

# A comment that is never closed runs to the end, where the missing END_FUNCTION_BLOCK is reported.
LEXICON = re.compile(rf"\(\*(?s:.*?)(?:\*\)|\Z)|/\*(?s:.*?)(?:\*/|\Z)|(?://|#).*+|{TOKEN}")

FORMS = FUZZYLITE_FORMS | {
    "trian": Form("triangle"),
    "trape": Form("trapezoid"),
    "gauss": Form("gaussian"),
    "gauss2": Form("gaussian_product"),
    "gbell": Form("bell", (2, 0, 1)),
    "sigm": Form("sigmoid", (1, 0)),
}
CONJUNCTIONS = {
    "MIN": "min",
    "PROD": "product",
    "BDIF": "bounded",
    "EPROD": "einstein",
    "HPROD": "hamacher",
    **CONJUNCTION_CLASSES,
    "NONE": "",
}
DISJUNCTIONS = {
    "MAX": "max",
    "ASUM": "probor",
    "BSUM": "bounded",
    "ESUM": "einstein",
    "HSUM": "hamacher",
    # The standard divides the whole sum by its highest point, which moves no defuzzifier's answer.
    "NSUM": "sum",
    "SUM": "sum",
    "PROBOR": "probor",
    **DISJUNCTION_CLASSES,
    "NONE": "",
}
METHODS = {
    "COG": "centroid",
    **dict.fromkeys(("COGS", "COGF"), "weighted_average"),
    "COGSS": "weighted_sum",
    "COA": "bisector",
    "LM": "smallest_of_maximum",
    "RM": "largest_of_maximum",
    **dict.fromkeys(("MM", "MOM"), "mean_of_maximum"),
}
NUMERIC_TYPES = dict.fromkeys(
    ("REAL", "LREAL", "INT", "SINT", "DINT", "LINT", "UINT", "USINT", "UDINT", "ULINT")
)
SECTIONS = ("var_input", "var_output", "var", "fuzzify", "defuzzify", "ruleblock")
OF_INPUT = ("term", "range", "lock", "enabled")
OF_OUTPUT = (*OF_INPUT, "method", "default", "accu")
OF_BLOCK = ("rule", "and", "or", "act", "accu", "enabled")


def parse(source: Source, limits: Limits) -> Draft:
    return Reader(source).function_block().draft()


class Reader:
    """Stops at the first fault, since a statement may span lines and need not end in a semicolon."""

    def __init__(self, source: Source) -> None:
        self.tokens = Tokens(Span(source, 0, len(source.text)), LEXICON, "file")
        self.controller = Controller(source)
        self.from_fuzzylite = is_from_fuzzylite(source)
        self.disjunctions = DISJUNCTIONS | ({"NSUM": "bounded"} if self.from_fuzzylite else {})
        self.described: dict[str, Span] = {}
        self.singletons: set[Span] = set()
        self.accumulations: list[tuple[Block, str, Span]] = []
        self.without_accumulation: list[tuple[Block, Span]] = []

    def function_block(self) -> Controller:
        tokens = self.tokens
        if not tokens.accept("function_block"):
            raise tokens.unexpected("FUNCTION_BLOCK", "a Fuzzy Control Language file starts with that word")
        self.controller.title = self._heading((*SECTIONS, "end_function_block"))
        for section in self._statements((*SECTIONS, "option", "options"), "end_function_block"):
            if section.text == "ruleblock":
                self._rule_block(section.span)
            elif section.text.endswith("fuzzify"):
                self._description(section.text)
            elif section.text.startswith("var"):
                self._declarations(section.text)
            elif not tokens.accept("end_option", "end_options"):
                hint = "its settings belong to one manufacturer; delete it if the answers do not depend on it"
                raise ModelError("whyso cannot follow an OPTION block", section.span, hint)
        tokens.finish("whyso reads one function block from a file; give each a file of its own")
        self._share_accumulations()
        for variable in self.controller.variables.values():
            self._place_singletons(variable)
            if variable.defuzzifier in OVER_RANGE and variable.range == (-math.inf, math.inf):
                variable.range = _extent(variable.terms)
        return self.controller

    def _heading(self, followers: tuple[str, ...]) -> Text | None:
        """A block's name, which may be left out. Some programs put spaces or hyphens in it."""
        tokens, first = self.tokens, self.tokens.span
        name = None
        while (NAME.match(tokens.key) or tokens.key == "-") and tokens.key not in followers:
            if name and tokens.span.line != first.line:
                break
            tokens.take()
            name = tokens.since(first)
        return name and Text(name.text, name)

    def _statements(self, keywords: tuple[str, ...], end: str) -> Iterator[Text]:
        """The keyword of each statement up to `end`, in small letters. The caller reads the rest of it."""
        tokens = self.tokens
        while not tokens.accept(end):
            if tokens.key in keywords:
                yield Text(tokens.key, tokens.take().span)
            elif not tokens.accept(";"):
                wanted = f"{listed(map(str.upper, keywords))} or {end.upper()}"
                raise tokens.unexpected(wanted, "check the statement before, and that each comment is closed")

    def _declarations(self, section: str) -> None:
        tokens = self.tokens
        hint = "declare each variable as speed : REAL; and close the list with END_VAR"
        while not tokens.accept("end_var"):
            names = [tokens.name("a variable", hint)]
            while tokens.accept(","):
                names.append(tokens.name("a variable", hint))
            tokens.expect(":", hint)
            choose(tokens.name("a type", hint), NUMERIC_TYPES, "type of fuzzy variable")
            initial = tokens.constant() if tokens.accept(":=") else None
            tokens.accept(";")
            # jFuzzyLogic lets a range follow a declaration. A variable may be called range too.
            extent = (-math.inf, math.inf)
            if tokens.following == ":=" and tokens.accept("range"):
                tokens.take()
                extent = self._range()
                tokens.accept(";")
            for name in names:
                variable = self.controller.declare(name, is_input=section == "var_input")
                variable.range = extent
                # A local variable keeps its first value. An input is asked for all the same.
                variable.default = initial if section == "var" else None

    def _description(self, section: str) -> None:
        name = self.tokens.name("a variable")
        variable = self.controller.find(*name)
        if variable.is_input != (section == "fuzzify"):
            cause = f"{variable.name} is {'an' if variable.is_input else 'no'} input"
            raise ModelError(cause, name.span, "whyso reads FUZZIFY for inputs and DEFUZZIFY for the rest")
        if earlier := self.described.get(variable.name):
            raise ModelError(
                f"{variable.name} already has its terms, at {earlier.place}", name.span, "keep one block"
            )
        self.described[variable.name] = name.span
        for keyword in self._statements(OF_INPUT if variable.is_input else OF_OUTPUT, f"end_{section}"):
            if keyword.text == "term":
                variable.terms.append(self._term())
            else:
                self.tokens.accept(":", ":=")
                self._setting(variable, keyword.text)

    def _setting(self, variable: Variable, keyword: str) -> None:
        tokens = self.tokens
        first = tokens.span
        if keyword == "range":
            variable.range = self._range()
        elif keyword == "default":
            if has_number := tokens.key != "nc":
                variable.set_default(tokens.number(), tokens.since(first))
            if not has_number or tokens.accept("|"):
                variable.keeps_previous = tokens.span
                tokens.expect("nc", "write a number, or NC for no change")
        elif keyword == "lock":
            while tokens.key in ("range", "previous", "|"):
                variable.clamped |= tokens.key == "range"
                variable.keeps_previous = tokens.span if tokens.key == "previous" else variable.keeps_previous
                tokens.take()
        elif keyword == "method":
            variable.defuzzifier = choose(tokens.name("a method"), METHODS, "defuzzifier")
        elif keyword == "accu":
            variable.aggregation = choose(tokens.name("a method"), self.disjunctions, "accumulation")
        else:
            self._enabled()

    def _range(self) -> tuple[float, float]:
        tokens, hint = self.tokens, "write RANGE := (0 .. 10);"
        tokens.expect("(", hint)
        low = tokens.number()
        tokens.expect("..", hint)
        high = tokens.number()
        tokens.expect(")", hint)
        return low, high

    def _enabled(self) -> None:
        if not self.tokens.accept("true"):
            raise ModelError(
                "whyso can follow only ENABLED : TRUE", self.tokens.span, "delete what is disabled"
            )

    def _term(self) -> FuzzyTerm:
        tokens = self.tokens
        hint = "write TERM low := (0, 1) (5, 0);"
        name, first = tokens.name("the name of a term", hint)
        tokens.expect(":=", hint)
        if tokens.key == "(":
            pairs: list[Expression] = []
            while tokens.accept("("):
                pairs.append(read_number_or_variable(tokens))
                tokens.expect(",", hint)
                pairs.append(read_number_or_variable(tokens))
                tokens.expect(")", hint)
                tokens.accept(",")
            return FuzzyTerm(name, "points", tuple(pairs), tokens.since(first))
        if tokens.at_number() or (NAME.match(tokens.key) and tokens.following == ";"):
            singleton = FuzzyTerm(name, "", (read_number_or_variable(tokens),), tokens.since(first))
            self.singletons.add(singleton.span)
            return singleton
        term = read_term(name, first, tokens, FORMS)
        for part in () if self.from_fuzzylite else walk(*term.parameters):
            if (
                isinstance(part, Apply)
                and part.operator == "log"
                and part.span.text.lower().startswith("log")
            ):
                raise ModelError("programs differ on the base of log", part.span, "write ln or log10")
        return term

    def _rule_block(self, heading: Span) -> None:
        tokens, block = self.tokens, Block()
        self._heading((*OF_BLOCK, "end_ruleblock"))
        chosen = dict.fromkeys(("and", "or", "act"), "")
        for keyword, _ in self._statements(OF_BLOCK, "end_ruleblock"):
            if keyword == "rule":
                tokens.name("the number of the rule", "write RULE 1 : IF ... THEN ...;")
                tokens.expect(":", "write RULE 1 : IF ... THEN ...;")
                block.rules.append(read_rule(tokens))
                continue
            tokens.expect(":", "write a setting as AND : MIN;")
            if keyword == "enabled":
                self._enabled()
                continue
            word = tokens.name("a method")
            if keyword == "accu":
                self.accumulations.append((block, choose(word, self.disjunctions, "accumulation"), word.span))
            else:
                # Between two degrees, the normalised sum is the bounded one.
                choices = DISJUNCTIONS | {"NSUM": "bounded"} if keyword == "or" else CONJUNCTIONS
                chosen[keyword] = choose(word, choices, f"{keyword.upper()} method")
        # The standard pairs AND with OR by De Morgan's law, so either one settles the other.
        conjunction = chosen["and"] or next(
            (both for both, either in DUALS.items() if either == chosen["or"]), ""
        )
        block.operators = Operators(conjunction, chosen["or"] or DUALS.get(conjunction, ""), chosen["act"])
        self.controller.blocks.append(block)
        if not (self.from_fuzzylite or (self.accumulations and self.accumulations[-1][0] is block)):
            self.without_accumulation.append((block, heading))

    def _share_accumulations(self) -> None:
        """The standard chooses accumulation in a rule block, for the outputs that it concludes.

        It requires an ACCU. jFuzzyLogic does not, and sums the rules of a block that has none.
        """
        set_in_defuzzify = {name for name, each in self.controller.variables.items() if each.aggregation}
        for block, aggregation, span in self.accumulations:
            for variable in self._concluded(block):
                if variable.aggregation not in ("", aggregation):
                    cause = f"{variable.name} is accumulated in another way elsewhere"
                    raise ModelError(cause, span, "choose one ACCU for all the rules about it")
                variable.aggregation = aggregation
        for block, span in self.without_accumulation:
            for variable in self._concluded(block):
                if variable.aggregation not in ("", "sum") and variable.name not in set_in_defuzzify:
                    cause = f"with no ACCU this block sums its rules about {variable.name}, unlike another"
                    raise ModelError(cause, span, "give it the same ACCU")
                variable.aggregation = variable.aggregation or "sum"

    def _concluded(self, block: Block) -> Iterator[Variable]:
        for rule in block.rules:
            yield from (self.controller.find(each.atom.name, each.atom.span) for each in rule.conclusions)

    def _place_singletons(self, variable: Variable) -> None:
        """A singleton is a value to be averaged, or else a term of no width."""
        if variable.defuzzifier == "centroid" and all(
            term.span in self.singletons for term in variable.terms
        ):
            variable.defuzzifier = "weighted_average"
        # In fuzzylite's inputs, a number alone is a constant degree.
        if variable.defuzzifier.endswith("maximum") or (variable.is_input and not self.from_fuzzylite):
            variable.terms = [
                term._replace(shape="triangle", parameters=term.parameters * 3)
                if term.span in self.singletons
                else term
                for term in variable.terms
            ]


def _extent(terms: list[FuzzyTerm]) -> tuple[float, float]:
    """Without a RANGE, an output reaches as far as its terms are drawn. A Gaussian is drawn to 4 sd."""
    places: list[float] = []
    for term in terms:
        if outline := outline_of(term):
            places += outline[::2]
        elif term.shape == "gaussian" and (numbers := fixed_parameters(term)):
            places += [numbers[0] - 4 * numbers[1], numbers[0] + 4 * numbers[1]]
        else:
            return -math.inf, math.inf
    return min(places, default=-math.inf), max(places, default=math.inf)
