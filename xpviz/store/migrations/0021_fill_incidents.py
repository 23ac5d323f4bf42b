"""Gives an incident to each problem that a database already has."""

import json
import secrets
from itertools import groupby, pairwise
from typing import Any

from django.db import migrations

RECENT_SECONDS = 1800
COPIED = ("type", "rid", "root", "namespace", "summary", "health", "composition", "manager", "data")
SAME = (
    "cluster",
    "root",
    "in_tree",
    "problem",
    "category",
    "warning",
    "cause",
    "kind",
    "namespace",
)


def fill(apps: Any, editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("store", name).objects

    occurrences = rows("ProblemOccurrence").order_by("cluster", "problem", "first_seen")
    for (cluster, problem), group in groupby(occurrences, lambda row: (row.cluster, row.problem)):
        found, uid = list(group), secrets.token_hex(6)
        began = found[0].first_seen
        watched = rows("WatchPeriod").filter(cluster=cluster, ended__gte=began).order_by("began")
        periods = list(watched.values_list("began", "ended"))
        gaps = [[before[1], after[0]] for before, after in pairwise(periods)]
        gaps[49:] = [[gaps[49][0], gaps[-1][1]]] if gaps[49:] else []
        rows("Incident").create(cluster=cluster, uid=uid, problem=problem, began=began, gaps=gaps)
        for row in found:
            about = {"cluster": cluster, "root": row.root}
            seen = any(start < row.first_seen <= end for start, end in periods)
            later = (start for start, _ in periods if start >= row.first_seen)
            change = _change(rows("Change").filter(**about), row.first_seen) if seen else None
            labels = rows("CurrentTree").filter(**about).values_list("labels", flat=True)
            placed = rows("Placement").filter(**about).order_by("pk")
            sources = row.sources.order_by("position")
            rows("IncidentMember").create(
                **{name: getattr(row, name) for name in SAME},
                incident=uid,
                title=_title(row.title, json.loads(row.cause)),
                began=row.first_seen,
                noticed=None if seen else next(later, row.first_seen),
                unreadable=[],
                # Without sources, a cause is hidden from every limited viewer.
                sources=list(sources.values_list("source_kind", "source_namespace"))
                or [["resource", ""]],
                composition=placed.values_list("composition", flat=True).first() or "",
                labels=labels.first() or {},
                change={name: getattr(change, name) for name in COPIED} if change else {},
                changed=change and change.at,
            )


def _title(problem: str, cause: dict[str, Any]) -> str:
    source, _, shared = problem.partition(": ")
    if "…" not in problem:
        return problem
    example = cause.get("excerpt") or cause.get("evidence", "").partition("\n")[0]
    whole = shared and example and "…" not in source
    return f"{source}: {example}"[:200] if whole else str(cause["statement"])


def _change(changes: Any, began: float) -> Any:
    """A move to another revision goes before the edits that follow from it."""
    recent = changes.filter(
        at__range=(began - RECENT_SECONDS, began), type__in=("revision", "spec"), unwatched=False
    )
    edits = [change for change in recent if not change.data.get("routine")]
    return max(edits, key=lambda change: change.at + 60 * (change.type == "revision"), default=None)


class Migration(migrations.Migration):
    dependencies = [("store", "0020_incidents")]

    operations = [migrations.RunPython(fill)]
