"""Solves a system of positive Boolean equations for its least fixpoint, as acyclic terms of the graph."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heapify, heappop, heappush

from whyso.ground.graph import Graph
from whyso.ground.nodes import NUMBER_OF, Node, Term
from whyso.language.graphs import components

Sum = dict[frozenset[Node], Term]
"""A disjunction: for each set of the cycle's atoms, the condition under which they suffice."""

# Past this many products for one atom, repeating the rules is cheaper than solving them.
MOST_PRODUCTS = 200


class TooManyProducts(Exception):
    pass


def add(graph: Graph, total: Sum, more: Sum) -> None:
    for atoms, condition in more.items():
        if condition is not False:
            total[atoms] = graph.any_of((total.get(atoms, False), condition))


def multiply(graph: Graph, left: Sum, right: Sum) -> Sum:
    if min(len(left), len(right)) > 1 and len(left) * len(right) > MOST_PRODUCTS:
        raise TooManyProducts
    product: Sum = {}
    for some, one in left.items():
        for others, other in right.items():
            add(graph, product, {some | others: graph.all_of((one, other))})
    return product


def _derivable(equations: dict[Node, Sum], holds: Callable[[Term], bool]) -> set[Node]:
    """The atoms that follow from the conditions that hold (Dowling and Gallier, 1984)."""
    waiting: dict[Node, list[tuple[Node, set[Node]]]] = {atom: [] for atom in equations}
    queue = []
    for atom, total in equations.items():
        for product, condition in total.items():
            if holds(condition):
                lacking = set(product)
                for used in product:
                    waiting[used].append((atom, lacking))
                if not product:
                    queue.append(atom)
    found = set()
    for used in queue:
        if used not in found:
            found.add(used)
            for atom, lacking in waiting[used]:
                lacking.discard(used)
                if not lacking:
                    queue.append(atom)
    return found


def _equivalents(equations: dict[Node, Sum]) -> dict[Node, Node]:
    """For each atom, the first of those that imply it and follow from it without any condition."""

    def implying(atom: Node) -> list[Node]:
        sure = (product for product, condition in equations[atom].items() if condition is True)
        return [used for product in sure if len(product) == 1 for used in product]

    firsts: dict[Node, Node] = {}
    for group in components(equations, implying):
        firsts |= dict.fromkeys(group, min(group, key=NUMBER_OF))
    return firsts


def eliminate(graph: Graph, whole: dict[Node, Sum], afford: Callable[[float], None]) -> dict[Node, Term]:
    """Gaussian elimination over the Boolean semiring, fewest new products first.

    In a distributive lattice the least solution of x = a or (b and x) is a, so an atom's own
    products are dropped before it is substituted. That holds for three-valued logic too.
    `afford` is told how many products are still to come, and raises if that is too many.
    """
    possible = _derivable(whole, lambda condition: condition is not False)
    sure = _derivable(whole, lambda condition: condition is True)
    firsts = _equivalents(whole)
    values: dict[Node, Term] = {atom: atom in sure for atom in whole}
    equations: dict[Node, Sum] = {}
    for atom, total in whole.items():
        if atom in possible and atom not in sure:
            merged = equations.setdefault(firsts[atom], {})
            for product, condition in total.items():
                if product <= possible:
                    add(graph, merged, {frozenset(map(firsts.__getitem__, product - sure)): condition})
    users: dict[Node, dict[Node, None]] = {atom: {} for atom in equations}
    for atom, total in equations.items():
        for product in total:
            for used in product:
                users[used][atom] = None

    def cost(atom: Node) -> int:
        return len(users[atom]) * len(equations[atom])

    queue = [(cost(atom), atom.number, atom) for atom in equations]
    heapify(queue)
    solved: dict[Node, Sum] = {}
    while queue:
        expected, _, atom = heappop(queue)
        if atom in solved or expected != cost(atom):
            continue
        # No atom that is left costs less. Where all use each other, the costs fall to a third on average.
        afford(expected * (len(equations) - len(solved)) / 3)
        own = solved[atom] = {p: c for p, c in equations[atom].items() if atom not in p and c is not False}
        needed = dict.fromkeys(used for product in equations[atom] for used in product if used is not atom)
        users[atom].pop(atom, None)
        for user in users[atom]:
            total = equations[user]
            for product in [product for product in total if atom in product]:
                replaced = multiply(graph, {product - {atom}: total.pop(product)}, own)
                add(graph, total, {p: c for p, c in replaced.items() if user not in p})
            if sum(len(product) > 1 for product in total) > MOST_PRODUCTS:
                raise TooManyProducts
            for used in needed:
                users[used][user] = None
        for used in needed:
            users[used].pop(atom, None)
        for changed in (*users[atom], *needed):
            if changed not in solved:
                heappush(queue, (cost(changed), changed.number, changed))
    for atom, total in reversed(solved.items()):
        values[atom] = graph.any_of(
            graph.all_of((condition, *(values[used] for used in sorted(product, key=NUMBER_OF))))
            for product, condition in total.items()
        )
    return {atom: values[firsts[atom]] for atom in whole}
