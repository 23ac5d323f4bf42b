"""The displayed values of each matching object. They come from its manifest, to keep their case."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from xpviz.core.fields import flat
from xpviz.core.fields.management import Mark
from xpviz.core.graph.records import read_record
from xpviz.core.health import Health, Status
from xpviz.core.health.states import Unassessed
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest, format_time, moment, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.redaction.literals import MASK_WITHOUT_DIGEST
from xpviz.core.tree.tree import Node
from xpviz.features.resources.logic.columns import Column
from xpviz.features.resources.logic.query import ListOptions
from xpviz.features.resources.logic.values import Cell
from xpviz.features.resources.matches import HEALTH, OWNER, ROOT, TREE, Matches
from xpviz.store.bulk import chunks
from xpviz.store.codec import decode_node
from xpviz.store.models import Cluster, NodeVersion, Resource, ResourceIndex, Row
from xpviz.store.visibility import select

# With more ids in one query, SQLite scans the table.
_IDS_PER_QUERY = 50
_FIXED_COLUMNS = (HEALTH, ROOT, TREE, OWNER)
_CONTEXT_LENGTH = 60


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
    """The field in which a word of the query was found. None if the words are in the names."""
    summary: str = ""
    message: str = ""
    unassessed: Unassessed | None = None
    marks: tuple[Mark, ...] = ()

    def set_status(self, status: Status | Node) -> None:
        self.unassessed = status.unassessed
        if status.health is self.health and not self.health.fine:
            self.summary, self.message = status.summary, status.message

    @property
    def fields(self) -> dict[str, str | None]:
        return {name: ", ".join(cell.values) or None for name, cell in self.cells.items()}

    @property
    def wanted(self) -> dict[str, str]:
        return {name: ", ".join(cell.others) for name, cell in self.cells.items() if cell.others}


class ItemReader:
    """Makes the items of one cluster's matches."""

    def __init__(self, matches: Matches, options: ListOptions) -> None:
        self._matches, self._columns, self._words = matches, options.columns, options.query.words
        built_in = {*_FIXED_COLUMNS, *(column for column in self._columns if column.built_in)}
        self._values = {
            column: (dict(zip(matches.rids, raw, strict=True)), cell_of)
            for column in built_in
            for raw, cell_of in [matches.values(column)]
        }

    def items(self, rids: list[str]) -> dict[str, Item]:
        cluster, items = self._matches.cluster.name, {}
        marks = dict(_by_id(ResourceIndex, cluster, "marks", rids))
        for rid, role, manifest in manifests(cluster, rids):
            items[rid] = item = self._item(rid, role, manifest, marks.get(rid, ""))
            if item.health != Health.HEALTHY and not item.root:
                item.set_status(read_record(manifest, role).status)
        members = [rid for rid, i in items.items() if i.root and i.health != Health.HEALTHY]
        for rid, data in _by_id(NodeVersion, cluster, "data", members, "ended IS NULL"):
            items[rid].set_status(decode_node(data))
        return items

    def _item(self, rid: str, role: Role, manifest: Manifest, marks: str) -> Item:
        health, root, tree, owner = ("".join(self._built_in(each, rid)) for each in _FIXED_COLUMNS)
        external_name = text(manifest, "metadata", "annotations", names.EXTERNAL_NAME)
        fields = fields_of(manifest) if self._columns else {}
        return Item(
            cluster=self._matches.cluster,
            id=ResourceId.parse(rid),
            role=role,
            health=Health(health),
            root=ResourceId.parse(root) if root else None,
            tree_health=Health(tree) if tree else None,
            owner=owner,
            external_name="" if "<redacted:" in external_name else external_name,
            created=moment(manifest, "metadata", "creationTimestamp"),
            cells={
                each.name: Cell(self._built_in(each, rid))
                if each.built_in
                else each.cell(fields.get(each.key, ""))
                for each in self._columns
            },
            found_in=self._found_in(rid, manifest, f"{rid} {external_name}".casefold()),
            marks=tuple(map(Mark, marks.split())),
        )

    def _built_in(self, column: Column, rid: str) -> tuple[str, ...]:
        raw, cell_of = self._values[column]
        return cell_of(raw[rid]).values

    def _found_in(self, rid: str, manifest: Manifest, named: str) -> FoundIn | None:
        for word in self._words:
            if word.negated or all(part in named for part in word.parts):
                continue
            fields = list(flat.fields_in(flat.flatten(manifest)))
            if event := self._matches.events.get(word, {}).get(rid):
                name = f"event at {format_time(int(event.last))}"
                fields.append((name, flat.ELSEWHERE + event.text))
            if found := _find_in(fields, word.text) or (word.host and _find_in(fields, word.host)):
                return found
        return None


def manifests(cluster: str, rids: Iterable[str]) -> Iterator[tuple[str, Role, Manifest]]:
    for rid, role, source in _by_id(Resource, cluster, "role, manifest", rids):
        yield rid, Role(role), orjson.loads(source)


def _by_id(
    table: type[Row], cluster: str, columns: str, rids: Iterable[str], where: str = ""
) -> Iterator[Any]:
    for chunk in chunks(rids, _IDS_PER_QUERY):
        yield from select(table, cluster, f"rid, {columns}", where, rid=chunk)


def fields_of(manifest: Manifest) -> dict[str, str]:
    return {name.casefold(): values for name, values in flat.fields_in(flat.flatten(manifest))}


def _find_in(fields: Iterable[tuple[str, str]], wanted: str) -> FoundIn | None:
    for name, values in fields:
        for _, value in flat.values_in(values) if wanted in values.casefold() else ():
            if (at := value.casefold().find(wanted)) >= 0:
                name = name.replace(flat.REDACTED, MASK_WITHOUT_DIGEST)
                return FoundIn(name, _excerpt(value, at, at + len(wanted)))
    return None


def _excerpt(value: str, start: int, end: int) -> str:
    """Whole words around a match."""
    before, after = value[:start], value[end:]
    if len(before) > _CONTEXT_LENGTH:
        before = "… " + before[-_CONTEXT_LENGTH:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_LENGTH:
        after = after[:_CONTEXT_LENGTH].rsplit(" ", 1)[0] + " …"
    shown = before + value[start:end] + after
    return shown.replace(flat.REDACTED, MASK_WITHOUT_DIGEST).replace(flat.DECIMAL, "")
