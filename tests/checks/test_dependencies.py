"""The graph of which attribute uses which."""

from formats.support import load

from whyso.graphical.dependencies import Influences
from whyso.language.dependencies import DependencyGraph

MODEL = """
ask open: yes/no
ask limit: number only if open
ask heat: number
  term hot = ramp(limit, 100)
fact edge(1, 2)
if edge(X, Y) then path(X, Y)
if path(X, Z) and edge(Z, Y) then path(X, Y)
if odd then even
if even and path(1, 2) then odd
chance wet: limit / 100
chance slip given wet
  yes -> 0.5
  no -> 0.1
default fee = limit
let right: yes/no
factor left, right
  yes, any -> 1
  no, any -> 2
"""


def test_every_kind_of_statement_gives_edges():
    graph = DependencyGraph(load(MODEL))
    assert {name: graph.uses(name) for name in graph.names if graph.uses(name)} == {
        "limit": ["open"],
        "heat": ["limit"],
        "path": ["edge", "path"],
        "even": ["odd"],
        "odd": ["even", "path"],
        "wet": ["limit"],
        "slip": ["wet"],
        "fee": ["limit"],
    }
    assert graph.users("limit") == ["heat", "wet", "fee"]
    assert graph.behind(["slip"]) == ["slip", "wet", "limit", "open"]
    assert graph.resting_on(["edge"]) == {"edge", "path", "odd", "even"}
    assert graph.order.index("edge") < graph.order.index("path") < graph.order.index("even")


def test_recursion():
    knowledge = load(MODEL)
    graph = DependencyGraph(knowledge)
    assert {name: sorted(group) for name, group in graph.recursive.items()} == {
        "path": ["path"],
        "even": ["even", "odd"],
        "odd": ["even", "odd"],
    }
    assert [graph.is_recursive(rule, "path") for rule in knowledge.attributes["path"].rules] == [False, True]


def test_only_influences_tie_the_atoms_of_a_factor():
    knowledge = load(MODEL)
    assert DependencyGraph(knowledge).behind(["left"]) == ["left"]
    assert Influences(knowledge).behind(["left"]) == ["left", "right"]
