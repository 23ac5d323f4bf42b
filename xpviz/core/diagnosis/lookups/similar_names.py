"""Finds similar objects for an object that does not exist."""

from collections.abc import Iterator

from xpviz.core.diagnosis.lookups import search
from xpviz.core.diagnosis.lookups.similarity import SIMILAR, most_similar, similarity
from xpviz.core.diagnosis.outcomes import a
from xpviz.core.diagnosis.patterns import MessagePattern, objects_not_found
from xpviz.core.graph.details import Composition
from xpviz.core.graph.packages import package_name
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.settings import PLACES, settings_of
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Role, family_of
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Hint
from xpviz.core.tree.drafts import DraftNode, Relation, producer_key

_MAX_NAMED = 3
_EXTERNAL, _COMPOSED = "external name", "composition resource name"
_EXTERNAL_ABSENT = MessagePattern(r"external resource does not exist")
# Other lookups give better hints for these kinds.
_HANDLED_ELSEWHERE = (names.COMPOSITION, names.REVISION, names.PROVIDER, names.ENVIRONMENT_CONFIG)


def similar_name(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    for id in _absent(cause, node, reader)[:2] if not node.deleted else ():
        if id.group_kind not in _HANDLED_ELSEWHERE:
            yield from alternatives_to(id, node, reader)


def alternatives_to(id: ResourceId, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """Objects with the same name elsewhere, one with a similar name, or else others of its kind."""
    kind = id.group_kind
    related = reader.shared(search.related_kinds, kind) if "." in kind.group else []
    for each in (kind, *related):
        search.request_samples(reader, each.named(id.name, id.namespace))
    same_name = [
        other
        for each in (kind, *related)
        for other in search.search_reader(reader, each).shared(_named, each, id.name)
        if other != id and reader.get(other)
    ]
    same_name.sort(key=lambda other: (other.namespace not in ("", id.namespace), other.group))
    for other in same_name[:2]:
        yield Hint(_same_name_text(other, id, node), (other,))
    if aliased := search.search_reader(reader, kind).shared(_with_alias, id):
        # Several trees may use this composition resource name, so only this tree's members count.
        members = node.tree.members if node.tree else {}
        for other, what in aliased:
            if (other in members or what == _EXTERNAL) and reader.get(other):
                text = f"{id.name} is the {what} of {other.label}. Use metadata.name or a selector."
                yield Hint(text, (other,))
                return
    composes = node.id.group_kind if kind == names.COMPOSITION else None
    ranked = search.search_reader(reader, kind).shared(_similar_objects, id, composes)
    found = [(score, other) for score, other in ranked if other != node.id and reader.get(other)]
    if found and found[0][0] >= SIMILAR:
        other = found[0][1]
        yield Hint(f"{search.qualified_label(other, id)} exists, and has a similar name.", (other,))
    elif others := tuple(other for _, other in found if other.namespace == id.namespace):
        where = f" in namespace {id.namespace}" if id.namespace else ""
        text = f"Others of this kind{where} include {listed([other.name for other in others])}."
        if id.kind != "Namespace":
            yield Hint(text, others, last=True)


def observed(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """The name that an observed resource searches for, and a resource with a similar name."""
    record = node.record
    if not (record and node.role is Role.MANAGED and _EXTERNAL_ABSENT.fits(cause.evidence)):
        return
    name, settings = record.external_name, settings_of(record.settings)
    if not name:
        yield Hint(f"It has no {names.EXTERNAL_NAME} annotation to look for.", (node.id,))
        return
    places = [f" in {key} {settings[key]}" for key in PLACES if settings.get(key)]
    yield Hint(f"The provider looks for {name}{''.join(places[:1])}.", (node.id,))
    search.request_samples(reader, node.id._replace(name=""))
    ids = reader.unrecorded().everywhere(node.id.group_kind)[: search.MAX_COMPARED]
    records = (reader.graph.records.get(id) for id in ids)
    ready = {r.external_name: r.id for r in records if r and r.condition("Ready").true}
    if (near := most_similar(name, ready)) and reader.get(other := ready[near]):
        label = search.qualified_label(other, node.id)
        yield Hint(f"{label} has the external name {near}.", (other,))


def _absent(cause: Cause, node: DraftNode, reader: GraphReader) -> list[ResourceId]:
    """Return the missing objects outside the tree that a cause or its message names."""
    members = node.tree.members if node.tree else {}
    ids = [cause.resource] if cause.category is not Category.KIND_NOT_INSTALLED else []
    needs = [need.target for need in node.needs]
    needs += [
        secret for each in node.needed(Relation.CONFIG) for secret in each.needed(Relation.INPUT)
    ]
    for word, name in objects_not_found(cause.evidence):
        known = (*ids, *(need.id for need in needs))
        if matching := [id for id in known if producer_key(id.kind, id.name) == (word, name)]:
            ids += matching[:1]
        elif kind := _kind_named(word, cause, node, reader):
            ids.append(reader.graph.scoped(kind.named(name, node.id.namespace)))
    if cause.category is Category.UNRESOLVED_REFERENCE and not ids[1:]:
        ids += [target.id for target in node.needed(Relation.REFERENCE) if target.gone]
    return [id for id in dict.fromkeys(ids) if id not in members and reader.get(id) is None]


def _kind_named(word: str, cause: Cause, node: DraftNode, reader: GraphReader) -> GroupKind | None:
    kinds = reader.shared(_kinds_named, word)
    if cause.category is Category.UNRESOLVED_REFERENCE:
        kinds = [kind for kind in kinds if family_of(kind.group) == family_of(node.id.group)]
    elif search.targets_external_system(node):
        return None
    return min(kinds, key=lambda kind: str(kind) not in cause.evidence, default=None)


def _kinds_named(reader: GraphReader, word: str) -> list[GroupKind]:
    """Built-in kinds come first. `word` has no final "s", so plurals are compared without it."""
    kinds = reader.graph.kinds.values()
    return sorted(
        (k.id for k in kinds if word in (producer_key(k.id.kind, "")[0], k.plural[:-1])),
        key=lambda id: (len(id.group), id),
    )


def _named(reader: GraphReader, kind: GroupKind, name: str) -> list[ResourceId]:
    return [id for id in reader.everywhere(kind) if id.name == name][: search.MAX_COMPARED]


def _with_alias(reader: GraphReader, wanted: ResourceId) -> list[tuple[ResourceId, str]]:
    """A reference needs metadata.name, but people often give the external or composition name."""
    ids = (id for id in reader.everywhere(wanted.group_kind) if id.namespace == wanted.namespace)
    return [
        (record.id, _EXTERNAL if record.external_name == wanted.name else _COMPOSED)
        for record in map(reader.graph.records.__getitem__, ids)
        if record.role is Role.MANAGED
        and wanted.name in (record.external_name, record.resource_name)
    ]


def _similar_objects(
    reader: GraphReader, wanted: ResourceId, composes: GroupKind | None
) -> list[tuple[float, ResourceId]]:
    """The few objects in its namespace whose names are most like its name."""
    ids = reader.everywhere(wanted.group_kind)
    near = [id for id in ids if wanted.namespace in ("", id.namespace) and id.name != wanted.name]
    scored = []
    for id in near[: search.MAX_COMPARED]:
        record = reader.graph.records[id]
        if isinstance(record.detail, Composition) and record.detail.composes != composes:
            continue
        # A function that is installed as a dependency gets a longer name than its package has.
        own_names = {id.name, package_name(record)}
        scored.append((max(similarity(wanted.name, name) for name in own_names), id))
    return sorted(scored, key=lambda pair: (-pair[0], pair[1]))[:_MAX_NAMED]


def _same_name_text(other: ResourceId, wanted: ResourceId, node: DraftNode) -> str:
    where = f"in namespace {other.namespace}" if other.namespace else "cluster-scoped"
    found = f"There is {a(other.kind, start=False)} of that name"
    if other.group != wanted.group:
        return (
            f"{found} in {other.group} ({where}), but {node.id.kind} needs one in {wanted.group}."
        )
    if other.kind != wanted.kind and other.namespace in ("", node.id.namespace):
        return f"{found}. To use it, set spec.providerConfigRef.kind to {other.kind}."
    if other.kind in names.CONFIG_KINDS:
        return f"{found} {where}, which only resources in that namespace can use."
    return f"{found} {where}."
