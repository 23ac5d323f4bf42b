"""The table's rows: which figure each shows, against which baseline, and its target.

A figure is named `part.figure`, and a note names its own part's figures in braces.
"""

from dataclasses import dataclass

LARGE_FACTOR = 10
PAGES = ("overview", "namespace", "tree", "problems", "search")
GET, LIST = "get-one.seconds", "list.seconds"


@dataclass(frozen=True)
class Row:
    measure: str
    figure: str
    baseline: str = ""
    times: float | None = None
    """The target, as a multiple of the baseline."""
    most: float | None = None
    """The target, in the figure's own unit."""
    unit: str = "s"
    note: str = ""
    needs: tuple[tuple[str, float], ...] = ()
    """Figures that must reach these values, or else the run was too easy to meet the target."""


_CHANGE = "median {median:time}, slowest {slowest:time}, {samples:.0f} samples"
_RATE = "{changes_per_second:.1f} changes and {fetches_per_second:.0f} page updates a second"
_CROWD = f"{_CHANGE}; {_RATE}; {{page_failures:.0f}} failed; {{cores:.2f}} cores"
_SOUND_P95 = (("samples", 20), ("all_shown", 1))
_FULL_RATE = ("changes_per_second", 47.5)

BASE = (
    Row("Process start to `/readyz`, empty database", "sync.seconds", LIST, 1.7),
    Row("Process start to the first trees, empty database", "first-trees.seconds", LIST, 1),
    Row("Restart to a page with stored trees", "restart.seconds", LIST, 0.5),
    Row(
        "Write to changed node in the browser, p95",
        "change.p95",
        GET,
        0.5,
        note=_CHANGE,
        needs=_SOUND_P95,
    ),
    Row(
        "The same with 50 changes a second and 200 open pages",
        "crowd.p95",
        GET,
        2,
        note=_CROWD,
        needs=(*_SOUND_P95, _FULL_RATE),
    ),
    *(
        Row(
            f"{page.title()} page{whose}, median",
            f"{part}.{page}",
            GET,
            0.15,
            note=f"repeated: {{{page}_again:time}}",
        )
        for part, whose in (("pages", ""), ("tenant", " for a tenant"))
        for page in PAGES
    ),
    Row("Tree page after 29 days of flapping", "flapping.default", "flapping.fresh", 2),
    Row("The same over 30 days", "flapping.30d", "flapping.fresh_30d", 2, note="{size:.0f} KB"),
    Row("The same as it was 29 days ago", "flapping.past", "flapping.fresh_past", 2),
    Row("The timeline after that flapping", "flapping.timeline", GET),
    Row(
        "A day's growth under 200 retrying resources",
        "retrying.growth",
        most=20,
        unit="MB",
        note="{retries:,.0f} retries",
        needs=(("resources", 200),),
    ),
    Row("A tenant's first page, with its access reviews", "tenant.first", GET),
    Row("`xpviz why`, whole process", "why.seconds", GET, 4),
    Row("`xpviz why --server`, whole process", "why-server.seconds", GET, 1.5),
    Row("`xpviz trace` of one tree, whole process", "trace.seconds", GET, 4),
    Row("`xpviz revisions`, 1,400 revisions", "revisions.command", GET, 12),
    Row("`xpviz --help`", "help.seconds", GET, 1),
    Row("500 nodes, navigation to drawn, layout not cached", "big-tree.cold", GET, 4),
    Row("500 nodes, layout cached", "big-tree.warm", GET, 4, note="folded: {folded:time}"),
    Row(
        "Peak memory, all processes",
        "memory.peak",
        "get-all.peak",
        most=330,
        unit="MB",
        note="in {part}",
    ),
    Row("Idle, share of a core", "idle.percent", most=2, unit="%", note="over {length:.0f} s"),
    Row(
        "Memory growth in a 15-minute churn, after warm-up",
        "churn.growth",
        most=2,
        unit="MB",
        note=f"from {{from:.0f}} MB; ran {{length:.0f}} s; {_RATE}",
        needs=(("length", 900), _FULL_RATE),
    ),
)

LARGE = (
    Row("Process start to `/readyz`", "large-sync.seconds", "sync.seconds", 11),
    *(
        Row(
            f"{page.title()} page, median",
            f"large-pages.{page}",
            f"pages.{page}",
            5 if page == "search" else 2,
        )
        for page in PAGES
    ),
    Row(
        "Write to changed node, p95",
        "large-change.p95",
        "change.p95",
        1.5,
        note=_CHANGE,
        needs=_SOUND_P95,
    ),
    *(
        Row(f"{query}, {database}, median", f"{part}.{figure}", GET, times)
        for part, database in (("large-query", "SQLite"), ("large-query-postgresql", "PostgreSQL"))
        for query, figure, times in (
            ("Field query in one kind", "kind", 2),
            ("Field query that six objects match", "few", 2),
            ("Field query that 60% of the objects match", "most", 2),
            ("Search for an ARN", "arn", None),
        )
    ),
    Row(
        "More memory per object",
        "large-memory.per_object",
        most=3,
        unit="KB",
        note="peak {large:.0f} MB against {base:.0f} MB",
    ),
)

EXTREMES = (
    Row("Split deployment: write to browser in the crowd, p95", "split.p95", GET, note=_CROWD),
    Row("Split deployment: peak memory of the three roles", "split.peak", "crowd.peak", unit="MB"),
    Row("Many idle kinds: start to `/readyz`", "kinds.seconds", "kinds.list", note="{kinds} kinds"),
    Row("Many idle kinds: peak memory", "kinds.peak", "sync.peak", unit="MB"),
    Row("Many idle kinds: idle", "kinds.percent", "idle.percent", unit="%"),
    Row("1,400 revisions: start to `/readyz`", "revisions.sync", "sync.seconds"),
    Row("1,400 revisions: last write to all listed", "revisions.lag"),
    Row("1,400 revisions: the Composition's page", "revisions.board", GET),
    Row("1,400 revisions: Compositions page", "revisions.list", GET),
    Row("1,400 revisions: peak memory", "revisions.peak", "sync.peak", unit="MB"),
    Row("Provider unhealthy: until Problems counts every tree", "outage.problems"),
    Row("Provider unhealthy: until every tree shows it", "outage.trees"),
    Row(
        "Provider unhealthy: pages meanwhile, median",
        "outage.page",
        GET,
        note="slowest {slowest_page:time}",
    ),
)

BASELINES = {
    LIST: "bare list",
    "kinds.list": "bare list",
    GET: "get one",
    "get-all.peak": "get all",
    **{f"flapping.fresh{page}": "fresh tree" for page in ("", "_30d", "_past")},
}
