"""The reader of MATLAB's fuzzy inference systems, with what Octave and fuzzylite add to the format."""

from __future__ import annotations

import re

from whyso.formats.fuzzy.controller import Block, Controller, Variable
from whyso.formats.fuzzy.formulas import HINT, read_formula
from whyso.formats.fuzzy.rules import Proposition, Rule, joined
from whyso.formats.fuzzy.spellings import choose, is_from_fuzzylite
from whyso.formats.fuzzy.terms import Form, make_term, outline_of, parameter_names, rescaled
from whyso.formats.fuzzy.tokens import Tokens, constant, lines, split, trimmed
from whyso.language.checks.problems import Problems
from whyso.language.draft import Draft, Text
from whyso.language.errors import ModelError
from whyso.language.expressions import Expression
from whyso.language.fuzzy import WEIGHTED
from whyso.language.limits import Limits
from whyso.language.model import FuzzyTerm, Operators
from whyso.language.source import Source, Span
from whyso.language.types.base import quoted

FORMS = {
    "trimf": Form("triangle"),
    "trapmf": Form("trapezoid"),
    "gaussmf": Form("gaussian", (1, 0)),
    "gauss2mf": Form("gaussian_product", (1, 0, 3, 2)),
    "gbellmf": Form("bell", (2, 0, 1)),
    "sigmf": Form("sigmoid", (1, 0)),
    "dsigmf": Form("sigmoid_difference", (1, 0, 2, 3)),
    "psigmf": Form("sigmoid_product", (1, 0, 2, 3)),
    "smf": Form("s_shape"),
    "zmf": Form("z_shape"),
    "pimf": Form("pi_shape"),
    "linsmf": Form("rising"),
    "linzmf": Form("falling"),
    "rectmf": Form("rectangle"),
    "discretemf": Form("points"),
    **{f"{shape}mf": Form(shape) for shape in ("ramp", "concave", "cosine", "spike", "binary")},
    **{shape: Form(shape) for shape in ("constant", "linear", "function")},
}
CONJUNCTIONS = {
    "min": "min",
    **dict.fromkeys(("prod", "algebraic_product"), "product"),
    "bounded_difference": "bounded",
    "einstein_product": "einstein",
    "hamacher_product": "hamacher",
    "": "",
}
DISJUNCTIONS = {
    "max": "max",
    "sum": "sum",
    **dict.fromkeys(("probor", "algebraic_sum"), "probor"),
    **dict.fromkeys(("bounded_sum", "normalized_sum"), "bounded"),
    "einstein_sum": "einstein",
    "hamacher_sum": "hamacher",
    "": "",
}
DEFUZZIFIERS = {
    **dict.fromkeys(("centroid", "centroid_integral"), "centroid"),
    "bisector": "bisector",
    "mom": "mean_of_maximum",
    "som": "smallest_of_maximum",
    "lom": "largest_of_maximum",
    "wtaver": "weighted_average",
    "wtsum": "weighted_sum",
    "": "",
}
TYPES = dict.fromkeys(("mamdani", "sugeno", "takagi-sugeno", "tsukamoto", "larsen"))
SYSTEM_KEYS = (
    *("Name", "Type", "Version", "NumInputs", "NumOutputs", "NumRules", "DisableStructuralChecks"),
    *("AndMethod", "OrMethod", "ImpMethod", "AggMethod", "DefuzzMethod"),
)
VARIABLE_KEYS = ("Name", "Range", "NumMFs", "Enabled", "Default", "LockRange", "LockPrevious", "LockValid")

HEDGES = {0: (), 5: ("somewhat",), 20: ("very",), 40: ("very", "very")}
"""By the hundredths after a term's number. Octave and fuzzylite agree on these, in a condition."""
FUZZYLITE_HEDGES = HEDGES | {1: ("seldom",), 30: ("extremely",), 99: ("any",)}

CONTENT = r"(?:[^#%'\n]++|'[^'\n]*+'|')*+"
HEADING = re.compile(r"\[\s*+(system|rules|(?:input|output)\s*+[0-9]{1,6})\s*+\]", re.IGNORECASE)
TERM_KEY = re.compile(r"mf([0-9]{1,6})", re.IGNORECASE)
TERM = re.compile(r"'(.*?)'\s*+:\s*+'([^',]*+)'?\s*+,\s*+\[(.*)\]")
RULE_HINT = "write a term's number for each input, a comma, one for each output, (weight) : and 1 or 2"


class Section:
    def __init__(self, heading: Span) -> None:
        self.heading = heading
        self.lines: list[Text] = []
        self.settings: dict[str, Text] = {}
        self.terms: dict[int, Text] = {}

    def read_settings(self, keys: tuple[str, ...], problems: Problems) -> None:
        for line in self.lines:
            with problems:
                word, value = split(line, "=", "Name='speed'")
                before = len(self.settings) + len(self.terms)
                if "NumMFs" in keys and (number := TERM_KEY.fullmatch(word.text)):
                    self.terms[int(number[1])] = value
                else:
                    self.settings[choose(word, {key: key for key in keys}, "setting")] = value
                if len(self.settings) + len(self.terms) == before:
                    raise ModelError(f"{word.text} is set twice", word.span, "keep one")

    def word(self, key: str) -> Text:
        """A setting without its quotes; empty if it is not there."""
        text, span = self.settings.get(key, Text("", self.heading))
        if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
            return trimmed(span.source, span.start + 1, span.end - 1)
        return Text(text, span)

    def number(self, key: str, otherwise: float) -> float:
        if key not in self.settings:
            return otherwise
        tokens = Tokens(self.settings[key].span)
        number = tokens.number()
        tokens.finish("write one number")
        return number

    def check_count(self, key: str, found: int) -> None:
        """The counts are what shows that a file was cut short."""
        if self.number(key, found) != found:
            text, span = self.settings[key]
            raise ModelError(
                f"{key} is {text}, but the file has {found}", span, "add what is missing, or correct it"
            )


def parse(source: Source, limits: Limits) -> Draft:
    sections = _sections(source)
    controller, block, problems = Controller(source), Block(), Problems()
    system = sections.pop("system")
    rules = sections.pop("rules", Section(system.heading)).lines
    system.read_settings(SYSTEM_KEYS, problems)
    controller.title = system.word("Name")
    inputs, outputs = (
        _variables(kind, system, sections, controller, problems) for kind in ("Input", "Output")
    )
    for stray in sections.values():
        problems.add("this section is out of sequence", stray.heading, "number inputs and outputs from 1 up")
    with problems:
        block.operators = _choose_methods(system, outputs)
        system.check_count("NumRules", len(rules))
    problems.raise_if_any()
    from_fuzzylite = is_from_fuzzylite(source)
    for line in rules:
        with problems:
            block.rules.append(_rule(line, inputs, outputs, from_fuzzylite))
    problems.raise_if_any()
    controller.blocks.append(block)
    for output in outputs:
        _weigh_spikes(output)
    return controller.draft()


def _sections(source: Source) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    section = None
    for line in lines(source, CONTENT):
        if heading := HEADING.fullmatch(line.text):
            name = "".join(heading[1].lower().split())
            if name in sections:
                raise ModelError(f"there is already a section {line.text}", line.span, "keep one of the two")
            section = sections[name] = Section(line.span)
        elif section is None or line.text.startswith("["):
            hint = "the sections are [System], [Input1], [Output1] and so on, and [Rules]"
            raise ModelError(f"expected a section, but found {quoted(line.text)}", line.span, hint)
        else:
            section.lines.append(line)
    if "system" not in sections:
        raise ModelError("this file has no [System] section", Span(source, 0, 0), "is it a MATLAB .fis file?")
    return sections


def _choose_methods(system: Section, outputs: list[Variable]) -> Operators:
    if (kind := system.word("Type")).text:
        choose(kind, TYPES, "type of system")
    defuzzifier = choose(system.word("DefuzzMethod"), DEFUZZIFIERS, "defuzzifier")
    # MATLAB writes an aggregation for Sugeno systems too, but always adds their rules up.
    aggregation = (
        "" if defuzzifier in WEIGHTED else choose(system.word("AggMethod"), DISJUNCTIONS, "aggregation")
    )
    for output in outputs:
        output.defuzzifier, output.aggregation = defuzzifier, aggregation
    return Operators(
        choose(system.word("AndMethod"), CONJUNCTIONS, "conjunction"),
        choose(system.word("OrMethod"), DISJUNCTIONS, "disjunction"),
        choose(system.word("ImpMethod"), CONJUNCTIONS, "implication"),
    )


def _variables(
    kind: str, system: Section, sections: dict[str, Section], controller: Controller, problems: Problems
) -> list[Variable]:
    """Takes [Input1], [Input2] and so on out of `sections`."""
    variables, count = [], 0
    while section := sections.pop(f"{kind.lower()}{count + 1}", None):
        count += 1
        section.read_settings(VARIABLE_KEYS, problems)
        with problems:
            variables.append(controller.declare(section.word("Name"), is_input=kind == "Input"))
            _fill(variables[-1], section, problems)
    with problems:
        system.check_count(f"Num{kind}s", count)
    return variables


def _fill(variable: Variable, section: Section, problems: Problems) -> None:
    if written := section.settings.get("Range"):
        ends = _numbers(written.span) if written.text.startswith("[") else []
        if len(ends) != 2:
            raise ModelError("a range is two numbers in square brackets", written.span, "write Range=[0 10]")
        variable.range = (ends[0], ends[1])
    for key in ("LockPrevious", "LockValid"):
        if section.number(key, 0):
            variable.keeps_previous = section.settings[key].span
    if not section.number("Enabled", 1):
        raise ModelError("whyso cannot follow Enabled=0", section.settings["Enabled"].span, "write 1")
    variable.clamped = bool(section.number("LockRange", 0))
    if "Default" in section.settings and not variable.is_input:
        variable.set_default(section.number("Default", 0), section.settings["Default"].span)
    section.check_count("NumMFs", len(section.terms))
    names = set()
    for expected, (number, value) in enumerate(sorted(section.terms.items()), 1):
        if number != expected:
            raise ModelError(
                f"there is no MF{expected} before this", value.span, "number the terms from 1 up"
            )
        with problems:
            term = _term(value)
            # Rules go by number, so MATLAB lets terms share a name.
            if not term.name or term.name in names or term.name == "any":
                term = term._replace(name=f"{term.name or 'mf'}_{number}")
            names.add(term.name)
            variable.terms.append(term)


def _weigh_spikes(output: Variable) -> None:
    """Terms such as trimf [2 2 2] have no area, but MATLAB's centroid sums samples, and so averages them."""
    if output.defuzzifier != "centroid" or output.complements:
        return
    low, high = output.range
    places = []
    for term in output.terms:
        outline = outline_of(term) if term.shape in ("triangle", "trapezoid") else None
        if outline is None or not low <= min(outline[::2]) == max(outline[::2]) <= high:
            return
        places.append(outline[0])
    # An average merges the rules about each term, which is to merge by place only if no two share one.
    if len(set(places)) == len(places):
        output.defuzzifier = "weighted_average"
        output.terms = [
            FuzzyTerm(term.name, "", (constant(place, term.span),), term.span)
            for term, place in zip(output.terms, places, strict=True)
        ]


def _numbers(bracketed: Span) -> list[float]:
    tokens = Tokens(bracketed)
    tokens.expect("[", "put the numbers in square brackets")
    numbers = tokens.numbers()
    while tokens.accept(","):
        numbers += tokens.numbers()
    if not tokens.accept("]"):
        raise tokens.unexpected('a number or "]"', "write only numbers between the square brackets")
    tokens.finish("nothing follows the square brackets")
    return numbers


def _term(value: Text) -> FuzzyTerm:
    source, start, end = value.span
    if not (parts := TERM.fullmatch(value.text) if value.text.endswith("]") else None):
        hint = "write it as 'low':'trimf',[0 1 2]; whyso reads only type-1 systems"
        raise ModelError("cannot read this term", value.span, hint)
    name = parts[1].strip()
    form = choose(trimmed(source, start + parts.start(2), start + parts.end(2)), FORMS, "shape")
    if form.shape == "function":
        tokens = Tokens(Span(source, start + parts.start(3), end - 1), whole="formula")
        formula = read_formula(tokens)
        tokens.finish(HINT)
        return FuzzyTerm(name, "", (formula,), value.span)
    bracketed = Span(source, start + parts.start(3) - 1, end)
    numbers, count = _numbers(bracketed), len(parameter_names(form))
    # Early versions pad every shape to four numbers with zeros.
    if count and len(numbers) == 4 and not any(numbers[count:]) and "," not in bracketed.text:
        del numbers[count:]
    return make_term(name, form, numbers, value.span)


def _rule(line: Text, inputs: list[Variable], outputs: list[Variable], from_fuzzylite: bool) -> Rule:
    tokens = Tokens(line.span, whole="rule")
    conditions = [found for variable in inputs if (found := _proposition(tokens, variable, from_fuzzylite))]
    tokens.expect(",", RULE_HINT)
    outcomes = [found for variable in outputs if (found := _proposition(tokens, variable, from_fuzzylite))]
    tokens.expect("(", RULE_HINT)
    weight = tokens.constant()
    tokens.expect(")", RULE_HINT)
    tokens.expect(":", RULE_HINT)
    connective = tokens.constant()
    tokens.finish(RULE_HINT)
    if connective.value not in (1, 2):
        raise ModelError("a rule ends in 1 or 2", connective.span, 'write 1 for "and", and 2 for "or"')
    if not conditions:
        raise ModelError("this rule names no input", line.span, "give a term's number for at least one")
    conclusions = tuple(outcome.as_conclusion(None if weight.value == 1 else weight) for outcome in outcomes)
    condition = _in_words("and" if connective.value == 1 else "or", conditions, line.span)
    return Rule(condition, conclusions, line.span)


def _in_words(connective: str, propositions: list[Proposition], line: Span) -> Expression:
    """Explanations quote a condition's text, so it is given one that has names where the file has numbers."""
    phrases = [" ".join((each.variable.text, "is", *each.hedges, each.term.text)) for each in propositions]
    source = Source(f"{line.place} (in words)", f" {connective} ".join(phrases))
    conditions: list[Expression] = []
    start = 0
    for (variable, hedges, term, _), phrase in zip(propositions, phrases, strict=True):
        end = start + len(phrase)
        variable = variable._replace(span=Span(source, start, start + len(variable.text)))
        term = term._replace(span=Span(source, end - len(term.text), end))
        conditions.append(Proposition(variable, hedges, term, Span(source, start, end)).as_condition())
        start = end + len(f" {connective} ")
    return joined(connective, conditions, Span(source, 0, len(source.text)))


def _proposition(tokens: Tokens, variable: Variable, from_fuzzylite: bool) -> Proposition | None:
    """A term's number: 0 for none, negative for `not`, and with a hedge after the point."""
    if not tokens.at_number():
        raise tokens.unexpected(f"the number of a term of {variable.name}", RULE_HINT)
    first = tokens.span
    code = tokens.number()
    span = tokens.since(first)
    if code == 0:
        return None
    if not abs(code) < len(variable.terms) + 0.995:
        hint = f"write a number up to {len(variable.terms)}, or 0 to leave it out"
        raise ModelError(f"{variable.name} has no term {span.text}", span, hint)
    number, hundredths = divmod(round(abs(code) * 100), 100)
    known = FUZZYLITE_HEDGES if from_fuzzylite else HEDGES if variable.is_input else {0: ()}
    if hundredths not in known or (number == 0 and hundredths != 99):
        hint = "programs differ on its meaning; write the rule in words, in a .fll or .kb file"
        raise ModelError(f"whyso cannot follow the hedge in {span.text}", span, hint)
    hedges = list(known[hundredths])
    term = variable.terms[number - 1].name if number else hedges.pop()
    if code < 0 and (variable.is_input or from_fuzzylite):
        hedges.insert(0, "not")
    elif code < 0:
        term = _complement(variable, variable.terms[number - 1], span)
    return Proposition(Text(variable.name, span), hedges, Text(term, span), span)


def _complement(variable: Variable, term: FuzzyTerm, span: Span) -> str:
    """MATLAB's `not` in a conclusion turns the term upside down, so the output gains such a term."""
    complement = rescaled(term._replace(name=f"not_{term.name}"), 1, 0)
    if complement is None:
        hint = "only a straight-sided term can be negated there; add a term of the opposite shape"
        raise ModelError(f'whyso cannot conclude "not {term.name}"', span, hint)
    if complement not in variable.complements:
        variable.complements.append(complement)
    return complement.name
