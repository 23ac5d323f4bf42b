"""A tree's owner: the value of a label on its root. `XPVIZ_OWNER_LABEL` says which label."""

from collections.abc import Iterable, Mapping

import orjson
from django.conf import settings

from xpviz.core.objects.fields import mapping, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.redaction.literals import MASK
from xpviz.store.bulk import chunks
from xpviz.store.models import Resource
from xpviz.store.visibility import select


def owner_in(labels: Mapping[str, object]) -> str:
    """Empty if the labels name no owner."""
    values = (text(labels.get(key)) for key in settings.OWNER_LABELS)
    return next((value for value in values if value and not MASK.search(value)), "")


def owners(cluster: str, roots: Iterable[ResourceId | str]) -> dict[str, str]:
    """The owner of each root that has one, by the root's id, if the viewer may see that root.

    A deleted root has the owner that it had last.
    """
    found = (
        (rid, owner_in(mapping(orjson.loads(manifest), "metadata", "labels")))
        for rids in chunks(set(map(str, roots)))
        for rid, manifest in select(Resource, cluster, "rid, manifest", rid=rids)
    )
    return {rid: owner for rid, owner in found if owner}
