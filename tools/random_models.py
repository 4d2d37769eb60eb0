"""Random knowledge that mixes the features of the language, for `fuzz_answers.py`.

A template's `<kind>` is filled with another template of that kind, or with a name of that kind.
"""

import re
from contextlib import suppress

import whyso

START = """ask a: yes/no
ask n: whole number from 0 to 9
ask x: number
  term low = ramp(5, 0)
  term high = ramp(2, 10)
ask c: one of red, green, blue
ask d: date
ask w: number from 0
  only if a
ask all member(P)
ask age(P): whole number from 0
ask job(P): yes/no
fact link(ann, cy), link(cy, ann), link(cy, 1)
fact price(red) = 2.5, price(green) = 0.1
fact rate(from 0) = 10%, rate(from 3) = 45%
"""
NAMES = {
    "if": ["a", "c = red", "c != blue"],
    "num": ["n", "x", "w", "0", "1", "2", "3", "0.1", "2.5"],
    "word": ["c", "red", "green", "blue"],
    "date": ["d", "2024-02-29", "2026-01-31"],
    "his": ["job(P)", "age(P) < 3", "link(P, _)", "P = ann"],
    "own": ["age(P)", "1", "count(Q where link(P, Q))"],
    "p": ["0", "1", "0.3", "0.5", "0.9"],
}
TEMPLATES = {
    "if": """(<if> and <if>) | (<if> or <if>) | not <if> | <num> < <num> | <num> >= <num> | <num> = <num>
        | <word> = <word> | <word> in {red, blue} | <num> in 1 to 3 | <date> < <date> | has_value(<num>)
        | every(<his> where member(P)) | some(<his> where member(P)) | known(price(<word>)) | known(x)
        | x is low | x is very high | <num> in [<num>, <num>] | (if <if> then <if> else <if>)""",
    "num": """(<num> + <num>) | (<num> - <num>) | <num> * <num> | (<num> / <num>) | (<num> mod <num>)
        | min(<num>, <num>) | max(<num>, <num>) | round(<num>, 1) | floor(<num>) | abs(<num>) | sqrt(<num>)
        | (if <if> then <num> else <num>) | price(<word>) | rate(<num>) | banded(rate(<num>))
        | count(P where member(P) and <his>) | sum(<own> where member(P) and <his>)
        | max(<own> where member(P)) | mean(<own> where member(P) and <his>)
        | sum(K * <num> where K in 1 to n)
        | first(<own> where member(P) by <own>, P) | length(list(P where member(P) and <his>))
        | item([<num>, <num>], <num>) | days_between(<date>, <date>) | month(<date>) | probability(<if>)
        | probability(<if> given <if>) | expected(<num>) | certainty(<if>) | degree(<if>) | belief(<if>)""",
    "word": "(if <if> then <word> else <word>)",
    "date": "add_months(<date>, n) | end_of_month(<date>) | max(<date>, <date>)",
    "his": "(<his> and <his>) | (<his> or <if>) | not <his> | <own> > <num> | (link(P, Q) and member(Q))",
    "own": "(<own> + <num>) | <own> * <own> | (if <his> then <own> else <num>)",
    "p": "(n / 10) | (if <if> then <p> else <p>)",
}
COLOUR = "let @: one of red, green, blue\n"
# `@` is the new attribute. Each is listed under the kind of name that it adds.
STATEMENTS = {
    "if": [
        "let @ = <if>",
        "if <if> then @\nif <if> then @",
        "rule @a if <if> then @\nrule @b overrides @a if <if> then not @",
        "chance @: <p>",
        "ask @: yes/no\nchance @ given <if>\n  yes -> <p>\n  no -> <p>",
        "if <if> then @ with chance <p>\nif <if> then @ with chance <p>",
        "if member(P) and <his> then @ with chance <p>",
        "if <if> then @ with certainty <p>\nif <if> then @ with certainty -0.4",
        "if <if> then @ with weight <p>",
        "if <if> then @ with mass <p>\nif <if> then not @ with mass <p>",
        "ask @: yes/no\n  only if <if>",
        'let @ = <if>\nrequire @ or <if> "refused"',
        "decide @: yes/no maximising (if @ then <num> else <num>)",
    ],
    "num": [
        "let @ = <num>",
        "let @: number from 0 to 5 = <num>",
        "if <if> then @ = <num>\nif <if> then @ = <num>",
        "rule @a if <if> then @ = <num>\nrule @b overrides @a if <if> then @ = <num>\ndefault @ = <num>",
        "table @ given <num>, <word> first\n  < 2, red -> <num>\n  1 to 5, any -> <num>\n  any, red -> 0",
        "table @ given <if>, <num>\n  yes, any -> <num>\n  no, > 1 -> <num>\ndefault @ = 7",
        "chance @: 0 0.2, 1 0.5, 4 0.3",
        "ask @: number\nchance @: normal(<num>, 1)",
        "ask @: number\n  assume 2 if <if>",
        "let @: number from 0 to 9\n  term few = triangle(0, 2, 5)\n  term many = ramp(3, 9)\n"
        "if <if> then @ is few\nif <if> then @ is many",
    ],
    "word": [
        COLOUR + "if <if> then @ = <word>\ndefault @ = blue",
        "ask @: one of red, green, blue\nchance @: red 0.2, green 0.5, blue 0.3",
        COLOUR + "if <if> then @ = red with chance 0.5 or @ = green with chance 0.3\ndefault @ = blue",
        COLOUR + "if <if> then @ = <word> with certainty <p>\nif <if> then @ = red with certainty 0.5",
        COLOUR + "if <if> then @ in {red, green} with mass <p>\nif <if> then @ != <word> with mass <p>",
    ],
    "his": [
        "if member(P) and <his> then @(P)",
        "if member(P) and <his> then @(P)\nif link(P, R) and @(R) and <if> then @(P)",
        "if member(P) and <his> then @(P) with chance <p>\nif link(P, R) and @(R) then @(P) with chance <p>",
        "ask @(P): yes/no\n  only if <his>",
    ],
    "own": ["let @(P) = <own>", "if member(P) and <his> then @(P) = <own>\ndefault @(_) = 0"],
}


def random_model(choose):
    """Each statement is kept if the model still loads."""
    text, names = START, {kind: list(each) for kind, each in NAMES.items()}

    def filled(template, depth):
        def part(match):
            kind = match[1]
            if choose.random() < 0.55 / (depth + 1):
                return filled(choose.choice(TEMPLATES[kind].split("|")).strip(), depth + 1)
            return choose.choice(names[kind] + names[kind][len(NAMES[kind]) :] * 3)

        return re.sub(r"<(\w+)>", part, template)

    for number in range(choose.randrange(2, 14)):
        kind = choose.choice(["if", "if", "num", "num", "word", "his", "own"])
        added = filled(choose.choice(STATEMENTS[kind]), 0).replace("@", f"v{number}") + "\n"
        with suppress(whyso.Error):
            whyso.loads(text + added)
            text += added
            names[kind].append(f"v{number}(P)" if kind in ("his", "own") else f"v{number}")
    return text
