"""The report as a download."""

from collections.abc import Iterator, Sequence

from django.http import HttpRequest, HttpResponse

from xpviz.core.health import Health
from xpviz.core.objects.fields import format_time
from xpviz.features.report import charts
from xpviz.features.report.loading import ReportWithNotes, load_report
from xpviz.features.report.logic import wording
from xpviz.features.report.logic.figures import Figures
from xpviz.features.report.tables import Table, tables
from xpviz.render.markdown import escaped
from xpviz.render.spreadsheets import to_csv
from xpviz.store.models import Cluster
from xpviz.web.clusters import get_cluster
from xpviz.web.downloads import check_format, download
from xpviz.web.links import absolute, cluster_url

MAX_GAPS_IN_MARKDOWN = 10

Cells = dict[str, str | None]


def report(request: HttpRequest, cluster: str, format: str) -> HttpResponse:
    row = get_cluster(cluster)
    check_format(format)
    result = load_report(request, row)
    if format == "csv":
        text = _csv(row, result)
    else:
        text = "\n\n".join(_markdown(request, row, result)) + "\n"
    return download(text, "report", format)


def _markdown(request: HttpRequest, cluster: Cluster, result: ReportWithNotes) -> Iterator[str]:
    report, total, watched = result.report, result.report.total, result.report.watched
    yield f"## Report on {escaped(cluster.name)}"
    yield f"From {format_time(watched.start)} to {format_time(watched.end)}."
    yield from map(escaped, result.notes)
    if total.tree_count:
        yield _table(("", *_HEADINGS), [("All trees", *_markdown_cells(total))])
        if others := wording.breakdown(total):
            yield f"Not healthy: {escaped(others)}."
        yield "\n".join(f"- {title}: {chart.description}" for title, chart in charts.of(report))
        for table in tables(cluster, report):
            yield f"### {table.title}"
            yield _linked_table(request, table)
    if gaps := watched.gaps:
        yield "### Not watched"
        lines = [f"- {format_time(a)} to {format_time(b)}" for a, b in gaps[:MAX_GAPS_IN_MARKDOWN]]
        if more := len(gaps) - len(lines):
            lines.append(f"- And {more:,} more, which the CSV lists.")
        yield "\n".join(lines)
    yield "### How this is counted"
    yield "\n".join(f"- **{name}.** {words}" for name, words in wording.DEFINITIONS.items())
    link = absolute(request, f"{cluster_url(cluster.name)}report?{result.query}")
    yield f"As of {format_time(result.as_of)}: <{link}>"


_HEADINGS = (
    *("Trees", "Healthy", "Failing", "Time to Ready (median / 90th percentile)"),
    *("Incidents", "Time to recover (median / 90th percentile)"),
)


def _linked_table(request: HttpRequest, table: Table) -> str:
    rows = []
    for row in table.rows:
        name = escaped(row.name)
        name = f"[{name}](<{absolute(request, row.link)}>)" if row.link else name
        count, *rest = _markdown_cells(row.figures)
        count = count if row.failure_count is None else f"{row.failure_count:,}"
        rows.append((f"{name} {escaped(row.aside)}".rstrip(), count, *rest))
    return _table((table.heading, table.counts, *_HEADINGS[1:]), rows)


def _markdown_cells(figures: Figures) -> list[str]:
    cells = (
        f"{figures.tree_count:,}",
        wording.healthy(figures),
        wording.failing(figures),
        str(wording.time_to_ready(figures)),
        f"{figures.incident_count:,}",
        str(wording.time_to_recover(figures)),
    )
    return list(map(escaped, cells))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def _csv(cluster: Cluster, result: ReportWithNotes) -> str:
    """`type` says what a line is about. Gaps, notes and definitions have lines too."""
    report, watched = result.report, result.report.watched
    lines = [_csv_row("total", report.total)]
    for table in tables(cluster, report):
        lines += [
            _csv_row(table.id, row.figures) | {"failure_count": _number(row.failure_count)}
            for row in table.rows
        ]
    lines += (
        {"type": "gap", "since": format_time(began), "until": format_time(ended)}
        for began, ended in watched.gaps
    )
    lines += ({"type": "note", "note": note} for note in result.notes)
    lines += ({"type": "definition", "name": n, "note": w} for n, w in wording.DEFINITIONS.items())
    times = {"since": watched.start, "until": watched.end, "as_of": result.as_of}
    shared = {"cluster": cluster.name} | {name: format_time(at) for name, at in times.items()}
    columns = (*lines[0], "failure_count", *shared, "note")
    return to_csv(columns, (shared | line for line in lines))


def _csv_row(type: str, figures: Figures) -> Cells:
    known, ready, recovery = figures.known, figures.time_to_ready, figures.time_to_recover
    healthy = wording.percent(figures.milliseconds[Health.HEALTHY], known, 4) if known else ""
    numbers = {
        "tree_count": figures.tree_count,
        **{f"{health}_seconds": seconds for health, seconds in figures.seconds.items()},
        "ready_median_seconds": ready.median,
        "ready_p90_seconds": ready.p90,
        "ready_measured": ready.measured,
        "ready_not_measured": ready.unmeasured,
        "never_ready": ready.unfinished,
        "incident_count": figures.incident_count,
        "recover_median_seconds": recovery.median,
        "recover_p90_seconds": recovery.p90,
        "recover_measured": recovery.measured,
        "recover_not_measured": recovery.unmeasured,
        "still_open": recovery.unfinished,
    }
    names: Cells = {"type": type, "name": figures.name, "healthy_percent": healthy}
    return names | {name: _number(value) for name, value in numbers.items()}


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}".rstrip("0").rstrip(".")
