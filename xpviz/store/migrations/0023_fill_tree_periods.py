"""Gives the trees of the stored history their periods, so that a report covers that history."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from django.db import migrations
from django.db.models import F, Q

# A controller reacts within this many seconds.
SOON = 120

Values = dict[str, Any]


def fill(apps: Any, editor: Any) -> None:
    model = apps.get_model("store", "TreePeriod")
    for cluster in apps.get_model("store", "Cluster").objects.values_list("name", flat=True):
        rows = (model(cluster=cluster, **values) for values in _of_cluster(apps, cluster))
        while chunk := list(islice(rows, 500)):
            model.objects.bulk_create(chunk)


def _of_cluster(apps: Any, cluster: str) -> Iterator[Values]:
    versions, watches, verdicts = (
        apps.get_model("store", name).objects.filter(cluster=cluster)
        for name in ("NodeVersion", "WatchPeriod", "Verdict")
    )
    watched = list(watches.order_by("began"))
    left_out = dict(verdicts.filter(ended=None, unwatched__gt=0).values_list("root", "unwatched"))
    # A claim's Composition is that of its XR.
    of_claim = Q(namespace="", data__contains='"role":"xr"') & ~Q(root_namespace="")
    tops = versions.filter(Q(rid=F("root")) | of_claim).order_by("root", "began", "pk")
    for root, own in groupby(tops.iterator(), attrgetter("root")):
        periods, narrowed = _of_tree(own, watched), [w for w in watched if w.namespaces]
        if periods and periods[-1]["ended"] is None:
            periods[-1]["ended"] = left_out.get(root)
        if narrowed:
            places = set(versions.filter(root=root).values_list("namespace", flat=True).distinct())
            for watch in narrowed:
                if places.isdisjoint(watch.namespaces):
                    periods = [part for period in periods for part in _without(period, watch)]
        yield from periods


def _of_tree(versions: Iterable[Any], watched: list[Any]) -> list[Values]:
    periods: list[Values] = []
    composition = ""
    for version in versions:
        node, last = json.loads(version.data), periods[-1] if periods else None
        is_root = version.rid == version.root
        # Of a claim's XRs, only the top one has a parent with a namespace.
        if is_root or any(parent[2] for parent in node.get("parents") or ()):
            composition = node.get("composition") or composition
        if is_root:
            uids = {node.get("uid"), last and last["uid"]} - {None, ""}
            is_first = not last or last["ended"] != version.began or len(uids) > 1
            if last is None or is_first:
                periods.append(last := _new_period(version))
            last["uid"] = node.get("uid") or last["uid"]
            last |= {"ended": version.ended, "deleted": version.ended is not None}
            if last["ready"] is None:
                last |= _outcome(node, version.began, is_first, watched)
        if last and last["composition"] in ("", composition):
            last["composition"] = composition
        elif last and (last["ended"] is None or last["ended"] > version.began):
            periods.append(_from(last, version.began) | {"composition": composition})
            last |= {"ended": version.began, "deleted": False}
            if periods[-1]["ready"]:
                last |= {"ready": None, "seconds": None}
    return periods


def _new_period(version: Any) -> Values:
    place = {"root": version.root, "kind": version.root_kind, "namespace": version.root_namespace}
    unknown = {"uid": "", "composition": "", "ready": None, "seconds": None}
    return place | unknown | {"began": version.began}


def _outcome(node: Values, at: float, is_first: bool, watched: list[Any]) -> Values:
    conditions = {each["type"]: each for each in node.get("conditions") or ()}
    ready, created = conditions.get("Ready", {}), node.get("created") or 0
    seconds = (ready.get("changed") or at) - created
    if ready.get("status") != "True":
        may_have_been = is_first and ready and seconds > SOON
        return {"ready": at} if may_have_been or node["health"] in ("healthy", "present") else {}
    seen = any(watch.began < at <= watch.ended for watch in watched)
    is_measured = seen and created and seconds >= 0 and (not is_first or at - created < SOON)
    return {"ready": at, "seconds": round(seconds) if is_measured else None}


def _from(period: Values, at: float) -> Values:
    """The rest of a period."""
    was_ready = period["ready"] is not None and period["ready"] < at
    return period | {"began": at} | ({"ready": 0, "seconds": None} if was_ready else {})


def _without(period: Values, watch: Any) -> Iterator[Values]:
    if period["began"] < watch.began:
        cut = period["ended"] is None or period["ended"] > watch.began
        later = cut and (period["ready"] or 0) > watch.began
        part = period | ({"ready": None, "seconds": None} if later else {})
        yield part | ({"ended": watch.began, "deleted": False} if cut else {})
    if period["ended"] is None or period["ended"] > watch.ended:
        yield _from(period, max(period["began"], watch.ended))


class Migration(migrations.Migration):
    dependencies = [("store", "0022_report")]

    operations = [migrations.RunPython(fill)]
