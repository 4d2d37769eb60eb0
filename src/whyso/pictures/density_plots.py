"""A plot for each quantity: its density in the case, over the one that it has before the findings."""

from __future__ import annotations

from whyso.engine.answers import Answer
from whyso.graphical.selection import every_instance
from whyso.language.checks.quantities import is_quantity
from whyso.language.errors import Error, listed
from whyso.language.model import Goal, Measure
from whyso.language.values import Instance
from whyso.measures.probability.histograms import Histogram
from whyso.pictures import svg
from whyso.pictures.axes import Axes, Scale, abreast, number, spanning
from whyso.pictures.densities import outline, peak, spike_label
from whyso.pictures.outcomes import in_short
from whyso.pictures.picture import Plot
from whyso.pictures.subject import Subject

MOST_PLOTS = 24


def draw_density(subject: Subject) -> Plot:
    attributes = subject.knowledge.attributes
    goals: list[Goal] = list(subject.goals.goals) if subject.has_named_goals else []
    goals = [goal for goal in goals if is_quantity(attributes, goal.expression)]
    if not (goals or subject.is_narrowed):
        goals = [
            every_instance(each) for each in subject.attributes if each.is_quantity and not each.parameters
        ]
    if not goals:
        hint = "name a goal that has a distribution, such as normal(5, 1), or draw the kind network"
        raise Error("there is no quantity whose density to draw", hint=hint)
    notes = [f"{len(goals) - MOST_PLOTS:,} more quantities are left out."] * (len(goals) > MOST_PLOTS)
    goals = goals[:MOST_PLOTS]
    answers = subject.answer(goals)
    findings = [entry for entry in subject.case.columns if attributes[entry.name].measure is Measure.CHANCE]
    before = (
        subject.engine.answer(subject.own_goals(goals), subject.case.variations(0, [findings]).case(0))
        if findings
        else None
    )
    plots, has_prior = [], False
    for key, answer in answers.items():
        if histogram := answer.histogram():
            prior = before[key].histogram() if before and key in before else None
            has_prior |= prior is not None
            plots.append(_plot(answer, histogram, prior))
        elif answer.mean is not None:
            notes += [] if subject.case.given(Instance(key))[0] else [f"{key} is {number(answer.mean, 6)}."]
        else:
            notes.append(f"{answer}: give {listed(answer.missing)}." if answer.missing else f"{answer}.")
    summary = (
        f"The density of each quantity{', given the findings' * bool(findings)}, with a line at its mean."
    )
    summary += "" if answers.exact else " These are estimates."
    key_line = svg.key_entry(svg.line([(0, 7), (24, 7)], svg.MUTED, 1, "4 3"), 24, "before the findings")
    return Plot("density", subject.page(summary, notes), abreast(plots), [key_line] * has_prior)


def _plot(answer: Answer, histogram: Histogram, prior: Histogram | None) -> svg.Drawing:
    both = [histogram, *([prior] if prior else [])]
    across = spanning([edge for each in both for edge in each.edges], answer.unit)
    top = max(map(peak, both))
    axes = Axes(across, Scale(0, 1.05 * top), height=150, headroom=8)
    shapes = [
        svg.polygon(outline(histogram, top, axes.at), svg.BLUE, fill_opacity=0.55),
        spike_label(histogram, top, axes.at, 11, svg.INK),
    ]
    shapes += [svg.line(outline(prior, top, axes.at), svg.MUTED, 1, "4 3")] if prior else []
    shapes.append(svg.line([axes.at(histogram.mean, 0), axes.at(histogram.mean, axes.y.high)], svg.INK))
    return axes.framed(answer.goal, in_short(answer), shapes)
