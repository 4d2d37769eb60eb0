"""Fuzz table files through `score`, `facts ... from`, `validate` and `learn`.

    pip install atheris pebble
    python tools/fuzz_tables.py [--runs 300] [--seed 0] [--suffix csv] [--out build/fuzz/tables]

A damaged file must give a result, or an error that names it, within the time limit. The same rows, saved in
another way, must give the clean file's result or such an error. The first file for each fault is kept under
--out. LibreOffice writes the .ods and .xls files.
"""

import argparse
import csv
import gzip
import io
import json
import re
import resource
import struct
import subprocess
import traceback
import warnings
from collections import Counter
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

import polars as pl
from fuzz import ODDITIES, ROOT
from pebble import ProcessExpired, ProcessPool
from xlsxwriter import Workbook

import whyso

SECONDS, MEMORY = 20, 4 << 30
SUFFIXES = ("csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx", "xlsb", "ods", "xls")
HEADER = ["code", "full_name", "pay", "born", "member", "late"]
MODEL = """ask code: text\nask full_name: text\nask pay: number\nask born: date\nask member: yes/no
let late = (pay > 1500 and member)\nlet pay_twice = 2 * pay\nlet next_day = add_days(born, 1)
let who = full_name\nlet its_code = code\ngoal late"""
FACTS = """let pay(Code: text): number\nlet born(Code: text): date\nlet name(Code: text): text
facts pay(Code) = Pay from "{0}"\nfacts born(Code) = Born from "{0}"
facts name(Code) = "Full name" from "{0}"\nfacts row(Code, Member) from "{0}"
let row(Code: text, Member: yes/no): yes/no\ngoal pay(C), born(C), name(C), row(C, M)"""
ODD_CELLS = [
    *ODDITIES,
    None,
    True,
    1e308,
    -1e19,
    2**63,
    1e-320,
    "Total",
    "#REF!",
    "[",
    '{"a": 1}',
    "\0",
    "pay",
]
ODD_CELLS += [
    date.min,
    date.max,
    timedelta(10**6),
    "=1+1",
    "31/02/2026",
    "1,234",
    "x" * 40_000,
    "`",
    "\ufeff",
]
# Each is chosen once for a file, as a program or a country would.
NUMBERS = [
    str,
    lambda n: f"{n:,.2f}",
    lambda n: f"{n:.3f}".replace(".", ","),
    lambda n: f"{n:,.2f} €".replace(",", "\xa0").replace(".", ","),
    lambda n: f"{n:,}".translate({44: 46, 46: 44}).removesuffix(",0"),
    lambda n: f"({-n:,.2f})" if n < 0 else f"${n:,.2f}",
    lambda n: f"{n:.9E}",
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y-%m-%d 00:00:00",
    "%Y%m%d",
]
TRUTHS = [("no", "yes"), ("FALSE", "TRUE"), ("N", "Y"), ("False", "True")]
HEADINGS = [str, str.upper, lambda name: name.replace("_", " ").title(), lambda name: f" {name} "]


def clean_rows() -> list[list]:
    random, rows = Random(0), []
    for number in range(24):
        name = random.choice(["José Müller", "Lee, Ann", 'Bo "B" Ek', "Søren O'Neil; Jr"])
        pay, member = random.choice([-20.5, 950.25, 1234.0, 2000.0, 31000.75]), number % 3 > 0
        born = date(1990, 1, 3) + timedelta(number * 40)
        late = pay > 1500 and member
        rows.append([f"{number + 7:05}", name, pay, None if number == 5 else born, member, late])
    return rows


def as_saved(rows: list[list], suffix: str, random: Random) -> list[list]:
    """With a header, and in the spellings and the layout of some user."""
    number, day, truth, heading = map(random.choice, (NUMBERS, DATES, TRUTHS, HEADINGS))
    spell = {float: number, date: lambda cell: cell.strftime(day), bool: truth.__getitem__}
    spell = {kind: each for kind, each in spell.items() if "sv" in suffix or random.random() < 0.4}
    order = random.sample(range(len(HEADER)), len(HEADER))
    header = [heading(HEADER[at]) for at in order]
    body = [[spell.get(type(row[at]), lambda cell: cell)(row[at]) for at in order] for row in rows]
    if suffix in ("jsonl", "parquet"):
        return [header, *body]
    for extra in ([], [None] * len(header), header):
        if random.random() < 0.25:
            body.insert(random.randrange(1, len(body)), extra)
    if order[0] != HEADER.index("pay") and random.random() < 0.25:
        total = spell.get(float, float)(sum(row[HEADER.index("pay")] for row in rows))
        body.append(["Total", *(total if HEADER[at] == "pay" else None for at in order[1:])])
    titles = random.choice([[], [], [["Staff list, March"], []], [["Exported by", "ann"], ["Pay"]]])
    margin = [None] * random.choice([0, 0, 0, 1])
    return [[*margin, *row] for row in (*titles, header, *body)]


def written(rows: list[list], suffix: str, random: Random) -> bytes:
    stream = io.BytesIO()
    if suffix == "jsonl":
        records = (dict(zip(map(str, rows[0]), row, strict=False)) for row in rows[1:])
        is_ascii, end = random.random() < 0.5, random.choice(["\n", "\r\n", "\n\n"])
        return end.join(json.dumps(each, default=str, ensure_ascii=is_ascii) for each in records).encode()
    if suffix == "parquet":
        columns = {str(name): cells for name, *cells in zip(*rows, strict=True)}
        for name, cells in columns.items():
            if len({type(cell) for cell in cells if cell is not None}) > 1:
                columns[name] = [None if cell is None else str(cell) for cell in cells]
        frame = pl.DataFrame(columns)
        narrow = random.choice([{}, {pl.String: pl.Categorical}, {pl.Date: pl.Datetime}])
        frame = frame.cast({**narrow, pl.Float64: random.choice([pl.Float64, pl.Float32, pl.Decimal(12, 2)])})
        frame.write_parquet(stream, compression=random.choice(["uncompressed", "zstd"]))
    elif suffix == "xlsb":
        write_xlsb(stream, rows)
    elif "sv" not in suffix:
        options = {"default_date_format": "dd/mm/yyyy", "date_1904": random.random() < 0.2}
        with Workbook(stream, options | {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    else:
        text, delimiter = io.StringIO(), "\t" if suffix == "tsv" else random.choice(",;|")
        quoting, end = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), random.choice(["\n", "\r\n", "\r"])
        csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=end).writerows(rows)
        data = text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
        return gzip.compress(data, mtime=0) if suffix.endswith(".gz") else data
    return stream.getvalue()


def write_xlsb(stream: io.BytesIO, rows: list[list]) -> None:
    """No library writes .xlsb. These are the few records of MS-XLSB that hold numbers and texts."""

    def varint(number: int) -> bytes:
        return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)

    def record(kind: int, body: bytes = b"") -> bytes:
        return varint(kind) + varint(len(body)) + body

    def text(words: object) -> bytes:
        return struct.pack("<I", len(data := str(words).encode("utf-16-le")) // 2) + data

    sheet = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(HEADER))) + record(145)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", number))
        for at, cell in enumerate(row):
            kind, value = (5, struct.pack("<d", cell)) if type(cell) is float else (6, text(cell))
            sheet += b"" if cell is None else record(kind, struct.pack("<I4x", at) + value)
    link = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", link.format(kind + "officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", link.format(kind + "worksheet", "worksheets/s.bin"))
        entry = record(156, struct.pack("<II", 0, 1) + text("r1") + text("Sheet1"))
        archive.writestr("xl/workbook.bin", entry + record(144) + record(157))
        archive.writestr("xl/worksheets/s.bin", sheet + record(146) + record(130))


def damaged(data: bytes, random: Random) -> bytes:
    """Most changes to an archive are made in one of its parts, where the checksum does not stop them."""
    if is_zipfile(io.BytesIO(data)) and random.random() < 0.8:
        archive, stream = ZipFile(io.BytesIO(data)), io.BytesIO()
        names = archive.namelist()
        chosen = random.choice([name for name in names if re.search("sheet|book|content|styles|Str", name)])
        with ZipFile(stream, "w", ZIP_DEFLATED) as copy:
            for name in names:
                copy.writestr(
                    name, damaged(archive.read(name), random) if name == chosen else archive.read(name)
                )
        return stream.getvalue()
    for _ in range(random.choice([1, 1, 2, 6])):
        at, numbers = random.randrange(len(data) + 1), list(re.finditer(rb'(?<=["A-Z>])\d+(?=["<])', data))
        start, end = random.choice(numbers).span() if numbers and random.random() < 0.5 else (at, at + 1)
        odd = random.choice([*ODDITIES, "1048576", "4000000000"]).encode()
        new = random.choice([random.randbytes(1), random.randbytes(1), b"\xff", b"\0", b"", odd, odd])
        data = data[:start] + new + (data[end:] if random.random() < 0.95 else b"")
    return data


def result(path: Path, use: str) -> object:
    model = whyso.loads(MODEL)
    if use == "facts":
        path.with_name("facts.kb").write_text(FACTS.format(path.name))
        return {key: answer.value for key, answer in whyso.load(path.with_name("facts.kb")).query().items()}
    if use == "validate":
        return model.validate(path).to_dict() | {"evidence": None}
    if use == "learn":
        learned = whyso.learn.bayes(path, "late", features=HEADER[1:-1], folds=0).load()
        return learned.score(pl.DataFrame(clean_rows(), HEADER, orient="row")).to_numpy().round(9).tolist()
    goals = ["late", "pay_twice", "next_day", "who", "its_code"]
    model.score_file(path, *goals, output=(output := path.with_name(f"scores.{use}")))
    return pl.read_parquet(output, columns=goals).rows() if use == "parquet" else None


def outcome(path: Path, use: str) -> tuple[str, object]:
    """This runs in a process of its own, since a reader's compiled code may abort."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    warnings.simplefilter("ignore", UserWarning)
    try:
        return "answered", result(path, use)
    except whyso.Error as error:
        is_located = path.name in str(error) or "column" in str(error)
        return ("refused", str(error)) if is_located else ("FAULT", f"no place: {error}")
    except BaseException as error:  # A panic in Rust is no Exception.
        frame = [each for each in traceback.extract_tb(error.__traceback__) if "whyso" in each.filename][-1]
        return "FAULT", f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {error}"


def files(suffix: str, count: int, folder: Path, random: Random) -> list[tuple[bytes, bool]]:
    """Each with whether it still holds the clean rows. A quarter do, and a quarter have odd cells."""
    made = []
    for number in range(count // 2):
        rows = as_saved(clean_rows(), suffix, random)
        for row in random.sample([row for row in rows if row], random.choice([1, 3])) if number % 2 else ():
            row[random.randrange(len(row))] = random.choice(ODD_CELLS)
        made.append(written(rows, suffix, random))
    if suffix in ("ods", "xls"):
        paths = [folder / f"{number}.xlsx" for number in range(len(made))]
        for path, data in zip(paths, made, strict=True):
            path.write_bytes(data)
        profile = f"-env:UserInstallation={(folder / 'office').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True)
        made = [path.with_suffix(f".{suffix}").read_bytes() for path in paths]
    broken = [(damaged(data, random), False) for data in made]
    return [(data, number % 2 == 0) for number, data in enumerate(made)] + broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=300, help="for each suffix")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--suffix", choices=SUFFIXES, action="append")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz" / "tables")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    (folder := args.out.resolve() / "scratch").mkdir(parents=True, exist_ok=True)
    pl.DataFrame(clean_rows(), HEADER, orient="row").write_csv(clean := folder / "clean.csv")
    # The first three score the table, and name the format that is written.
    expected = {use: result(clean, use) for use in ("parquet", "xlsx", "jsonl", "facts", "validate", "learn")}
    faults: set[str] = set()
    with ProcessPool(1, context=get_context("spawn")) as pool:
        for suffix in args.suffix or SUFFIXES:
            random, path, tally = Random(f"{args.seed} {suffix}"), folder / f"table.{suffix}", Counter()
            for data, is_clean in files(suffix, args.runs, folder, random):
                path.write_bytes(data)
                use = random.choice([each for each in expected if expected[each] or not is_clean])
                try:
                    kind, found = pool.schedule(outcome, (path, use), timeout=SECONDS).result()
                except (TimeoutError, ProcessExpired) as error:
                    kind, found = "FAULT", f"{suffix}: {error}"
                if is_clean and kind == "answered" and found != expected[use]:
                    kind, found = "FAULT", f"{suffix}: another result"
                tally[f"{'re-saved' if is_clean else 'damaged'} {kind}"] += 1
                if kind == "FAULT" and (key := str(found)[:40]) not in faults:
                    faults.add(key)
                    (kept := args.out / f"fault-{len(faults)}.{suffix}").write_bytes(data)
                    print(f"{kept}, {use}: {str(found)[:200]}", flush=True)
            print(suffix, dict(sorted(tally.items())), flush=True)
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
