import pytest

from whyso.tables.readers import bulk


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Two rows a chunk at most."""
    monkeypatch.setattr(bulk, "CHUNK_CELLS", 8)
