"""What is shown of each object that matches. It is read from the manifest, in its own case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from xpviz.core.fields import flat
from xpviz.core.fields.marks import Mark
from xpviz.core.graph.records import read_record
from xpviz.core.health import Health
from xpviz.core.health.states import Unassessed
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, moment, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import Word
from xpviz.features.resources.logic.values import Cell
from xpviz.features.resources.matches import HEALTH, OWNER, ROOT, TREE, Matches
from xpviz.store.bulk import chunks
from xpviz.store.codec import decode_node
from xpviz.store.models import Cluster, NodeVersion, Resource
from xpviz.store.visibility import select

# With more ids in one query, SQLite scans the table.
_AT_ONCE = 50
_AROUND = 60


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
    for rid, role, manifest in manifests(cluster.name, matches.rids):
        health, root, tree, owner = ("".join(cells[each][rid].values) for each in built_in[:4])
        id, record = ResourceId.parse(rid), read_record(manifest, role)
        external_name = text(manifest, "metadata", "annotations", names.EXTERNAL_NAME)
        flattened = flat.flatten(manifest) if columns or words else ""
        fields = _by_name(flattened)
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
            found_in=_found_in(flattened, words, f"{rid} {external_name}"),
            unassessed=record.status.unassessed,
            marks=(Mark.DIFFERS,) * bool(record.differing) + record.policies,
        )
        if not items[rid].health.fine and record.status.health == health:
            items[rid].summary, items[rid].message = record.status.summary, record.status.message
    worse = [rid for rid, item in items.items() if not (item.health.fine or item.summary)]
    for rids in chunks(worse, _AT_ONCE):
        for rid, data in select(NodeVersion, cluster.name, "rid, data", "ended IS NULL", rid=rids):
            node = decode_node(data)
            items[rid].summary, items[rid].message = node.summary, node.message
    return list(items.values())


def manifests(cluster: str, rids: Iterable[str]) -> Iterator[tuple[str, Role, Manifest]]:
    for some in chunks(rids, _AT_ONCE):
        for rid, role, source in select(Resource, cluster, "rid, role, manifest", rid=some):
            yield rid, Role(role), orjson.loads(source)


def fields_of(manifest: Manifest) -> dict[str, str]:
    return _by_name(flat.flatten(manifest))


def _by_name(flattened: str) -> dict[str, str]:
    return {name.casefold(): values for name, values in flat.fields_in(flattened)}


def _found_in(flattened: str, words: Sequence[Word], named: str) -> FoundIn | None:
    named = named.casefold()
    for word in words:
        if word.negated or all(part in named for part in word.parts):
            continue
        for wanted in filter(None, (word.text, word.host)):
            for name, values in flat.fields_in(flattened):
                for _, value in flat.values_in(values) if wanted in values.casefold() else ():
                    if (at := value.casefold().find(wanted)) >= 0:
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
    return shown.replace(flat.REDACTED, "<redacted>").replace(flat.DECIMAL, "")
