"""Compares a failing resource with the same resource in healthy trees."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from xpviz.core.diagnosis.lookups import search
from xpviz.core.diagnosis.lookups.compositions import revision_number
from xpviz.core.diagnosis.lookups.similarity import most_similar
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.graph.details import Composite, Managed
from xpviz.core.graph.reader import EXAMPLES, GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.graph.settings import PLACES, settings_of
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import ACCESS_CATEGORIES, Category, Cause, Hint
from xpviz.core.tree.drafts import DraftNode

_MAX_SIBLINGS = 20
_MAX_DIFFERENCES = 3
_COMPARED = (
    *ACCESS_CATEGORIES,
    Category.PROVIDER_ERROR,
    Category.FUNCTION_ERROR,
    Category.INVALID_RESOURCE,
    Category.WORKLOAD,
)
# These keys contain a space, so they cannot collide with the name of a field.
_CONFIG, _REVISION, _COMPOSITION = "the config ", "the revision ", "the Composition "
_UNDECLARED = Extractor(
    r"([\w.-]++)/\w++, Kind=(\w++)\): (?:errors:\s++)?\.spec\.forProvider\.(\w++): field not decl"
)
Settings = dict[str, Any]


def compare_with_healthy(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    subject = node if node.role in (Role.MANAGED, Role.XR) else next(iter(node.parents), node)
    record = subject.record
    if cause.category not in _COMPARED or record is None or record.deleted:
        return
    if subject.role not in (Role.MANAGED, Role.XR) or not (siblings := _siblings(record, reader)):
        return
    own = _settings(record, reader)
    by_sibling = {sibling.id: _settings(sibling, reader) for sibling in siblings}
    distinctive = _distinctive_keys(own, list(by_sibling.values()), record)
    suspects = [key for key in distinctive if _is_relevant(key, cause)]
    suspects.sort(key=lambda key: (" " not in key, not _is_named(key, own.get(key), cause), key))

    def distance(sibling: Record) -> int:
        return sum(own.get(key) != value for key, value in by_sibling[sibling.id].items())

    sibling = min(siblings, key=distance)
    other, owner = by_sibling[sibling.id], _owner(sibling, reader)
    # The XR of a sibling is not always known.
    shown = [key for key in suspects if " " not in key or key in other][:_MAX_DIFFERENCES]
    same = f"The same {record.id.kind} works" if owner else "It works"
    intro = f"{same} for {search.qualified_label(owner or sibling.id, record.id)}"
    sources = tuple(filter(None, (record.id, sibling.id, owner, _owner(record, reader))))
    for id in sources:
        reader.get(id)
    if shown:
        words = [_difference(key, own.get(key), other.get(key), reader) for key in shown]
        yield Hint(f"{intro}, which has {listed(words)}.", sources, last=True)
    elif cause.category is Category.CREDENTIALS and own.get(_CONFIG) == other.get(_CONFIG):
        yield Hint(f"{intro}, with the same config.", sources, last=True)


def similar_field(cause: Cause, _node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """xpviz keeps no schemas, but the objects that the API server accepted show its fields."""
    found = cause.category is Category.INVALID_RESOURCE and _UNDECLARED.search(cause.evidence)
    if not found:
        return
    kind = GroupKind(found[1], found[2])
    search.request_samples(reader, kind.named(""), _MAX_SIBLINGS)
    ids = reader.unrecorded().everywhere(kind)[:EXAMPLES]
    records = filter(None, map(reader.graph.records.get, ids))
    fields = {field: record.id for record in records for field in settings_of(record.settings)}
    if near := most_similar(found[3], fields):
        yield Hint(f"{kind.kind} has no field {found[3]}, but it has {near}.", (fields[near],))


def _siblings(record: Record, reader: GraphReader) -> list[Record]:
    """Return healthy objects with the same kind, XR kind and composition resource name."""
    kind = record.id.group_kind
    search.request_samples(reader, kind.named(""), _MAX_SIBLINGS)
    # Request the XRs early, so that a command needs no extra round trip.
    if owner := _owner(record, reader):
        search.request_samples(reader, owner.group_kind.named(""), _MAX_SIBLINGS)
    slot = record.resource_name, record.owner.group_kind if record.owner else None
    ids = reader.unrecorded().shared(_healthy, kind, slot)
    return [found for id in ids if id != record.id and (found := reader.graph.records.get(id))]


def _healthy(
    reader: GraphReader, kind: GroupKind, slot: tuple[str, GroupKind | None]
) -> list[ResourceId]:
    records = reader.graph.records
    alike = (
        id
        for id in reader.everywhere(kind)
        if (records[id].resource_name, (owner := records[id].owner) and owner.group_kind) == slot
    )
    found = filter(None, map(reader.get, islice(alike, search.MAX_COMPARED)))
    healthy = (record.id for record in found if record.status.health is Health.HEALTHY)
    return list(islice(healthy, _MAX_SIBLINGS))


def _owner(record: Record, reader: GraphReader) -> ResourceId | None:
    managed = record.role is Role.MANAGED
    return reader.graph.scoped(record.owner) if managed and record.owner else None


def _settings(record: Record, reader: GraphReader) -> Settings:
    settings, detail = settings_of(record.settings), record.detail
    if isinstance(detail, Managed):
        # A namespaced config is another config in each namespace.
        local = record.id.namespace and detail.config_kind == "ProviderConfig"
        where = f" of namespace {record.id.namespace}" if local else ""
        settings[_CONFIG] = f"{detail.config_kind} {detail.config_name}{where}"
        owner = _owner(record, reader)
        xr = reader.graph.records.get(owner) if owner else None
        detail = xr.detail if xr else None
    if isinstance(detail, Composite) and detail.revision:
        settings |= {_COMPOSITION: detail.composition, _REVISION: detail.revision}
    return settings


def _distinctive_keys(own: Settings, others: list[Settings], record: Record) -> Iterator[str]:
    """Yield the settings whose value no sibling has, except those that only name the object."""
    own_names = {record.id.name, record.id.namespace, record.external_name}
    for label in ("crossplane.io/composite", "crossplane.io/claim-name"):
        own_names.add(record.labels.get(label, ""))
    # A provider fills in many fields of a resource once it exists.
    unset_counts = "" not in own and (record.role is Role.XR or record.condition("Ready").true)
    for key in own.keys() | others[0].keys() if unset_counts else own:
        values, value = [other.get(key) for other in others], own.get(key)
        if (
            not key
            or value in values
            or any(other.get(key, "") is None for other in (own, *others))
        ):
            continue
        if " " in key:
            if key != _REVISION or own.get(_COMPOSITION) in (o.get(_COMPOSITION) for o in others):
                yield key
            continue
        unique = len(values) > 2 and len(set(values)) == len(values)
        is_name = value and any(name and name in value.replace("_", "-") for name in own_names)
        if not (unique or is_name or any("" in other and key not in other for other in others)):
            yield key


def _is_relevant(key: str, cause: Cause) -> bool:
    return cause.category not in ACCESS_CATEGORIES or key in (_CONFIG, *PLACES)


def _is_named(key: str, value: str | None, cause: Cause) -> bool:
    letters = cause.evidence.lower().replace("_", "").replace(" ", "")
    named = key.rpartition(".")[2].lower() in letters or (value or "\0") in cause.evidence
    return named or key in PLACES


def _difference(key: str, own: str | None, other: str | None, reader: GraphReader) -> str:
    if key == _REVISION:
        old, new = (revision_number(reader.get(names.REVISION.named(str(n)))) for n in (other, own))
        return f"revision {old or other} (here {new or own})"
    if " " in key:
        return f"{'Composition ' * (key == _COMPOSITION)}{other} (here {own})"
    has = f"no {key}" if other is None else f"{key}: {other}"
    return f"{has} (here {'unset' if own is None else own})"
