import gzip
import subprocess
import sys

import pytest

from whyso.language.errors import Error, LimitError
from whyso.language.limits import Limits
from whyso.tables.files import read_text

TEXT = "fact likes(José, “crème brûlée”)\nfact price(5 €)\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    data = TEXT.replace("\n", newline).encode(encoding)
    (tmp_path / "a.kb").write_bytes(data)
    (tmp_path / "a.kb.GZ").write_bytes(gzip.compress(data))
    assert read_text(tmp_path / "a.kb", Limits()) == read_text(tmp_path / "a.kb.GZ", Limits()) == TEXT


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"plain text", "not a whole gzip file"),
        (gzip.compress(TEXT.encode())[:-12], "not a whole gzip file"),
        (gzip.compress(b"\x89PNG\r\n\x1a\n\x00\x81\x8d"), "not text"),
    ],
    ids=["not gzip", "cut short", "a picture"],
)
def test_damaged_files(tmp_path, content, says):
    (tmp_path / "a.gz").write_bytes(content)
    with pytest.raises(Error, match=says):
        read_text(tmp_path / "a.gz", Limits())


def test_wrong_paths(tmp_path):
    (tmp_path / "refund.kb").touch()
    with pytest.raises(Error, match=r'did you mean "refund\.kb"'):
        read_text(tmp_path / "refnud.kb", Limits())
    with pytest.raises(Error, match="no folder"):
        read_text(tmp_path / "models" / "refund.kb", Limits())
    with pytest.raises(Error, match="is a folder"):
        read_text(tmp_path, Limits())


def test_the_limit_counts_decompressed_bytes(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * (2**20 + 1)))
    with pytest.raises(LimitError, match="file_mb"):
        read_text(tmp_path / "a.gz", Limits(file_mb=1))


def test_ordinary_input_imports_nothing_heavy():
    script = f"""
import pathlib, sys
from whyso.tables import files
from whyso.tables import cells
from whyso.language.types import NUMBER
before = set(sys.modules)
files.read_text(pathlib.Path({__file__!r}), files.Limits())
cells.parse_value("1.5", NUMBER)
assert not {{"chardet", "polars", "clevercsv"}} & set(sys.modules)
assert "numpy" not in set(sys.modules) - before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
