"""Forces one direction of chaining, whatever the size of the job."""

from contextlib import contextmanager
from unittest.mock import patch

from whyso.ground.backward.grounder import Grounder
from whyso.ground.forward import handover, store
from whyso.ground.program import Program


@contextmanager
def backward():
    with (
        patch.object(Program, "is_large", False),
        patch.object(Grounder, "_chained_forward", lambda *_: None),
    ):
        yield


@contextmanager
def forward():
    eager = {"MANY_FACTS": 0, "MANY_CALLS": 0, "ROWS_PER_STEP": 10**9}
    with patch.object(Program, "is_large", True), patch.multiple(handover, **eager):
        yield


def store_of(kb):
    return store.store_of(kb._engine.program)
