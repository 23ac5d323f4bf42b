"""How far a deletion gets: what the garbage collector spares, and what Usages and pauses hold."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from xpviz.core import names
from xpviz.core.deletion.fates import deletes_in_foreground
from xpviz.core.details import Usage
from xpviz.core.fields import Manifest, mappings, text
from xpviz.core.ids import GroupKind, ResourceId
from xpviz.core.kinds import ROOT_ROLES, Role
from xpviz.core.records import Record
from xpviz.core.tree import Tree


@dataclass(frozen=True, slots=True)
class Guard:
    """A Usage, with each end as the tree knows it."""

    usage: ResourceId
    of: ResourceId
    by: ResourceId | None
    reason: str
    composed: bool


def read_guards(usages: Iterable[Record], members: Collection[ResourceId]) -> list[Guard]:
    def placed(end: ResourceId) -> ResourceId:
        unscoped = end._replace(namespace="")
        return unscoped if unscoped in members else end

    return [
        Guard(record.id, placed(use.of), use.by and placed(use.by), use.reason, record.composed)
        for record in sorted(usages, key=lambda record: record.id)
        # Until its selector has been resolved, a Usage protects nothing.
        if isinstance(use := record.detail, Usage) and use.of.name
    ]


def spared(tree: Tree, manifests: Mapping[ResourceId, Manifest]) -> dict[ResourceId, str]:
    """The collector takes an object only when all of its owners have gone."""
    uids = {(node.id.group_kind, node.id.name): node.uid for node in tree.nodes}
    kept: dict[ResourceId, str] = {}
    for node in tree.nodes[1:]:
        if all(parent in kept for parent in node.parents):
            kept[node.id] = f"It is under {node.parents[0].label}, which stays."
        # A claim deletes its XR itself, and a Usage's second owner is its user.
        elif node.id.group_kind not in names.USAGES and not _is_claimed(tree, node.id):
            for owner in mappings(manifests.get(node.id), "metadata", "ownerReferences"):
                kind, name, uid = GroupKind.of(owner), text(owner, "name"), text(owner, "uid")
                known = uids.get((kind, name))
                if known is None or (known and uid and known != uid):
                    kept[node.id] = f"{kind.kind} {name}, outside this tree, owns it."
    return kept


def _is_claimed(tree: Tree, id: ResourceId) -> bool:
    return any(tree.by_id[parent].role is Role.CLAIM for parent in tree.by_id[id].parents)


class Reach:
    """Plays the deletion until nothing more can go."""

    def __init__(
        self,
        tree: Tree,
        manifests: Mapping[ResourceId, Manifest],
        records: Mapping[ResourceId, Record],
        guards: list[Guard],
        doomed: Collection[ResourceId],
    ) -> None:
        self._tree, self._records, self._doomed = tree, records, doomed
        self._guards: dict[ResourceId, list[Guard]] = {}
        for guard in guards:
            self._guards.setdefault(guard.of, []).append(guard)
        self._own_guard = {guard.usage: guard for guard in guards}
        self.gone: set[ResourceId] = set()
        self._opened: set[ResourceId] = set()
        """Those whose children are deleted, whether or not they go themselves."""
        foreground = {
            member.id
            for node in tree.nodes
            if node.role is Role.CLAIM and deletes_in_foreground(manifests.get(node.id))
            for member in tree.below(node.id)
            if member.role is Role.XR
        }
        self._play(foreground)

    def _play(self, foreground: Collection[ResourceId]) -> None:
        """A pause does not shield the children of the XRs in `foreground`."""
        before = -1
        while before != len(self._opened) + len(self.gone):
            before = len(self._opened) + len(self.gone)
            for id in (node.id for node in self._tree.nodes if node.id not in self.gone):
                if id not in self._doomed or self.waits_under(id) or self.is_protected(id):
                    continue
                if not self.is_paused(id) or id in foreground:
                    self._opened.add(id)
                if not self.is_paused(id) and not self.awaited_user(id):
                    self.gone.add(id)

    def waits_under(self, id: ResourceId) -> ResourceId | None:
        parents = self._tree.by_id[id].parents if id != self._tree.root.id else ()
        return parents[0] if parents and self._opened.isdisjoint(parents) else None

    def is_protected(self, id: ResourceId) -> bool:
        standing = any(not self.lifts(guard) for guard in self._guards.get(id, ()))
        return standing or self.has_unseen_usage(id)

    def has_unseen_usage(self, id: ResourceId) -> bool:
        record = self._records.get(id)
        if record is None or record.deleted or id in self._guards:
            return False
        return record.labels.get(names.IN_USE_LABEL) == "true"

    def is_paused(self, id: ResourceId) -> bool:
        record = self._records.get(id)
        return record is not None and record.role in ROOT_ROLES and record.paused

    def awaited_user(self, id: ResourceId) -> ResourceId | None:
        """A composed Usage stays for as long as its user does."""
        guard = self._own_guard.get(id)
        return guard.by if guard and guard.composed and guard.by not in self.gone else None

    def lifts(self, guard: Guard) -> bool:
        """Whether the Usage goes in the course of this deletion."""
        if guard.usage in self._doomed:
            return guard.usage in self.gone
        # Its user owns it. If an XR elsewhere owns it as well, it stays.
        return guard.by in self.gone and not guard.composed
