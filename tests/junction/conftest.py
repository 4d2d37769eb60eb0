import pytest

from whyso.measures.probability.junction import search


@pytest.fixture(params=["min-fill", "sweep"])
def either_tree(request, monkeypatch):
    if request.param == "sweep":
        monkeypatch.setattr(search.Orders, "improve", lambda *_: None)
