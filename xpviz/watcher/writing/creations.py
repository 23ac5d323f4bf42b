"""Stores when objects first became Ready, and how long each kind usually takes."""

from dataclasses import asdict

from xpviz.core.graph.creation import Creation
from xpviz.core.graph.usual_times import UsualTimes
from xpviz.core.objects.ids import ResourceId
from xpviz.store import models
from xpviz.watcher.writing.batch import Batch

# A restart reads no more rows than this.
MAX_RESTORED = 20_000


def write_creations(batch: Batch, times: UsualTimes, from_scratch: bool) -> None:
    batch.table(models.FirstReady).insert(
        [
            {"rid": str(id), "uid": uid, "noted": batch.now, "seen": creation.seen}
            | {"started": int(creation.started), "ready": int(creation.ready)}
            for id, uid, creation in times.unstored
        ]
    )
    table, kinds = batch.table(models.UsualTime), times.kinds if from_scratch else times.changed
    if from_scratch:
        models.UsualTime.objects.filter(cluster=batch.cluster).delete()
    else:
        table.delete(table.find("kind", kinds))
    table.insert(
        [
            {"kind": str(kind), **asdict(usual)}
            for kind in kinds
            for usual in times.of(kind).values()
        ]
    )


def restore_creations(cluster: str, times: UsualTimes) -> None:
    rows = models.FirstReady.objects.filter(cluster=cluster).order_by("-pk")[:MAX_RESTORED]
    for rid, uid, *creation in rows.values_list("rid", "uid", *Creation._fields):
        times.restore(ResourceId.parse(rid), uid, Creation(*creation))
