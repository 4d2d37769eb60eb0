"""Taking a list or a record apart while grounding, so that a part waits for none of the others."""

from __future__ import annotations

from whyso.ground.exclusion import cannot_conflict
from whyso.ground.graph import Graph
from whyso.ground.nodes import FunctionCall, Node, Site, Term, Terms, Verdict, When
from whyso.language.builtins import fitting
from whyso.language.builtins.lists import index_of
from whyso.language.types import ANY, ListOf, Record

SELECTORS = frozenset({".", "item", "length"})
# Conditionals may rest on each other in a long chain, or share their branches.
DEEPEST = 8


def _is_choice(verdict: Verdict) -> bool:
    """Whether it is a short chain of `if ... else`, though it may have been written as rules."""
    candidates = verdict.candidates
    is_plain = len(candidates) <= DEEPEST and all(each.beaten is False for each in candidates)
    return is_plain and cannot_conflict(verdict)


def selected(graph: Graph, name: str, operands: Terms, site: Site, depth: int = 0) -> Term:
    """A field, an item or the length of the first operand."""
    whole, *others = operands
    key = others[0] if others else None

    def inside(part: Term) -> Term:
        return selected(graph, name, (part, *others), site, depth + 1)

    if not isinstance(whole, Node) or isinstance(key, Node) or depth > DEEPEST:
        return graph.apply(name, operands, site)
    children = whole.children
    if isinstance(whole, When):
        return graph.when(children[0], inside(children[1]))
    if isinstance(whole, Verdict) and _is_choice(whole):
        result = inside(whole.otherwise)
        for fires, _, value in reversed(whole.candidates):
            result = graph.either(fires, inside(value), result, site)
        return result
    if isinstance(whole, FunctionCall):
        declared = whole.function.signature.result
        match whole.function.name, name:
            case "{}", ".":
                return dict(zip(children[::2], children[1::2], strict=True)).get(key)
            case "[]", "length":
                return len(children)
            case "[]", "item" if type(key) is int:
                return None if (index := index_of(key, len(children))) is None else children[index]
            case "months", "length":
                return _month_count(graph, children, site)
            case "months", "item" if type(key) is int and key > 0:
                first = graph.apply("start_of_month", children[:1], site)
                exists = graph.apply(">=", (_month_count(graph, children, site), key), site)
                return graph.when(exists, graph.apply("add_months", (first, key - 1), site))
            case "within", _ if isinstance(declared, ListOf | Record):
                wanted = declared.item if isinstance(declared, ListOf) else declared.fields.get(str(key), ANY)
                part = inside(children[0])
                is_checked = name != "length" and wanted.is_restricted
                return graph.call(fitting(wanted), (part,), whole.site) if is_checked else part
    return graph.apply(name, operands, site)


def _month_count(graph: Graph, ends: Terms, site: Site) -> Term:
    """In arithmetic, which is compiled and which z3 can solve, as a list is not."""
    apart = graph.apply("months_between", (graph.apply("start_of_month", ends[:1], site), ends[1]), site)
    return graph.either(graph.apply(">", ends, site), 0, graph.apply("+", (apart, 1), site), site)
