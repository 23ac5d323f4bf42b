"""The report's tables, with the names and links that its page and its exports share."""

from typing import NamedTuple
from urllib.parse import quote

from xpviz.core.objects.ids import ResourceId
from xpviz.features.report.logic.figures import Figures
from xpviz.features.report.logic.report import Offender, Report
from xpviz.render.diagrams import CLUSTER_SCOPED
from xpviz.store.models import Cluster
from xpviz.web.links import cluster_url, composition_url, namespace_url, tree_url


class Row(NamedTuple):
    figures: Figures
    name: str
    link: str
    aside: str = ""
    failure_count: int | None = None


class Table(NamedTuple):
    id: str
    title: str
    heading: str
    rows: list[Row]
    counts: str = "Trees"
    """The heading of the second column."""


def tables(cluster: Cluster, report: Report) -> list[Table]:
    """Empty tables are left out."""

    def api(figures: Figures) -> Row:
        kind, _, group = figures.name.partition(".")
        link = f"{cluster_url(cluster.name)}trees?kind={quote(figures.name, safe='')}"
        return Row(figures, kind, link, group)

    def composition(figures: Figures) -> Row:
        name = figures.name
        return Row(figures, name or "No Composition", name and composition_url(cluster, name))

    def namespace(figures: Figures) -> Row:
        return Row(figures, figures.name or CLUSTER_SCOPED, namespace_url(cluster, figures.name))

    def tree(offender: Offender) -> Row:
        root = ResourceId.parse(offender.figures.name)
        place = root.namespace and f" in {root.namespace}"
        aside = f"{root.kind}{place}{', deleted' * offender.deleted}"
        link = tree_url(cluster, root)
        return Row(offender.figures, root.name, link, aside, offender.failure_count)

    every = (
        Table("tree", "Worst offenders", "Tree", list(map(tree, report.worst)), "Failures"),
        Table("api", "By API", "API", list(map(api, report.apis))),
        Table(
            "composition", "By Composition", "Composition", [*map(composition, report.compositions)]
        ),
        Table("namespace", "By namespace", "Namespace", list(map(namespace, report.namespaces))),
    )
    return [table for table in every if table.rows]
