"""The kinds that a cluster serves."""

from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.kinds import Kind, Role
from xpviz.store.models import Cluster, Resource
from xpviz.store.visibility import select


def known_kinds(cluster: Cluster) -> list[Kind]:
    """The kinds of the objects that the viewer may list."""
    rows = select(Resource, cluster.name, 'role, "group", kind', totals="MAX(namespace)")
    return [
        Kind(GroupKind(group, kind), "", bool(namespace), Role(role))
        for role, group, kind, namespace in rows
    ]
