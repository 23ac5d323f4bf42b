"""The queries that a source answers, and how they can fail."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from xpviz.core.objects import names
from xpviz.core.objects.events import CREATED, UPDATED
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Kind, Role
from xpviz.core.objects.mounts import WORKLOADS
from xpviz.core.objects.names import OPTIONAL, REPORTS

_UNCOMPOSED = f"!{names.COMPOSITE_LABEL}"
WARNING_EVENTS = "type=Warning"
# A field selector cannot say "or", so each reason has a query of its own.
WRITE_EVENTS = tuple(f"type=Normal,reason={reason}" for reason in (CREATED, UPDATED))
OTHER_EVENTS = f"type=Normal,reason!={CREATED},reason!={UPDATED}"
"""These events are watched but never listed. Only those about unhealthy objects are kept."""
_WATCHED_EVENTS = (WARNING_EVENTS, *WRITE_EVENTS)


class Query(NamedTuple):
    kind: GroupKind
    namespace: str = ""
    name: str = ""
    labels: str = ""
    fields: str = ""
    occasion: str = ""
    """Makes a repeated query distinct. A query that has this is answered once, not watched."""
    naming: tuple[str, ...] = ()
    """If given, only objects that use one of these names are kept. See `rivals.is_rival`."""
    limit: int = 0
    """If set, only this many objects are read, as examples. Only commands set it."""

    @classmethod
    def for_object(cls, id: ResourceId) -> "Query":
        return cls(id.group_kind, id.namespace, id.name)

    @property
    def broad(self) -> bool:
        """Whether it selects a whole kind, or all objects of a kind that Crossplane composed."""
        narrow = self.name or self.fields or self.naming or self.limit
        return not narrow and self.labels in ("", names.COMPOSITE_LABEL)

    @property
    def optional(self) -> bool:
        """Whether it selects objects of other tools. Trees are complete without them."""
        return (self.kind in OPTIONAL and not self.labels) or self.for_mounts

    @property
    def for_mounts(self) -> bool:
        return self.labels == _UNCOMPOSED

    @property
    def for_events(self) -> bool:
        """Whether it selects the events of all objects, and not of one."""
        return self.fields in (*_WATCHED_EVENTS, OTHER_EVENTS)

    @property
    def for_reports(self) -> bool:
        return self.kind in REPORTS and not self.labels and not self.name


class Access(StrEnum):
    """What a source does when a tree needs an object that it has not sent."""

    WATCH = "watch"
    """It watches the kind from then on."""
    FETCH = "fetch"
    """It fetches only that object."""
    NONE = "none"
    """It can do nothing, because it is a file."""


class Failure(NamedTuple):
    forbidden: bool
    message: str


class Gap(NamedTuple):
    """Something that the upgrade check needs, and that was not read."""

    message: str
    kinds: Sequence[str] = ()
    rbac: str = ""


# Crossplane's own Deployment. Its chart's `nameOverride` changes the first label.
CROSSPLANE_DEPLOYMENT = tuple(
    Query(names.DEPLOYMENT, labels=label)
    for label in ("app=crossplane", "app.kubernetes.io/component=cloud-infrastructure-controller")
)
PACKAGE_PODS = Query(names.POD, labels=names.REVISION_LABEL)


def is_store_config(kind: Kind) -> bool:
    """Crossplane 1.x serves one, and so does each of its providers, in a group of its own."""
    return kind.id.kind == "StoreConfig" and not kind.namespaced


def watched_whole(kind: Kind) -> bool:
    """Whether all objects of a kind are watched.

    Any other kind is watched only once a reference names it, and only for objects with Crossplane's
    label.
    """
    if is_store_config(kind):
        return True
    return kind.role is not Role.RESOURCE or kind.id.group in names.CROSSPLANE_GROUPS


def standing_queries(kinds: Iterable[Kind], namespaces: Sequence[str]) -> Iterator[Query]:
    """Yield the queries that run from the start, before any tree asks for them."""
    served = {kind.id: kind for kind in kinds}
    if not namespaces and {names.COMPOSITION, names.DEPLOYMENT} <= served.keys():
        yield from CROSSPLANE_DEPLOYMENT
    if not namespaces and {names.PROVIDER_REVISION, names.POD} <= served.keys():
        yield PACKAGE_PODS
    for kind in served.values():
        scopes = namespaces if namespaces and kind.namespaced else ("",)
        # With -n, a cluster-scoped XR or MR matters only once something in a namespace names it.
        out_of_scope = bool(namespaces) and not kind.namespaced and kind.role in ROOT_ROLES
        if kind.id == names.EVENT:
            for fields in _WATCHED_EVENTS:
                yield from (Query(kind.id, scope, fields=fields) for scope in scopes)
        elif (watched_whole(kind) or kind.id in OPTIONAL) and not out_of_scope:
            yield from (Query(kind.id, scope) for scope in scopes)


def mount_queries(namespaces: Sequence[str]) -> set[Query]:
    """Return queries for the workloads outside all trees. They may mount a tree's Secret."""
    return {
        Query(kind, scope, labels=_UNCOMPOSED) for kind in WORKLOADS for scope in namespaces or [""]
    }


def other_event_queries(namespaces: Sequence[str]) -> set[Query]:
    return {Query(names.EVENT, scope, fields=OTHER_EVENTS) for scope in namespaces or [""]}


def rbac_rule(kind: Kind) -> str:
    """The entry for a Role or ClusterRole that makes a kind readable."""
    return (
        f'- apiGroups: ["{kind.id.group}"]\n'
        f'  resources: ["{kind.plural or "*"}"]\n'
        '  verbs: ["get", "list", "watch"]'
    )
