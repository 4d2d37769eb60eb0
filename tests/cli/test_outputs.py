"""An output never replaces an input, and a failed or stopped job leaves the folder as it was."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest

import whyso
import whyso.learn
from whyso.apps.cli import main

WHYSO = [sys.executable, "-m", "whyso"]
FILES = {
    "shop.kb": 'use "part.kb"\nfacts price(Item) = Price from "prices.csv"\n'
    "ask item: text\nlet p = price(item)\ngoal p\nchance coin: 0.5\n",
    "part.kb": "ask a: yes/no\nrule one if a then b\n",
    "prices.csv": "Item,Price\ntea,2\n",
    "net.kb": "chance a: ~0.3  # from the survey\nif a then b with chance ~0.5\n",
    "top.kb": 'use "net.kb"\n',
    "t.csv": "item,a,b\ntea,yes,yes\ntea,no,no\ntea,yes,no\n",
    "joint.kb": "a,count\nyes,1\nno,2\n",
    "case.jsonl": "{}",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("score shop.kb t.csv -o", "t.csv"),
        ("score shop.kb t.csv -o", "prices.csv"),
        ("score shop.kb t.csv --case case.jsonl -o", "case.jsonl"),
        ("sample shop.kb coin -o", "prices.csv"),
        ("sample net.kb --case case.jsonl -o", "case.jsonl"),
        ("convert net.kb", "net.kb"),
        ("convert top.kb --do a=yes", "net.kb"),
        ("build joint.kb -o", "joint.kb"),
        ("learn parameters t.csv --model net.kb -o", "net.kb"),
        ("learn rules t.csv --model shop.kb --target b -o", "shop.kb"),
        ("learn rules t.csv --model shop.kb --target b -o", "part.kb"),
    ],
)
def test_no_command_writes_over_what_it_read(folder, capsys, command, victim, link):
    name = f"../{folder.name}/{victim}"
    if link:
        link(victim, name := f"link-{victim}")
    before = contents(folder)
    assert main([*command.split(), name]) == 2
    assert "would be overwritten" in capsys.readouterr().err and contents(folder) == before


def test_nor_does_the_api_from_another_folder(folder, monkeypatch):
    os.symlink("net.kb", "net.dot")
    kb, before = whyso.load("net.kb"), contents(folder)
    learned = [whyso.learn.bayes("joint.kb", "a"), whyso.learn.parameters("t.csv", model=kb)]
    monkeypatch.chdir(folder.parent)
    for maker, name in (
        (kb, "net.kb"),
        (kb.draw(), "net.dot"),
        *zip(learned, ("joint.kb", "net.kb"), strict=True),
    ):
        with pytest.raises(whyso.Error, match="would be overwritten"):
            maker.save(folder / name)
    assert contents(folder) == before


def test_an_update_of_chances_may_be_made_in_place(folder):
    assert (
        main(["learn", "parameters", "t.csv", "--model", "net.kb", "--experience", "10", "-o", "net.kb"]) == 0
    )
    assert "support 13" in Path("net.kb").read_text()


@pytest.mark.parametrize("command", ["query net.kb", "score shop.kb t.csv", "sample net.kb -n 99999"])
def test_a_full_standard_output(folder, command):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*WHYSO, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2 and run.stderr.count("No space left") == 1 and "Error" not in run.stderr


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("is_temporary", [False, True])
def test_a_full_disk_leaves_the_old_file(folder, suffix, is_temporary):
    """Either the output is a full device, or no file at all may grow."""
    output = Path(f"out.{suffix}")
    output.write_text("precious") if is_temporary else output.symlink_to("/dev/full")
    before = contents(folder)
    run = subprocess.run(
        [*WHYSO, "sample", "net.kb", "-n", "9000", "-o", output],
        capture_output=True,
        text=True,
        env=os.environ | {"TMPDIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: is_temporary and resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert run.returncode == 2 and "make room" in run.stderr and "Error" not in run.stderr, run.stderr
    assert contents(folder) == before and not any(map(Path.is_dir, folder.iterdir()))


def test_sigterm_leaves_no_temporary_file(folder):
    random = Random(0)
    Path("t.csv").write_text("item,n\n" + "".join(f"tea,{random.random()}\n" for _ in range(300_000)))
    command = [*WHYSO, "score", "shop.kb", "t.csv", "-o", "out.xlsx"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder)}) as process:
        while process.poll() is None and not list(folder.glob("whyso-*/*")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and sorted(os.listdir()) == sorted(FILES)
