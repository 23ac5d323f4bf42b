"""The report's charts. The overview also uses the chart of unhealthy trees."""

from collections.abc import Sequence
from dataclasses import replace

from xpviz.core.health import TREE_HEALTHS, Health
from xpviz.core.objects.words import DAY, HOUR, MINUTE, counted
from xpviz.features.report.logic.report import Report
from xpviz.features.report.logic.watched import Period
from xpviz.features.report.logic.wording import length
from xpviz.render.charts import Chart, Series, Step, number, round_top

Averages = tuple[float, float, dict[Health, float]]
"""A step's start and end, and the average number of trees in each health."""


def unhealthy_trees(steps: Sequence[Averages], period: Period, gaps: Sequence[Period]) -> Chart:
    healths = [health for health in TREE_HEALTHS if any(trees.get(health) for *_, trees in steps)]
    drawn = [Step(start, end, [trees.get(h, 0) for h in healths]) for start, end, trees in steps]
    highest = max((sum(step.values) for step in drawn), default=0)
    description = (
        f"The average number of trees that were not healthy was {number(highest)} at its highest, "
        f"and {number(sum(drawn[-1].values))} at the end."
        if highest
        else "All trees were healthy in the watched time."
    )
    series = [Series(health, health) for health in healths]
    return Chart("trouble", description, *period, series, drawn, gaps)


def of(report: Report) -> list[tuple[str, Chart]]:
    """Each chart with its title. They cover only the time from the first step to the last."""
    if not (steps := report.steps):
        return []
    averages = [(step.start, step.end, step.trees) for step in steps]
    first = unhealthy_trees(averages, (steps[0].start, steps[-1].end), report.watched.gaps)
    times = [
        Step(step.start, step.end, (ready.p90, ready.median))
        for step in steps
        if (ready := step.time_to_ready).p90 is not None and ready.median is not None
    ]
    ready_chart = replace(
        first,
        id="ready",
        description=f"The 90th percentile was at most {length(max(t.values[0] for t in times))}."
        if times
        else "No time to Ready was measured.",
        series=[Series("90th percentile", "faint"), Series("median", "accent")],
        steps=times,
        stacked=False,
        label=length,
        top=_round_time,
    )
    begun = [step.incidents_begun for step in steps]
    incidents = replace(
        first,
        id="incidents",
        description=f"{counted(sum(begun), 'incident')} began in the watched time.",
        series=[Series("began", "failing")],
        steps=[Step(step.start, step.end, [step.incidents_begun]) for step in steps],
    )
    return [("Trees not healthy", first), ("Time to Ready", ready_chart), ("Incidents", incidents)]


def _round_time(seconds: float) -> float:
    units = ((80, 1), (100 * MINUTE, MINUTE), (40 * HOUR, HOUR))
    unit = next((unit for most, unit in units if seconds <= most), 2 * DAY)
    return round_top(seconds / unit, least=6 if unit == HOUR else 4) * unit
