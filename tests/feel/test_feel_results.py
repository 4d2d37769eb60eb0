"""What FEEL expressions give, as chapter 10 of DMN 1.5 defines it."""

from itertools import product

import pytest
from feel.support import model, result

import whyso

RESULTS = {
    "-2 ** 2": 4,
    "2 ** 3 ** 2": 64,
    "0.1 + 0.2 = 0.3": True,
    '[1 / 0, 0 ** -1, (-8) ** 0.5, sqrt(-1), log(0), modulo(1, 0), 1 + "a"]': [None] * 7,
    "if 1 / 0 > 1 then 1 else 2": 2,
    "[null and false, null and true, null or true, null or false, not(null)]": [
        False,
        None,
        True,
        None,
        None,
    ],
    '[null = null, 1 = null, 1 = "1", 1 < null, "a" = "A", "B" < "a"]': [
        True,
        False,
        None,
        None,
        False,
        True,
    ],
    "[5 in (<5, >5), 5 in [1..5), 5 in ]1..5], 5 in [[1..2], [4..6]], 5 in (? * ? = 25)]": [
        False,
        False,
        True,
        True,
        True,
    ],
    "[[1, 2, 3][-1], [1, 2, 3][0], [1, 2, 3][item > 1], 7[1]]": [3, None, [2, 3], 7],
    "[{a: 1, b: 2}, {a: 2}].b": [2, None],
    "{b: 5, r: [{a: 1, b: 2}, {a: 2}][b = 5].a}.r": [2],
    "{net pay: 2, twice: net pay * 2}": {"net pay": 2, "twice": 4},
    "for i in 3..1, j in [1, null] return i * j": [3, None, 2, None, 1, None],
    "for i in 1..6 return if i < 3 then 1 else partial[-1] + partial[-2]": [1, 1, 2, 3, 5, 8],
    "[every x in [] satisfies false, some x in [1, null] satisfies x > 1]": [True, None],
    "{f: function(n) if n < 2 then n else f(n - 1) + f(n - 2)}.f(30)": 832040,
    "(function(a) function(b) a - b)(5)(b: 3)": 2,
    "sort([1, -3, 2], function(x, y) x * x > y * y)": [-3, 2, 1],
    'sort([{k: 1, v: "a"}, {k: 2, v: "b"}, {k: 1, v: "c"}], function(x, y) y.k < x.k).v': ["b", "a", "c"],
    "[[1] instance of list<number>, {a: 1} instance of context<a: string>]": [True, False],
    '"{result}"': "{result}",
    "[decimal(2.5, 0), round half up(-2.5, 0), round half down(2.5, 0), round up(-1.01, 1)]": [
        2,
        -3,
        2,
        -1.1,
    ],
    '[number("1 000,5", " ", ","), number("1,0", null, null)]': [1000.5, None],
    '[substring("foobar", -2, 1), substring before("foobar", "bar"), substring after("foobar", "ob")]': [
        "a",
        "foo",
        "ar",
    ],
    '[contains("Abc", "a"), starts with("abc", "a"), ends with("abc", ""), string length("é")]': [
        False,
        True,
        True,
        1,
    ],
    r'[replace("a-b", "(\w)-(\w)", "$2\$$1"), matches("A\nb", "a.b", "is"), split("a, b", ",\s")]': [
        "b$a",
        True,
        ["a", "b"],
    ],
    '[string join(["a", null, "b"], "-"), string([1.5, "a", {b: null}])]': ["a-b", '[1.5, "a", {b: null}]'],
    "[sum([]), sum(1, 2), mean([1, null]), median(4, 1, 3, 2), product(2, 3), max([])]": [
        None,
        3,
        None,
        2.5,
        6,
        None,
    ],
    "[stddev(1, 3, 5), mode(3, 1, 3, 1, 2), all(true, null), any(true, null)]": [2, [1, 3], None, True],
    "[sublist([1, 2, 3], -2), insert before([1, 3], 2, null), remove([1, 2], 3)]": [
        [2, 3],
        [1, None, 3],
        None,
    ],
    "[sublist([1, 2, 3], -1, 1), remove([1, 2, 3], -1), insert before([1], -1, 0)]": [[3], [1, 2], [0, 1]],
    "[union([1, 2], [2, true]), flatten([[1, [2]], 3]), index of([1, 2, 1], 1)]": [
        [1, 2, True],
        [1, 2, 3],
        [1, 3],
    ],
    "[list replace([1, 2], 1, 0), list replace([1, 2], function(a, b) a > 1, 0)]": [[0, 2], [1, 0]],
    'context put({a: {b: 1}}, ["a", "c"], 2)': {"a": {"b": 1, "c": 2}},
    "context merge([context(get entries({a: 1, b: 1})), {b: 2}])": {"a": 1, "b": 2},
    '[date(2023, 2, 29), date("2024-01-31") + duration("P1M"), @"2024-03-01" - @"PT1H"]': [
        None,
        "2024-02-29",
        "2024-02-29",
    ],
    '[@"2024-03-01" - @"2024-02-01", @"PT1H" * 1.5, @"P1Y" / @"P5M", -@"P14M"]': [
        "P29D",
        "PT1H30M",
        2.4,
        "-P1Y2M",
    ],
    '@"2021-03-28T01:30:00@Europe/Paris" + @"PT2H"': "2021-03-28T04:30:00@Europe/Paris",
    '[@"12:00:00+01:00" = @"11:00:00Z", is(@"12:00:00+01:00", @"11:00:00Z")]': [True, False],
    '[time(23, 59, 1.5, @"-PT2H30M"), time("25:00:00"), @"23:00:00" + @"PT2H"]': [
        "23:59:01.5-02:30",
        None,
        "01:00:00",
    ],
    'years and months duration(@"2011-12-22", @"2013-08-21")': "P1Y7M",
    '[@"-P1DT2H".hours, @"2020-01-01T10:00:00+02:00".time offset, @"2020-01-01".weekday]': [-2, "PT2H", 3],
    '[day of week(@"2021-01-03"), week of year(@"2021-01-03"), month of year(@"2021-01-03")]': [
        "Sunday",
        53,
        "January",
    ],
    '2 in range("(1..2]")': True,
}


@pytest.mark.parametrize("text", RESULTS)
def test_result(text):
    assert repr(result(model(text))) == repr(RESULTS[text])


def test_ranges_relate_as_the_sets_of_their_points_do():
    ranges = {
        f"{'[('[a]}{low}..{high}{'])'[b]}": set(range(2 * low + a, 2 * high - b + 1))
        for (low, high), a, b in product([(1, 2), (2, 3), (1, 3)], (0, 1), (0, 1))
    }
    judges = {
        "after": lambda a, b: min(a) > max(b),
        "overlaps": lambda a, b: bool(a & b),
        "includes": lambda a, b: a >= b,
        "starts": lambda a, b: a <= b and min(a) == min(b),
        "finished by": lambda a, b: a >= b and max(a) == max(b),
        "overlaps before": lambda a, b: min(a) < min(b) <= max(a) <= max(b),
    }
    for name, judge in judges.items():
        pairs = list(product(ranges, repeat=2))
        found = result(model(f"[{', '.join(f'{name}({a}, {b})' for a, b in pairs)}]"))
        assert found == [judge(ranges[a], ranges[b]) for a, b in pairs]


@pytest.mark.parametrize("declared", ["string", "Any"])
def test_text_keeps_its_case_and_spaces(declared):
    kb = model('[s = "ann", s]', s=declared)
    assert result(kb, s="Ann") == [False, "Ann"]
    assert declared == "Any" or result(kb, s="ann ") == [False, "ann "]


def test_an_input_that_is_left_out_is_unknown_and_null_is_not():
    kb = model('if n = null then "none" else if n > 1 or b then "yes" else "no"', n="number", b="boolean")
    assert list(kb.query("result", given={"b": True})["result"].missing) == ["n"]
    assert [result(kb, n=None), result(kb, n=2), result(kb, n=0, b=None)] == ["none", "yes", "no"]


def test_what_is_used_twice_is_not_written_twice():
    steps = ", ".join(f"a{n + 1}: a{n} + a{n}" for n in range(100))
    assert result(model(f"{{a0: n, {steps}}}.a100", n="number"), n=1) == 2**100
    steps = ", ".join(f"f{n + 1}: function(x) f{n}(x) + f{n}(x)" for n in range(30))
    assert result(model(f"{{f0: function(x) x, {steps}}}.f30(n)", n="number"), n=1) == 2**30
    assert result(model("n" + " * 1" * 500, n="number"), n=3) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 +\nsalary", 'model.dmn:2:1: "salary" is not known here'),
        ("abs(1, 2)", "write abs(n)"),
        ("today()", "add an input"),
        ("[1..2]", "needed here as a value"),
        ('matches("aa", "(a)\\1")', "back-references"),
        ('date("-2017-01-01")', "the year -2017 is not supported"),
        ('@"10:00:00" < @"11:00:00Z"', "no fixed offset"),
        ('(function(n: number) n = null)("a")', "does not have the declared type"),
        ("{f: function(n) f(n + 1)}.f(0)", "shows no sign of stopping"),
        ('{f: function(s) f(s + s)}.f("a")', "more than 10,000,000 characters"),
        ("for i in 1..10 ** 12 return i", "more than 1,000,000 values"),
    ],
)
def test_what_cannot_be_answered_is_refused(text, message):
    with pytest.raises(whyso.Error) as raised:
        result(model(text, whyso.Limits(recursion=100)))
    assert message in str(raised.value)


@pytest.mark.parametrize("position", range(-4, 5))
def test_positions_count_from_either_end(position):
    kb = model(
        "[l[n], sublist(l, n), sublist(l, n, 1), remove(l, n), insert before(l, n, 0), list replace(l, n, 0),"
        ' substring("123", n, 1)]',
        l="list<number>",
        n="number",
    )
    items, index = [1, 2, 3], {1: 0, 2: 1, 3: 2, -3: 0, -2: 1, -1: 2}.get(position)
    expected = [None] * 7
    if index is not None:
        before, item, after = items[:index], items[index], items[index + 1 :]
        changed = [before + after, [*before, 0, item, *after], [*before, 0, *after]]
        expected = [item, [item, *after], [item], *changed, str(item)]
    assert result(kb, l=items, n=position) == expected


@pytest.mark.parametrize("body", ["n = 0 or f(n - 1)", "not(n > 0 and not(f(n - 1)))"])
def test_an_explanation_stops_where_the_recursion_does(body):
    kb = model(f"{{f: function(n) {body}}}.f(n)", whyso.Limits(recursion=100), n="number")
    text = kb.query("result", given={"n": 1})["result"].explain().to_text(30)
    assert "[0]" in text and "[-1]" not in text


def test_an_explanation_quotes_the_feel_and_not_its_guards():
    kb = model(
        "if not(age < 18) then pay / (hours - 1) ** 0.5 else 0", age="number", pay="number", hours="number"
    )
    text = str(kb.query("result", given={"age": 20, "pay": 8, "hours": 5})["result"].explain())
    assert "not(age < 18), as age = 20" in text
    assert "pay / (hours - 1) ** 0.5 = 4, as pay = 8 and hours = 5" in text


@pytest.mark.parametrize(("scale", "expected"), [(-1.5, 10), (1.5, 15.2), (400, 15.25), (7000, None)])
def test_a_scale_means_the_same_as_an_input_and_as_a_literal(scale, expected):
    assert result(model(f"round down(15.25, {scale})")) == expected
    assert result(model("round down(15.25, s)", s="number"), s=scale) == expected
