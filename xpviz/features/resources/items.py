"""What is shown of each object that matches. It is read from the manifest, in its own case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from xpviz.core.fields import flat
from xpviz.core.fields.marks import Mark
from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.health.states import Unassessed
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.tree.tree import Node
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import Word
from xpviz.features.resources.logic.values import Cell
from xpviz.features.resources.matches import HEALTH, OWNER, ROOT, TREE, Matches
from xpviz.store.bulk import chunks
from xpviz.store.codec import decode_node
from xpviz.store.models import Cluster, NodeVersion, Resource, ResourceIndex, Row
from xpviz.store.visibility import select

# With more ids in one query, SQLite scans the table.
_AT_ONCE = 50
_AROUND = 60
_REDACTED = "<redacted>"


class FoundIn(NamedTuple):
    field: str
    value: str


@dataclass
class Item:
    cluster: Cluster
    id: ResourceId
    role: Role
    health: Health
    root: ResourceId | None
    tree_health: Health | None
    owner: str
    external_name: str
    created: float | None
    cells: dict[str, Cell]
    """By the name of the column."""
    found_in: FoundIn | None
    """The field that has a word of the query, and its value, if no name has that word."""
    summary: str = ""
    message: str = ""
    unassessed: Unassessed | None = None
    marks: tuple[Mark, ...] = ()

    def take(self, status: Status | Node) -> None:
        self.unassessed = status.unassessed
        if status.health is self.health and not self.health.fine:
            self.summary, self.message = status.summary, status.message

    @property
    def fields(self) -> dict[str, str | None]:
        return {name: ", ".join(cell.values) or None for name, cell in self.cells.items()}

    @property
    def wanted(self) -> dict[str, str]:
        return {name: ", ".join(cell.others) for name, cell in self.cells.items() if cell.others}


def load(matches: Matches, columns: Sequence[Column], words: Sequence[Word]) -> list[Item]:
    built_in = [HEALTH, ROOT, TREE, OWNER, *(column for column in columns if column.built_in)]
    cells = {
        column: dict(zip(matches.rids, map(values.cell, values.plain), strict=True))
        for column in built_in
        for values in [matches.values(column)]
    }
    cluster, items = matches.cluster, {}
    marks = dict(_by_id(ResourceIndex, cluster.name, "marks", matches.rids))
    for rid, role, manifest in manifests(cluster.name, matches.rids):
        health, root, tree, owner = ("".join(cells[each][rid].values) for each in built_in[:4])
        id = ResourceId.parse(rid)
        external_name = text(manifest, "metadata", "annotations", names.EXTERNAL_NAME)
        fields = fields_of(manifest) if columns else {}
        items[rid] = Item(
            cluster=cluster,
            id=id,
            role=role,
            health=Health(health),
            root=ResourceId.parse(root) if root else None,
            tree_health=Health(tree) if tree else None,
            owner=owner,
            external_name="" if "<redacted:" in external_name else external_name,
            created=moment(manifest, "metadata", "creationTimestamp"),
            cells={
                each.name: Cell(cells[each][rid].values)
                if each.built_in
                else each.cell(fields.get(each.key, ""))
                for each in columns
            },
            found_in=_found_in(manifest, words, f"{rid} {external_name}"),
            marks=tuple(map(Mark, marks.get(rid, "").split())),
        )
        if health != Health.HEALTHY and not root:
            items[rid].take(read_record(manifest, role).status)
    members = [rid for rid, item in items.items() if item.root and item.health != Health.HEALTHY]
    for rid, data in _by_id(NodeVersion, cluster.name, "data", members, "ended IS NULL"):
        items[rid].take(decode_node(data))
    return list(items.values())


def manifests(cluster: str, rids: Iterable[str]) -> Iterator[tuple[str, Role, Manifest]]:
    for rid, role, source in _by_id(Resource, cluster, "role, manifest", rids):
        yield rid, Role(role), orjson.loads(source)


def _by_id(
    table: type[Row], cluster: str, columns: str, rids: Iterable[str], where: str = ""
) -> Iterator[Any]:
    for some in chunks(rids, _AT_ONCE):
        yield from select(table, cluster, f"rid, {columns}", where, rid=some)


def fields_of(manifest: Manifest) -> dict[str, str]:
    return {name.casefold(): values for name, values in flat.fields_in(flat.flatten(manifest))}


def _found_in(manifest: Manifest, words: Sequence[Word], named: str) -> FoundIn | None:
    named = named.casefold()
    elsewhere = (w for w in words if not (w.negated or all(part in named for part in w.parts)))
    for wanted in (each for word in elsewhere for each in (word.text, word.host) if each):
        for name, values in flat.fields_in(flat.flatten(manifest)):
            for _, value in flat.values_in(values) if wanted in values.casefold() else ():
                if (at := value.casefold().find(wanted)) >= 0:
                    name = name.replace(flat.REDACTED, _REDACTED)
                    return FoundIn(name, _excerpt(value, at, at + len(wanted)))
    return None


def _excerpt(value: str, start: int, end: int) -> str:
    """Whole words around a match."""
    before, after = value[:start], value[end:]
    if len(before) > _AROUND:
        before = "… " + before[-_AROUND:].split(" ", 1)[-1]
    if len(after) > _AROUND:
        after = after[:_AROUND].rsplit(" ", 1)[0] + " …"
    shown = before + value[start:end] + after
    return shown.replace(flat.REDACTED, _REDACTED).replace(flat.DECIMAL, "")
