"""Simulates a deletion, to find what Usages, pauses and finalizers would block."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from xpviz.core.graph.details import Usage
from xpviz.core.graph.usages import UsageEffect
from xpviz.core.objects import names
from xpviz.core.objects.fields import text
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.deletion.logic.cascade import (
    FOREGROUND,
    Cascade,
    DeletePath,
    Via,
    is_bound_elsewhere,
)
from xpviz.features.deletion.logic.fates import is_paused
from xpviz.features.deletion.logic.index import owner_references
from xpviz.features.deletion.logic.objects import Item, UsageLink, label, resolve_ref, usages_of

CONFIG_IN_USE = "in-use.crossplane.io"
REFERRED_BY = "kubernetes.crossplane.io/referred-by-object-"
# The API server removes the objects of a CRD without asking any webhook.
_BYPASS_WEBHOOKS = (Via.CRD, Via.PROVIDER)
# A Namespace and an XRD delete objects in order of name, and stop at the first refusal.
_IN_NAME_ORDER = (Via.NAMESPACE, Via.XRD)
# On these paths, the source is not removed until the object is gone.
_AWAITED = (Via.WRAPPER, Via.NAMESPACE, Via.XRD, Via.CRD)


class Hold(NamedTuple):
    """Why an object would not be deleted."""

    explanation: str
    cause: str = ""
    """A clause for the summary. Empty if the object only waits for another one."""
    indirect: bool = False
    """Its Usages would be deleted too, but the deletion of their users is blocked."""


class Simulation:
    """Advances each object from `accepted` to `_finalizing` to `gone`, until none can advance.

    Some steps depend on the Crossplane version, the API server's flags or a race. These happen
    only with `worst_case`.
    """

    def __init__(self, cascade: Cascade, worst_case: bool = False) -> None:
        self._cascade, self._objects, self._worst_case = cascade, cascade.objects, worst_case
        self._paths = {
            id: [path for path in paths if path.is_certain(cascade.certain)]
            for id, paths in cascade.paths.items()
            if id in cascade.certain
        }
        self._successors: dict[ResourceId, list[tuple[ResourceId, Via]]] = {}
        self._protected: dict[tuple[GroupKind, ResourceId], list[ResourceId]] = {}
        """Objects that a Usage may still protect, by kind and Namespace or XRD. Sorted Z to A."""
        for id, paths in self._paths.items():
            for path in paths:
                for source in path.sources:
                    self._successors.setdefault(source, []).append((id, path.via))
                if path.via in _IN_NAME_ORDER and any(usages_of(self._objects, self._objects[id])):
                    self._protected.setdefault((id.group_kind, path.sources[0]), []).append(id)
        for protected in self._protected.values():
            protected.sort(reverse=True)
        self._users: dict[ResourceId, list[ResourceId]] = {}
        self.accepted: set[ResourceId] = set()
        """The API server has accepted a request to delete these."""
        self._finalizing: set[ResourceId] = set()
        """Their controllers have begun to clean up."""
        self.gone: set[ResourceId] = set()
        self._run()

    @property
    def has_worse_case(self) -> bool:
        """Whether a simulation with `worst_case` could delete more."""
        return any(
            path.via in (*_IN_NAME_ORDER, Via.PROVIDER)
            for id, paths in self._paths.items()
            if id not in self.gone
            for path in paths
        )

    def is_requested(self, id: ResourceId) -> bool:
        return any(self._is_triggered(id, path) for path in self._paths.get(id, ()))

    def is_refused(self, id: ResourceId) -> bool:
        return id not in self.accepted and self.is_requested(id)

    def protects(self, link: UsageLink) -> bool:
        """Whether a Usage certainly still protects its target."""
        id = link.usage.id
        may_be_deleted = id in self._cascade.paths and id not in self._paths
        return link.effect is UsageEffect.PROTECTS and id not in self.gone and not may_be_deleted

    def hold(self, id: ResourceId) -> Hold | None:
        if id in self.gone or id not in self._paths:
            return None
        item = self._objects[id]
        if self.is_refused(id):
            indirect = all(map(self._is_deleted_with_user, self._protectors(id)))
            return Hold("A Usage protects it.", f"a Usage protects {item.label}", indirect)
        if id not in self.accepted:
            return self._hold_before_request(item)
        return self._controller_hold(item) or next(self._dependent_holds(item), None)

    def causes(self) -> list[str]:
        found = [hold for hold in map(self.hold, self._paths) if hold and hold.cause]
        # Indirect holds are reported only if there are no others, as in a cycle of Usages.
        first = [hold for hold in found if not hold.indirect] or found
        return list(dict.fromkeys(hold.cause for hold in first))

    def _run(self) -> None:
        pending, before = [self._objects[id] for id in self._paths], -1
        while before != (progress := len(self.accepted) + len(self._finalizing) + len(self.gone)):
            before = progress
            for item in pending:
                self._advance(item)
            # Requests travel down and completions travel up, so the passes alternate direction.
            pending = [item for item in reversed(pending) if item.id not in self.gone]

    def _advance(self, item: Item) -> None:
        if item.id not in self.accepted and not self._accepts(item):
            return
        self.accepted.add(item.id)
        if not self._controller_hold(item):
            self._finalizing.add(item.id)
            if not any(self._dependent_holds(item)):
                self.gone.add(item.id)

    def _accepts(self, item: Item) -> bool:
        if item.deleting or item.absent:
            return True
        vias = [path.via for path in self._paths[item.id] if self._is_triggered(item.id, path)]
        if any(via in _BYPASS_WEBHOOKS for via in vias):
            return True
        return bool(vias) and not any(self._protectors(item.id))

    def _protectors(self, id: ResourceId) -> Iterator[UsageLink]:
        return filter(self.protects, usages_of(self._objects, self._objects[id]))

    def _is_deleted_with_user(self, link: UsageLink) -> bool:
        user = resolve_ref(self._objects, link.spec.by, self._paths)
        return bool(user and user.id in self._paths and link.usage.id in self._paths)

    def _is_triggered(self, id: ResourceId, path: DeletePath) -> bool:
        match path.via:
            case Via.OWNERS:
                return all(map(self._starts_garbage_collection, path.sources))
            case Via.CLAIM | Via.WRAPPER | Via.RELEASE:
                return self._finalizing.issuperset(path.sources)
            case Via.RETRY:
                return self.gone.issuperset(path.sources)
            case Via.XRD if self._is_namespaced_xr(id) and not self._worst_case:
                return False
            case Via.NAMESPACE | Via.XRD if self._blocked_at(id, path) and not self._worst_case:
                return False
        return self.accepted.issuperset(path.sources)

    def _blocked_at(self, id: ResourceId, path: DeletePath) -> ResourceId | None:
        """The protected object at which a deletion in order of name stops before `id`."""
        protected = self._protected.get((id.group_kind, path.sources[0]), [])
        while protected:
            if (first := protected[-1]) not in self.accepted and any(self._protectors(first)):
                return first if first < id else None
            protected.pop()
        return None

    def _starts_garbage_collection(self, owner: ResourceId) -> bool:
        waits = owner in self.accepted and self._cascade.policy(owner) == FOREGROUND
        return waits or owner in self.gone

    def _is_namespaced_xr(self, id: ResourceId) -> bool:
        return bool(id.namespace) and self._objects[id].role is Role.XR

    def _hold_before_request(self, item: Item) -> Hold:
        for path in self._paths[item.id]:
            if path.via not in _IN_NAME_ORDER or not self.accepted.issuperset(path.sources):
                continue
            if path.via is Via.XRD and self._is_namespaced_xr(item.id):
                return Hold(
                    "Crossplane 2.3 does not delete the XRs of a Namespaced XRD, which hangs until "
                    "they are deleted by hand. Other versions may delete them.",
                    "a Namespaced XRD waits until its XRs are deleted by hand",
                )
            if first := self._blocked_at(item.id, path):
                return Hold(
                    "Objects of its kind are deleted in order of name, and that stops at the "
                    f"protected {label(first)}. An API server with several delete workers may get "
                    "further."
                )
        sources = self._paths[item.id][0].sources
        return _waits_for(next((id for id in sources if id not in self.gone), sources[0]))

    def _controller_hold(self, item: Item) -> Hold | None:
        """What keeps its controller from acting on the deletion."""
        if is_paused(item):
            return Hold("It is paused, which also pauses its deletion.", f"{item.label} is paused")
        if item.role is Role.MANAGED and self._provider_is_deleted(item):
            return Hold(
                "It hangs in deletion, because its provider is gone. The provider may delete it "
                "before it stops, and will delete it if it is installed again.",
                "managed resources hang without their provider",
            )
        if item.role is Role.CLAIM and any(
            is_bound_elsewhere(item, self._objects[id]) for id in item.children
        ):
            cause = f"the XR of {item.label} is bound to another claim"
            return Hold("Its XR is bound to another claim, so Crossplane leaves both alone.", cause)
        return self._hold_by_reference(item)

    def _provider_is_deleted(self, item: Item) -> bool:
        if self._worst_case:
            return False
        vias = {path.via for path in self._paths[item.id] if self._is_triggered(item.id, path)}
        return vias == {Via.PROVIDER}

    def _hold_by_reference(self, item: Item) -> Hold | None:
        """provider-kubernetes puts a finalizer on whatever an Object's references name."""
        for finalizer in item.finalizers:
            if not finalizer.startswith(REFERRED_BY):
                continue
            referrer = self._by_uid.get(finalizer.removeprefix(REFERRED_BY))
            if referrer in self._paths and referrer not in self.gone:
                return _waits_for(referrer)
            if referrer is None and self._all_objects_read:
                explanation = "An Object that stays refers to it, and has put a finalizer on it."
                return Hold(explanation, f"an Object that stays refers to {item.label}")
        return None

    @cached_property
    def _by_uid(self) -> dict[str, ResourceId]:
        records = (self._objects[id].record for id in self._cascade.paths)
        return {record.uid: record.id for record in records if record}

    @cached_property
    def _all_objects_read(self) -> bool:
        """Whether every Object that the deletion reaches has been read."""
        return all(self._objects[id].record for id in self._cascade.paths if id.kind == "Object")

    def _dependent_holds(self, item: Item) -> Iterator[Hold]:
        foreground = self._cascade.policy(item.id) == FOREGROUND
        for id, via in self._successors.get(item.id, ()):
            if id in self.gone:
                continue
            if via is Via.CLAIM:
                waits = id not in self.accepted or self._cascade.policy(id) == FOREGROUND
            elif via is Via.OWNERS:
                waits = foreground and _blocks_owner(self._objects[id], item)
            else:
                waits = via in _AWAITED or (via is Via.PROVIDER and item.id.group_kind == names.CRD)
            if waits:
                yield _waits_for(id)
        for id in self._awaited_users(item):
            if id not in self._cascade.paths:
                yield _waits_for(id, f"{item.label} waits for {label(id)}, which stays")
            elif id in self._paths and id not in self.gone:
                yield _waits_for(id)

    def _awaited_users(self, item: Item) -> list[ResourceId]:
        if item.id not in self._users:
            self._users[item.id] = self._find_users(item)
        return self._users[item.id]

    def _find_users(self, item: Item) -> list[ResourceId]:
        if item.role is Role.CONFIG and CONFIG_IN_USE in item.finalizers:
            return sorted(self._objects.lookup.using(item.id))
        spec, record = item.detail, item.record
        # A composed Usage stays for as long as its user does.
        if not (record and isinstance(spec, Usage) and names.COMPOSITE_LABEL in record.labels):
            return []
        user = resolve_ref(self._objects, spec.by, self._cascade.paths)
        exists = user and (user.record or user.id in self._cascade.paths)
        return [user.id] if user and exists else []


def _waits_for(id: ResourceId, cause: str = "") -> Hold:
    return Hold(f"It stays for as long as {label(id)} does.", cause)


def _blocks_owner(dependent: Item, owner: Item) -> bool:
    """Whether a foreground deletion of `owner` waits for `dependent`."""
    references = owner_references(dependent.manifest)
    return not references or any(
        (each.get("blockOwnerDeletion") or each.get("controller"))
        and text(each, "kind") == owner.id.kind
        for each in references
    )
