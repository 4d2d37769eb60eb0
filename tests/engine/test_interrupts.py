"""Ctrl-C ends work that other threads are doing. Where it does not, these tests take hours."""

import signal
import threading
from importlib import import_module
from itertools import combinations

import numpy as np
import pytest

import whyso
from whyso.evaluate import threads
from whyso.evaluate.symbolic.formulas import Formulas
from whyso.measures.fuzzy import defuzzifiers
from whyso.measures.fuzzy.shapes import Term
from whyso.measures.probability.junction import JunctionTree, Potential
from whyso.verify.symbolic.solver import Solver


def abandon(work):
    """How `work` ends in a thread, when a thread beside it is interrupted."""
    begun, endings = threading.Event(), []

    def task(is_work):
        if not is_work:
            begun.wait()
            raise KeyboardInterrupt
        begun.set()
        try:
            while True:
                work()
        except BaseException as ending:
            endings.append(type(ending))

    with pytest.raises(KeyboardInterrupt):
        list(threads.in_threads(task, [False, True], 2))
    return endings


def test_results_keep_their_order():
    assert list(threads.in_threads(abs, range(0, -50, -1), 3)) == list(range(50))


def test_only_abandoned_threads_stop():
    assert abandon(threads.stop_if_abandoned) == [threads.Abandoned]
    threads.stop_if_abandoned()


def test_defuzzifying_stops():
    rules = [defuzzifiers.Activation(Term("gaussian", (np.array([5.0]), np.ones(1))), np.full(100, 0.5))]
    assert abandon(lambda: defuzzifiers.defuzzify("bisector", rules, "max", 0, 10)) == [threads.Abandoned]


def test_a_schedule_stops():
    kb = whyso.loads("ask x: number\nlet y = x + 1")
    assert abandon(lambda: kb.query("y", given={"x": 1})) == [threads.Abandoned]


def test_propagation_stops():
    table = Potential((0, 1), np.random.default_rng(0).random((256, 256)))
    tree = JunctionTree([256, 256], [table], [(0,), (1,)], [(0,)], 1 << 30)
    weights, posteriors, log_totals = np.ones((200, 512)), np.empty((200, 256)), np.empty(200)
    assert abandon(lambda: tree._propagator.singly(weights, posteriors, log_totals)) == [threads.Abandoned]


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_z3_does_not_swallow_it():
    import_module("polars")  # It replaces the signal handler.
    formulas, pigeons = Formulas(), [f"p{n}" for n in range(30)]
    formulas.commands += [f"(declare-const {p} Int) (assert (< 0 {p} 30))" for p in pigeons]
    apart = " ".join(f"(not (= {p} {q}))" for p, q in combinations(pigeons, 2))
    solver = Solver(formulas)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
        solver.solve(f"(and {apart})", 3600)
