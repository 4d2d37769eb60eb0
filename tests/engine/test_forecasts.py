"""A join far past the grounding limit is refused early, and one within it never is."""

import pytest

import whyso
from whyso.ground import forecasts
from whyso.ground.cycles import CycleResolver
from whyso.ground.forward import forecast

PAIRS = "X in 1 to 1000 and Y in 1 to 1000"
RUNAWAYS = {
    "ranges.kb": f"if {PAIRS} and Z in Y to 1000 then q with chance 0.1",
    "misses.kb": f"if {PAIRS} and Z in 1 to 1000 and X + Y + Z = 5 then q with chance 0.1",
    "relations.kb": "if p(X) and p(Y) and X != Y and p(Z) then q with chance 0.1\nif X in 1 to 900 then p(X)",
    "calls.kb": f"if {PAIRS} and r(X, Y) then q\nif Z in 1 to 999 and Z > X + Y then r(X, Y) with chance 0.1",
    "ranges.pl": "q :- between(1, 1000, X), between(1, 1000, Y), between(1, 1000, Z).",
    "relations.pl": "q :- p(X), p(Y), X \\= Y, p(Z).\np(X) :- between(1, 1000, X).",
    "findall.pl": "q :- findall(X, p(X), _).\n0.5::p(X) :- between(1, 40, X).",
}
BITS = ", ".join(f"between(0, 1, {name})" for name in "ABCDEFGHIJ")
# Each needs over half of a limit of 30,000, and most of that in a few places.
LOPSIDED = {
    "first.kb": "if X in 1 to 999 and X = 1 and Y in 1 to 150 and Z in 1 to 150 then q with certainty 1",
    "few.kb": "if X in 1 to 40 and X mod 8 = 0 and Y in 1 to 60 and Z in 1 to 60 then q",
    "shared.kb": "if X in 1 to 50 and Y in 1 to 200 and r(X) then q\nif Z in 1 to 200 and Z > X then r(X)",
    "total.kb": "if X in 1 to 50 and Y in 1 to 200 and count(Z where Z in X to 200) > 1 then q",
    "first.pl": "q :- between(1, 999, X), X < 3, between(1, 40, Y), between(1, 40, Z).",
    "shared.pl": "q :- between(1, 30, X), between(1, 80, Y), r(X).\nr(X) :- between(1, 99, Z), Z < X / 9.",
    "bits.pl": f"q :- {BITS}, r(A, B, C, D, E, F).\nr(_, _, _, _, _, _) :- between(1, 80, Z), Z < 2.",
}


@pytest.fixture(autouse=True)
def reviewed_soon(monkeypatch):
    monkeypatch.setattr(forecasts, "LONG_JOIN", 500)
    monkeypatch.setattr(forecasts, "MOST_EFFORT", 1000)
    monkeypatch.setattr(forecast, "LONG_JOIN", 1000)


def loaded(tmp_path, name, text, **limits):
    (tmp_path / name).write_text(text)
    return whyso.load(tmp_path / name, limits=whyso.Limits(**limits))


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_foreseen(name, tmp_path):
    with pytest.raises(whyso.LimitError, match=rf"{name}:1:.* would take [\d,]+ or so"):
        loaded(tmp_path, name, RUNAWAYS[name]).query("q")


@pytest.mark.parametrize("step", ["p(X, Z) and p(Z, Y)", "p(X, Z) and e(Z, Y)"])
def test_a_cycle_that_would_take_too_many_gates(step):
    edges = "if X in 1 to 12 and Y in 1 to 12 then e(X, Y) with chance 0.1\nif e(X, Y) then p(X, Y)\n"
    most = 100_000 if "e(" not in step else 2000
    kb = whyso.loads(f"{edges}if {step} then p(X, Y)", limits=whyso.Limits(grounding=most))
    with pytest.raises(whyso.LimitError, match=r":3:.* would take [\d,]+ or so"):
        kb.query("p(1, 2)")


def test_a_cycle_of_facts_under_one_input_needs_no_gates():
    edges = [f"fact edge({a}, {(a * b + 1) % 499})" for a in range(499) for b in (1, 7, 31)]
    rules = ["ask lit: yes/no", "if lit then reach(0)", "if reach(X) and edge(X, Y) then reach(Y)"]
    kb = whyso.loads("\n".join([*dict.fromkeys(edges), *rules]), limits=whyso.Limits(grounding=20_000))
    goal = "count(X where reach(X))"
    assert [kb.query(goal, given={"lit": lit})[goal].value for lit in (True, False)] == [499, 0]


def test_forward_chaining_foresees_too():
    with pytest.raises(whyso.LimitError, match=r":1:.* try more than 500,000,000 combinations"):
        whyso.loads(f"if {PAIRS} and Z in 1 to 2000 and X + Y + Z = 5 then q(X, Y, Z)").query("q")


@pytest.mark.parametrize("name", LOPSIDED)
def test_a_lopsided_join_within_the_limit_is_answered(name, tmp_path):
    answer = loaded(tmp_path, name, LOPSIDED[name], grounding=30_000).query("q")["q"]
    assert getattr(answer, answer.fields[0]) == 1


@pytest.mark.parametrize(
    ("clauses", "count"),
    [
        ("w([]). w([a|T]) :- w(T), length(T, N), N < 3. query(w(_)).", 4),
        ("w([]). w([a|T]) :- w(T). query(w([a, a])).", 1),
        ("w([]). w([a|T]) :- w(T). query(w([_, _])).", 1),
        ("w([]). w([H|T]) :- l(H), w(T). l(_) :- fail. query(w(_)).", 1),
        ("w(0, []). w(N, [a|T]) :- N > 0, M is N - 1, w(M, T). query(w(3, _)).", 1),
        ("w(b, []). w(a, [a|T]) :- w(b, T). query(w(_, _)).", 2),
        ("w(a, b). w(f(X), Y) :- w(Y, X). query(w(_, a)).", 1),
        ("w(a, a). w(f(X), b) :- w(X, X). query(w(_, _)).", 2),
    ],
)
def test_a_clause_that_builds_terms_may_well_end(clauses, count, tmp_path):
    assert len(loaded(tmp_path, "m.pl", clauses).query()) == count


def test_a_clause_that_feeds_on_its_own_answers_is_refused_at_once(tmp_path):
    with pytest.raises(whyso.LimitError, match=r"m\.pl:2:.* no end"):
        loaded(tmp_path, "m.pl", "t(_, l). query(t(k, _)).\nt(K, n(A, B)) :- t(K, A), t(K, B).").query()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.uai", "MARKOV 1 8000000 0"),
        ("m.dsc", 'belief network "n"\nnode a { type: discrete[999999]; }'),
        ("m.dne", "bnet n { node a { kind = NATURE; discrete = TRUE; numstates = 2000000; }; };"),
    ],
)
def test_a_small_file_cannot_declare_millions_of_states(name, text, tmp_path):
    with pytest.raises(whyso.LimitError, match=rf"{name}:\d+:.* states or more"):
        loaded(tmp_path, name, text)


def test_tables_that_are_filled_in_share_one_limit(tmp_path):
    parents = [f"p{n}" for n in range(11)]
    kb = [f"chance {p}: 0.5" for p in parents]
    kb += [f"chance {c} given {', '.join(parents)}\n  {', '.join(['any'] * 11)} -> 0.5" for c in "ab"]
    net = ["net {}", *(f'node {v} {{ states = ("x" "y"); }}' for v in [*parents, "a", "b"])]
    net += [f"potential ({v} | {' '.join(parents * (v in 'ab'))}) {{ }}" for v in [*parents, "a", "b"]]
    for name, lines in (("m.kb", kb), ("m.net", net)):
        with pytest.raises(whyso.LimitError, match=rf"{name}:\d+:.* the tables so far"):
            loaded(tmp_path, name, "\n".join(lines), memory_mb=1)


def test_errors_do_not_chase_each_other_round_a_cycle(monkeypatch):
    rules = [f"if reach({(n + 1) % 50}) then reach({n})" for n in range(50)]
    rules += [f'if refuse("not {n}") = 1 then reach({n})' for n in range(50)]
    kb = whyso.loads("\n".join(rules))
    substitute, nodes = CycleResolver._substitute, []
    monkeypatch.setattr(CycleResolver, "_substitute", lambda *a: nodes.append(a[1]) or substitute(*a))
    with pytest.raises(whyso.ModelError, match=r"not \d"):
        kb.query("reach(0)")
    assert len(nodes) < 10 * len(set(nodes))
