"""Fuzz answering: put random cases to a random model, in every way that whyso has.

    python tools/fuzz_answers.py [--seconds 300] [--first 0] [--out build/fuzz/answers] [--seeds FOLDER]

A model is made up, or is a changed one from the examples, docs or tests. Run N depends on N alone, so
`--first N --runs 1` repeats it. A fault is an exception that is not a `whyso.Error`, a run that takes too
long, or two ways of asking that disagree (see `Trial`). The first model of each fault is saved under --out.
"""

import argparse
import json
import math
import random
import re
import signal
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

import pandas as pd
from random_models import random_model

import whyso

ROOT = Path(__file__).resolve().parents[1]
LIMITS = whyso.Limits(recursion=500, grounding=50_000, memory_mb=256, particles=500)
SECONDS_PER_LAW = 20
WORD = re.compile(r'"(?:[^"\\\n]|\\.)*"|\d{4}-\d\d-\d\d|\d[\d_.]*%?|\w+|[<>!]=|->|.|\n')
# In the key of a goal that is still open, a variable is named as it first appears in the file.
VARIABLE = re.compile(r"(?<=[( ])[A-Z]\w*(?=[,)])")
NUMBERS = ["0", "1", "2", "-1", "0.5", "0.1", "1e-9", "1e18", "1e300", "9223372036854775807", "(1 / 3)"]
ALIKE = [
    "< <= > >= = !=",
    "+ - * / ^ mod",
    "and or",
    "sum min max mean count list first",
    "round floor ceil abs sqrt log exp round_even",
    "every some",
    "known has_value",
    "yes no any",
    "chance certainty mass weight",
    "probability certainty belief plausibility degree expected",
    "normal lognormal uniform gamma beta",
    "maximising minimising",
]
NAMES = ["ann", "Bo", "cy", "José", 1, 2]
TEXTS = ["", "ann", "Ann", "=1+1", "<b>", "a,b", '"', "1", "yes", "{x}", "发烧"]


class Disagreement(Exception):
    pass


class TooSlow(BaseException):
    pass


def statements(text):
    return re.findall(r"(?m)^[^\s#\]].*\n(?:[ \t\]].*\n|\n)*", text + "\n")


def mutated(text, others, choose):
    """One word is replaced by a like one, or one statement is dropped, copied or taken from another model."""
    parts = statements(text)
    place = choose.randrange(len(parts))
    words = WORD.findall(parts[place])
    everything = WORD.findall(text)
    at = choose.choice([at for at, word in enumerate(words) if word.strip()])
    word, kind = words[at], choose.random()
    if kind < 0.1:
        return "".join(parts[:place] + parts[place + 1 :])
    if kind < 0.15:
        return text + "\n" + choose.choice(others)
    if kind < 0.3:
        words[at] = choose.choice(["not {}", "(if {1} then {0} else {1})", "({} / {})", "{} or {}", "-{}"])
        words[at] = words[at].format(word, choose.choice(everything))
    elif word[0].isdigit():
        words[at] = choose.choice(NUMBERS + [each for each in everything if each[0].isdigit()][:10])
    elif alike := [each.split() for each in ALIKE if word in each.split()]:
        words[at] = choose.choice(choose.choice(alike))
    else:
        words[at] = choose.choice([each for each in everything if each[0].isalpha()])
    parts[place] = parts[place] * (kind > 0.85) + "".join(words)
    return "".join(parts)


def value_for(question, text, choose):
    """Mostly a value that fits, and often one beside a number that the model mentions."""
    if question.is_list:
        return choose.sample(NAMES, choose.randrange(4))
    if question.with_certainty and question.kind == "yes/no" and choose.random() < 0.5:
        return choose.choice([0.8, -0.3, 0.2, 0.21])
    if question.kind == "yes/no":
        return choose.random() < 0.5
    if question.choices:
        return choose.choice(question.choices)
    if question.kind == "date":
        days = [*re.findall(r"\d{4}-\d\d-\d\d", text), "2024-02-29", "2026-01-31", "1990-12-31"]
        return str(date.fromisoformat(choose.choice(days)) + timedelta(choose.choice([-1, 0, 0, 1, 400])))
    if question.kind == "list of":
        return [choose.choice([0, 1, 2.5, "tea"]) for _ in range(choose.randrange(4))]
    if "text" in question.kind:
        return choose.choice(TEXTS + re.findall(r"\w+", text)[:30])
    numbers = [*map(float, re.findall(r"\b\d{1,9}(?:\.\d+)?\b", text)), 0, 1, 3, 1e15]
    number = round(choose.choice(numbers) + choose.choice([0, 0, 0, 1, -1, 0.01, -0.01]), 4)
    return int(number) if number == int(number) else number


def drawn_case(kb, goals, text, choose):
    """The replies to a consultation, and then some values that it did not ask for."""
    talk = kb.consult(*goals)
    for _ in range(12):
        if not (question := talk.question):
            break
        for _ in range(4):
            with suppress(whyso.Error):
                talk = talk.answer(None if choose.random() < 0.1 else value_for(question, text, choose))
                break
    for question in talk.inputs()[:12]:
        if question.name not in talk.given and choose.random() < 0.5:
            with suppress(whyso.Error):
                talk = talk.update({question.name: value_for(question, text, choose)})
    return {name: value for name, value in talk.given.items() if value is not None}


def outcome(ask, *arguments, **options):
    """The answers as JSON values without `missing`, whose order may differ; or None if they are refused."""
    try:
        answers = ask(*arguments, **options)
        found = {VARIABLE.sub("_", key): answer.to_dict() for key, answer in answers.items()}
    except whyso.LimitError:
        raise
    except whyso.Error:
        return None
    if not answers.exact:
        raise whyso.LimitError("estimates cannot be compared")
    return {key: {f: v for f, v in fields.items() if f != "missing"} for key, fields in found.items()}


def agree(one, other):
    if isinstance(one, dict) and isinstance(other, dict):
        # A value that has no probability may be left out.
        return all(agree(one.get(key, 0), other.get(key, 0)) for key in {*one, *other})
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agree, one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-7, abs_tol=1e-9)
    return str(one).casefold() == str(other).casefold()


def same(one, other, what):
    if not agree(one, other):
        raise Disagreement(f"{what}: {one} against {other}")


class Trial:
    """One model with its goals and a few cases. Each method is a law."""

    def __init__(self, text, name, choose):
        self.text, self.name, self.choose = text, name, choose
        self.kb = self.load(text)
        concluded = [name for name, each in self.kb.attributes.items() if each.role not in ("input", "fact")]
        own = ("goal" in text and choose.random() < 0.5) or not concluded
        self.goals = () if own else tuple(dict.fromkeys([choose.choice(concluded), concluded[-1]]))
        self.cases = [*self.kb.test_cases[:2]]

    def load(self, text):
        return whyso.loads(text, self.name, limits=LIMITS)

    def query(self, case, kb=None, **options):
        return outcome((kb or self.kb).query, *self.goals, given=case, **options)

    def consulting(self):
        """A consultation can be held, and supplies the cases for the other laws."""
        self.cases += [drawn_case(self.kb, self.goals, self.text, self.choose) for _ in range(3)]

    def showing(self):
        """Whatever is answered can be shown and explained, and its chances are chances."""
        for case in self.cases[-2:]:
            if self.query(case) is None:
                continue
            answers = self.kb.query(*self.goals, given=case)
            json.dumps(answers.to_dict(), allow_nan=False)
            answers.to_frame()
            for answer in islice(answers.values(), 2):
                views = [str, lambda a: a.sentence, lambda a: a.shares(), lambda a: a.worksheet()]
                views += [lambda a: a.explain(), lambda a: a.explain(plain=True), lambda a: a.explain(True)]
                for view in views:
                    try:
                        str(view(answer))
                    except whyso.LimitError:
                        pass
                    except whyso.Error as error:
                        raise Disagreement(
                            f"{answer.goal} is answered, but not explained: {error}"
                        ) from error
                if "probability" in answer.fields and (found := answer.probability) is not None:
                    chances = list(found.values()) if isinstance(found, dict) else [found]
                    if min(chances, default=0) < 0 or sum(chances) > 1 + 1e-9:
                        raise Disagreement(f"{answer.goal} has the chances {found}")

    def reloading(self):
        """Neither earlier cases nor the order of statements or of entries changes an answer."""
        parts = statements(self.text)
        # Lists depend on those declared before them, and the first spelling of a name is the one that shows.
        moved = [part for part in parts if re.match(r"if|rule|default|table|chance", part)]
        self.choose.shuffle(moved)
        shuffled = "".join([part for part in parts if part not in moved] + moved)
        for case in self.cases:
            same(self.query(case), self.query(dict(reversed(case.items())), self.load(shuffled)), "shuffled")

    def settling(self):
        """A settled value stays when more inputs are given."""
        if re.search(r"known|assume|chance|factor", self.text):
            return
        # What a case states overrides the rules, so it is not left out.
        concluded = set(re.findall(r"\w+", " ".join(re.findall(r"\bthen\b.*", self.text))))
        for case in self.cases:
            part = {
                n: v for n, v in case.items() if n.split("(")[0] in concluded or self.choose.random() < 0.6
            }
            if (before := self.query(part)) and (after := self.query(case)):
                for key, answer in self.kb.query(*self.goals, given=part).items():
                    if answer.is_settled and key in after:
                        same(before[key], after[key], f"{key}, settled by {part}")

    def resuming(self):
        """A consultation that is told a case entry by entry, saved and resumed, gives what `query` does."""
        for case in self.cases if "assume" not in self.text else ():
            talk = self.kb.consult(*self.goals)
            for name, value in case.items():
                talk = talk.update({name: value})
                if talk.question:
                    str(talk.question.why), talk.question.text
            resumed = self.kb.resume(json.loads(json.dumps(talk.to_dict())))
            if wanted := outcome(self.kb.query, *talk.goals, given=case):
                same(wanted, outcome(getattr, talk, "answers"), "consultation")
                same(wanted, outcome(getattr, resumed, "answers"), "resumed")

    def remembering(self):
        """A working memory that is told one case after another gives what `query` does."""
        if re.search(r"ask all|assume", self.text) and not all(self.cases):
            return
        memory = self.kb.memory()
        goals = self.goals or self.kb.goals
        with suppress(whyso.Error):
            memory.on(goals[0], appears=lambda _: None)
        for case in self.cases:
            lists = {n: [] for n in re.findall(r"(?m)^ask all (\w+)", self.text) if n not in case}
            if wanted := outcome(self.kb.query, *goals, given=lists | case):
                memory.tell(case)
                same(wanted, outcome(memory.query, *goals), "memory")
                memory.retract(case)

    def scoring(self):
        """Each row of a table gets what `query` gives it alone."""
        table = pd.DataFrame(self.cases, dtype=object)
        if table.empty:
            return
        add = self.choose.sample(["rule", "missing", "why"], 1)
        scored = self.kb.score(table, *self.goals, errors="column", add=add, stated=list(table))
        for case, row in zip(self.cases, scored.to_dict("records"), strict=True):
            wanted, failed = self.query(case), isinstance(row.get("error"), str) and bool(row["error"])
            same(wanted is None, failed, f"whether {case} is refused ({row.get('error')})")
            for key, fields in (wanted or {}).items():
                figure = next(iter(fields.values()))
                if key in row and key not in table and (figure is None or type(figure) in (int, float, bool)):
                    same(figure, None if pd.isna(row[key]) else row[key], f"the row's {key}")

    def eliminating(self):
        """Variable elimination gives what the usual engine does."""
        for case in self.cases if "chance" in self.text else ():
            if (wanted := self.query(case)) and (other := self.query(case, method="elimination")):
                same(wanted, other, "elimination")

    def recording(self):
        """A test that is written from a case passes."""
        plain = "".join(part for part in statements(self.text) if not part.startswith("test"))
        for case in self.cases[-1:]:
            test = self.kb.write_test("recorded", *self.goals, given=case)
            try:
                report = self.load(f"{plain}\n{test}").test()
            except whyso.ModelError as error:
                raise Disagreement(f"{test} does not load: {error}") from None
            if not report.ok:
                raise Disagreement(f"{test} fails: {report}")

    def drawing(self):
        """The model can be drawn with a case."""
        assert self.kb.draw(*self.goals, given=self.cases[-1] if self.cases else None).svg

    def checking(self):
        """A model can be checked, and is no different from itself."""
        if self.choose.random() < 0.15:
            str(self.kb.check(seconds=2))
            if (found := self.kb.diff(self.load(self.text), *self.goals, seconds=2)).same is False:
                raise Disagreement(f"it differs from itself: {found}")


LAWS = [law for name, law in vars(Trial).items() if name.endswith("ing")]


def models(folders):
    found = [(path.read_text("utf-8"), str(path)) for each in folders for path in sorted(each.rglob("*.kb"))]
    for page in sorted((ROOT / "docs").rglob("*.md")):
        found += [
            (text, "model.kb") for text in re.findall(r"(?ms)^```kb\n(.*?)^```$", page.read_text("utf-8"))
        ]
    return [(text, name) for text, name in found if len(text) < 6000 and statements(text)]


def run(number, corpus, tally):
    """The faults of one run, each with a key that is the same for faults that are probably one."""
    choose = random.Random(number)
    is_new = number % 4 > 0
    text, name = (random_model(choose), "model.kb") if is_new else choose.choice(corpus)
    for _ in range(0 if is_new else choose.choice([2, 6, 12, 24, 48])):
        with suppress(whyso.Error, IndexError):
            changed = mutated(text, [each for each, _ in corpus], choose)
            whyso.loads(changed, name, limits=LIMITS)
            text = changed if statements(changed) else text
    try:
        trial = Trial(text, name, choose)
    except whyso.Error:
        return
    for law in LAWS:
        signal.setitimer(signal.ITIMER_PROF, SECONDS_PER_LAW)
        try:
            law(trial)
            tally[law.__name__] += 1
        except whyso.Error:
            pass
        except (Exception, TooSlow) as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            is_general = isinstance(error, Disagreement | TooSlow)
            key = (law.__name__, text) if is_general else (last.filename, last.lineno)
            story = "".join(traceback.format_exception(error)[-4:])
            yield key, f"# goals {trial.goals}\n# cases {trial.cases}\n{text}", f"{law.__name__}\n{story}"
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def give_up(*_):
    raise TooSlow


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "fuzz" / "answers")
    parser.add_argument("--seeds", type=Path, action="append", default=[ROOT / "examples", ROOT / "tests"])
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, give_up)
    corpus, seen, tally = models(args.seeds), set(), Counter()
    for number in islice(count(args.first), args.runs):
        for key, model, story in run(number, corpus, tally):
            if key not in seen:
                seen.add(key)
                (args.out / f"{number}.kb").write_text(model, "utf-8")
                print(f"FAULT in run {number}, {story[:1500]}", flush=True)
        if time.process_time() > args.seconds:
            break
    print(f"{number - args.first + 1} runs and {len(seen)} faults. Laws that were met: {dict(tally)}")
    raise SystemExit(bool(seen))


if __name__ == "__main__":
    main()
