"""A delimited file's encoding, and how it says that it was saved."""

import pytest

from whyso.language.errors import Error
from whyso.language.limits import Limits
from whyso.language.types import NUMBER, TEXT
from whyso.tables import files
from whyso.tables.readers import Dialect, Reading, Table, read_rows

WESTERN = ["José Müller", "Håkon", "naïve", "à la carte", "Mañana", "Ærø", "£5", "20 °C", "§ 12", "it’s"]
OTHERS = {
    "cp1250": "Jiří Dvořák",
    "cp1251": "Иван Петров",
    "cp1253": "Γιώργος",
    "cp1254": "Şükrü Yılmaz",
    "shift_jis": "山田太郎",
    "gbk": "王小明",
    "cp949": "김철수",
}


def dialect_of(path, **options):
    table = Table(path, {"amount": NUMBER}, Reading(**options))
    for chunk in table.chunks(1):
        chunk.values("amount")
    return table.dialect


@pytest.mark.parametrize(("encoding", "name"), [*OTHERS.items(), *(("cp1252", name) for name in WESTERN)])
def test_code_pages_are_read_and_noted(tmp_path, encoding, name):
    path = tmp_path / "t.csv"
    path.write_bytes(f"name;amount\r\n{name};1,25\r\n".encode(encoding))
    table = read_rows(path, {"name": TEXT}, Limits())
    assert table.rows == [(name,)]
    assert f"was read as {dialect_of(path).encoding}" in table.notes[0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Søren", "Müller", "José", "Città"]),
        ("cp1252", ["Þór", "20 °C", "5 €", "à la carte"]),
        ("cp1252", ["Hélène", "Núñez", "Benoît"]),
        ("cp1250", ["Jiří Dvořák"]),
        ("cp1251", ["Иван Петров"]),
    ],
)
def test_a_few_accents_below_many_plain_rows(tmp_path, encoding, names):
    names = ["Ann Lee"] * 300 + names
    (tmp_path / "t.csv").write_bytes("\n".join(["name", *names]).encode(encoding))
    assert read_rows(tmp_path / "t.csv", {"name": TEXT}, Limits()).rows == [(name,) for name in names]


@pytest.mark.parametrize("name", [*WESTERN, "Jiøí Dvoøák"])
def test_a_model_that_fits_the_western_code_page_is_read_in_it(tmp_path, name):
    (tmp_path / "a.kb").write_bytes(f'let x = "{name}"\n'.encode("cp1252"))
    assert name in files.read_text(tmp_path / "a.kb", Limits())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250", "utf-16"])
@pytest.mark.parametrize("shift", range(-4, 3))
def test_a_block_may_end_anywhere(tmp_path, encoding, shift):
    size = files.MEGABYTE // (2 if encoding == "utf-16" else 1)
    names = ["a" * 998] * (size // 1000)
    names += ["b" * (size % 1000 - 10 + shift), "Jiří Dvořák", "z"]
    (tmp_path / "t.csv").write_bytes("\r\n".join(["name", *names]).encode(encoding))
    table = read_rows(tmp_path / "t.csv", {"name": TEXT}, Limits())
    assert table.rows == [(name,) for name in names]
    assert table.place(len(names) - 1, None).endswith(f":{len(names) + 1}")


def test_a_change_of_encoding_is_located(tmp_path):
    (tmp_path / "t.csv").write_bytes("name\nJosé\n".encode() + (b"a" * 999 + b"\n") * 2000 + b"Jos\xe9\n")
    with pytest.raises(Error, match="not text in utf-8, at line 2003"):
        read_rows(tmp_path / "t.csv", {"name": TEXT}, Limits())


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("id,amount\n1,2\n", Dialect()),
        ("id;amount\r\n1;2\r\n", Dialect(delimiter=";", decimal=",", line_end="\r\n")),
        ("id;amount\r1;2\r1;2.5\r", Dialect(delimiter=";", line_end="\r")),
        ('"a\nb"\tamount\r\n1,5\t2\r\n', Dialect(delimiter="\t", decimal=",", line_end="\r\n")),
        ("amount\n1,5\n", Dialect(delimiter=";", decimal=",")),
        ("\ufeffid,amount\n1,2\n", Dialect(has_bom=True)),
        ("\ufeffid,amount\n1,2\n", Dialect("utf-16-be", has_bom=True)),
        ("\ufeffid,amount\n1,2\n", Dialect("utf-16-le", has_bom=True)),
        ("name,amount\nAnn,2\nBob,3\n", Dialect("utf-16-le")),
    ],
)
def test_dialects(tmp_path, text, dialect):
    (tmp_path / "t.csv").write_bytes(text.encode(dialect.encoding))
    assert (
        dialect_of(tmp_path / "t.csv") == dialect_of(tmp_path / "t.csv", encoding=dialect.encoding) == dialect
    )
