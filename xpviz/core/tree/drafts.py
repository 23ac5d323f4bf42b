"""The nodes of a tree while it is being built, with their children and dependencies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import networkx as nx

from xpviz.core.graph.details import Composite, Detail
from xpviz.core.graph.graph import with_descendants
from xpviz.core.graph.reader import Absence, GraphReader, Reason
from xpviz.core.graph.records import Record
from xpviz.core.health import Health, Status
from xpviz.core.health.crossplane import WAITING
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.conditions import UNREPORTED, Condition
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import PARENT_ROLES, Role

_UNREADY = regex(r"(?:Unready|Unsynced|Invalid) resources: (.{0,4096})")
_MORE = regex(r"\d+ more")

EXTERNAL = "external resource"
"""Used in place of the kind when a key of `DraftTree.producers` has an external name."""


class Relation(StrEnum):
    REFERENCE = "reference"
    CONFIG = "config"
    INPUT = "input"
    WRITER = "writer"
    CONNECTION = "connection-secret"
    DEFINITION = "definition"
    PACKAGE = "package"
    COMPOSITION = "composition"
    FUNCTION = "function"
    USAGE = "usage"
    PROTECTS = "protects"
    USER = "user"
    POD = "pod"


class Need(NamedTuple):
    relation: Relation
    target: "DraftNode"
    label: str = ""
    guess: bool = False


@dataclass(eq=False)
class DraftNode:
    """A mutable node that diagnosis rules read. It becomes a `Node` when the tree is complete."""

    id: ResourceId
    role: Role
    record: Record | None
    absence: Absence | None
    status: Status
    member: bool = False
    """True for a member of the tree, and False for a dependency outside it."""
    tree: "DraftTree | None" = None
    """The tree that it is a member or a dependency of."""
    orphan: bool = False
    parents: list["DraftNode"] = field(default_factory=list)
    children: list["DraftNode"] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    needed_by: list[tuple[Relation, "DraftNode"]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def health(self) -> Health:
        return self.status.health

    @property
    def troubled(self) -> bool:
        return not self.status.health.fine

    @property
    def unready(self) -> bool:
        """Whether it is unhealthy and not Ready. A Ready object with an error blocks nothing."""
        return self.troubled and not self.condition("Ready").true

    @property
    def waiting(self) -> bool:
        """Whether its only error is that the target of a reference has no value yet."""
        return self.status.summary == WAITING

    @property
    def deleted(self) -> float | None:
        return self.record.deleted if self.record else None

    @property
    def finalizers(self) -> tuple[str, ...]:
        return self.record.finalizers if self.record else ()

    @property
    def resource_name(self) -> str:
        return self.record.resource_name if self.record else ""

    @property
    def composition(self) -> str:
        return self.detail.composition if isinstance(self.detail, Composite) else ""

    # These are cached because each of 500 siblings may use them. Use them only on a complete tree.

    @cached_property
    def ancestors(self) -> set["DraftNode"]:
        return with_descendants(self.tree.reversed_graph, self.parents) if self.tree else set()

    @cached_property
    def troubled_children(self) -> list["DraftNode"]:
        return [child for child in self.children if child.troubled]

    @cached_property
    def unseen_children(self) -> list["DraftNode"]:
        """The children that are not fine because they are absent or cannot be read."""
        return [child for child in self.troubled_children if child.record is None]

    @cached_property
    def descendants(self) -> set["DraftNode"]:
        return with_descendants(self.tree.graph, self.children) if self.tree else set()

    @cached_property
    def uncreated(self) -> list["DraftNode"]:
        """Descendants that are about to be created, and new XRs that have not composed yet."""
        return [
            other
            for other in self.descendants
            if other.health is Health.PROGRESSING
            and (other.record is None or (other.role in PARENT_ROLES and not other.children))
        ]

    @cached_property
    def stalled_writers(self) -> list["DraftNode"]:
        """The unready children that write a connection Secret."""
        return [c for c in self.children if c.unready and c.record and c.record.connection_secret]

    @cached_property
    def stalled_children(self) -> list["DraftNode"]:
        """The children that are unready and are not just waiting for a reference."""
        return [child for child in self.children if child.unready and not child.waiting]

    @property
    def producers(self) -> Mapping[tuple[str, str], list["DraftNode"]]:
        return self.tree.producers if self.tree else {}

    @property
    def gone(self) -> bool:
        return self.absence is not None and self.absence.certain

    @property
    def detail(self) -> Detail | None:
        return self.record.detail if self.record else None

    @property
    def error(self) -> str:
        """The error that its own controller reports, whatever its health is."""
        for name in ("Synced", "LastAsyncOperation"):
            condition = self.condition(name)
            if condition.false and condition.reason != "ReconcilePaused":
                return condition.words or f"{name} is False"
        return ""

    @property
    def since(self) -> float | None:
        """The earliest time at which it is known to have had its present state."""
        if self.record is None:
            return None
        not_fine = [c.changed for c in self.record.conditions if c.changed and not c.true]
        # An object that fails now may have been ready before, so its creation time is no evidence.
        created = None if self.health is Health.FAILING else self.record.created
        return self.record.deleted or self.status.since or min(not_fine, default=created)

    def condition(self, wanted: str) -> Condition:
        return self.record.condition(wanted) if self.record else UNREPORTED

    def discard(self) -> None:
        """Break its reference cycles, so that it is freed now and not by the garbage collector."""
        vars(self).clear()

    def needed(self, *relations: Relation) -> list["DraftNode"]:
        return [need.target for need in self.needs if need.relation in relations]

    def dependants(self, *relations: Relation) -> list["DraftNode"]:
        return [source for relation, source in self.needed_by if relation in relations]


class DraftTree:
    """The members of a tree that is being built. Only a diagnosis needs the cached properties."""

    def __init__(self, members: dict[ResourceId, DraftNode]) -> None:
        self.members = members

    @cached_property
    def graph(self) -> "nx.DiGraph[DraftNode]":
        graph: nx.DiGraph[DraftNode] = nx.DiGraph()
        members = self.members.values()
        graph.add_edges_from((member, child) for member in members for child in member.children)
        return graph

    @cached_property
    def reversed_graph(self) -> "nx.DiGraph[DraftNode]":
        return self.graph.reverse(copy=False)

    @cached_property
    def producers(self) -> dict[tuple[str, str], list[DraftNode]]:
        """The members, under the `producer_key` of each object that they are, wrap or write."""
        producers: dict[tuple[str, str], list[DraftNode]] = {}
        for member in self.members.values():
            for key in _produced_by(member):
                producers.setdefault(key, []).append(member)
        return producers


def _produced_by(member: DraftNode) -> Iterator[tuple[str, str]]:
    yield producer_key(member.id.kind, member.id.name)
    record = member.record
    if record and record.connection_secret:
        yield producer_key(names.SECRET.kind, record.connection_secret.name)
    if record and record.wraps:
        yield producer_key(record.wraps.id.kind, record.wraps.id.name)
    if record and record.external_name:
        yield EXTERNAL, record.external_name


def producer_key(kind: str, name: str) -> tuple[str, str]:
    """Errors write a kind as `Secret`, `secret` or `secrets`, and rarely give a namespace."""
    return kind.lower().removesuffix("s"), name


def resolve_node(reader: GraphReader, id: ResourceId, found: Record | Absence) -> DraftNode:
    if isinstance(found, Record):
        status = found.status
        if status.fails_at is not None and reader.elapsed(status.fails_at, 0):
            status = Status(Health.FAILING, status.summary, status.message, since=status.since)
        return DraftNode(id, found.role, found, None, status)
    kind = reader.kind(id.group_kind)
    return DraftNode(id, kind.role if kind else Role.RESOURCE, None, found, _absent(found))


def _absent(absence: Absence) -> Status:
    if absence.certain:
        summary = "Missing" if absence.why is Reason.MISSING else "Kind not installed"
        return Status(Health.MISSING, summary, absence.message)
    summaries = {
        Reason.FORBIDDEN: "Forbidden",
        Reason.FAILED: "Cannot be read",
        Reason.NOT_IN_FILE: "Not in the file",
    }
    return Status(Health.UNKNOWN, summaries.get(absence.why, "Not read"), absence.message)


def listed_names(message: str) -> list[str]:
    """The composition resource names in `Unready resources: a, b, c, and 4 more`."""
    found = _UNREADY.search(message)
    parts = [part.removeprefix("and ") for part in found[1].split(", ")] if found else []
    return [part for part in parts if not _MORE.fullmatch(part)]
