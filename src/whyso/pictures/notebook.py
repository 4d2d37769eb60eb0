"""HTML by which objects show themselves in a notebook.

It takes its colours from the page, so it suits dark themes too, and it needs no script or style sheet.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from whyso.engine.answers import Answer, Answers
from whyso.engine.engine import Engine
from whyso.explain.renderers import QUIET
from whyso.language.errors import Error, LimitError, counted, listed
from whyso.pictures import densities
from whyso.pictures.diagram import Bar, fewer_bars
from whyso.pictures.kinds import draw
from whyso.pictures.outcomes import in_short
from whyso.pictures.subject import title_of
from whyso.pictures.svg import escaped

MOST_ANSWERS = 60
FILL = "#2f8fcb"
# Showing a model is a side effect of naming it, so it gets far less than a query does.
GLANCE = {"picture": 80, "grounding": 200_000, "memory_mb": 64}
CELL = "text-align:left;vertical-align:top;padding:.25em .6em"


def register(shell: Any) -> None:
    """Tell IPython how to show the classes that lie below this package, and so cannot call it themselves."""
    if shell is not None:
        formatter = shell.display_formatter.formatters["text/html"]
        formatter.for_type(Answer, answer_html)
        formatter.for_type(Answers, answers_html)


def model_html(engine: Engine) -> str:
    """The picture that suits the model, or else the reason that there is none. It never raises."""
    knowledge, limits = engine.knowledge, engine.limits
    modest = limits._replace(**{name: min(most, getattr(limits, name)) for name, most in GLANCE.items()})
    try:
        return f'<div style="overflow-x:auto">{draw(Engine(knowledge, modest), (), {}, None).svg}</div>'
    except Error as error:
        problem = error.problems[0]
        way_out = "call .draw(), perhaps with a goal" if isinstance(error, LimitError) else problem.hint
        names = f"{counted(len(knowledge.attributes), 'attribute')}: {listed(knowledge.attributes)}"
        reason = _quiet(f"Not drawn: {problem.cause}; {way_out}".strip("; "))
        return f"<div><b>{escaped(title_of(knowledge))}</b><br>{escaped(names)}<br>{reason}</div>"


def _quiet(words: str) -> str:
    return f'<span style="{QUIET}">{escaped(words)}</span>'


def answer_html(answer: Answer) -> str:
    """One answer as an HTML fragment."""
    return answers_html({answer.goal: answer})


def answers_html(answers: Mapping[str, Answer]) -> str:
    """The answers as an HTML fragment, with bars for their measures."""
    rows = [_row(answer) for answer in islice(answers.values(), MOST_ANSWERS)]
    if len(answers) != len(rows) or not rows:
        more = f"and {len(answers) - len(rows):,} more" if rows else "nothing satisfies the goal"
        rows.append(f'<tr><td colspan="2" style="{CELL};{QUIET}">{more}</td></tr>')
    if not getattr(answers, "exact", True):
        rows.append(f'<tr><td colspan="2" style="{CELL};{QUIET}">these answers are approximate</td></tr>')
    return f"<table>{''.join(rows)}</table>"


def _row(answer: Answer) -> str:
    if shares := answer.shares():
        bars, more = fewer_bars([Bar(*share) for share in shares])
        content, remarks = _bars(bars), [" to ".join(answer.fields[:2]), *more]
    else:
        content, remarks = escaped(in_short(answer)), []
        if histogram := answer.histogram():
            content = f"<div>{densities.inline(histogram, FILL)}</div>{content}"
    remarks += [f"missing: {listed(missing)}"] if (missing := answer.missing) else []
    content += f'<div style="{QUIET}">{escaped("; ".join(remarks))}</div>' if remarks else ""
    heading = f'<th scope="row" style="{CELL}">{escaped(answer.goal)}</th>'
    return f'<tr>{heading}<td style="{CELL}">{content}</td></tr>'


def _bars(bars: Iterable[Bar]) -> str:
    cells = "".join(
        f"<span>{escaped(bar.label)}</span>"
        '<span style="background:#87929e40;height:.75em">'
        f'<span style="display:block;height:100%;width:{min(bar.share, 1):.1%};background:{FILL}"></span>'
        f"</span><span>{escaped(bar.figure)}</span>"
        for bar in bars
    )
    grid = "display:inline-grid;grid-template-columns:auto 9em auto;gap:.1em .6em;align-items:center"
    return f'<div style="{grid}">{cells}</div>'
