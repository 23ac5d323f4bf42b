"""Finding the target of a reference, which does not give the target's kind."""

from collections.abc import Hashable
from functools import lru_cache

from xpviz.core.graph.details import Definition
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.kinds import Kind, family_of
from xpviz.core.objects.references import Reference

# What follows the kind in a field's name: `subnetIds`, `roleArn`, `networkSelfLink`.
_ATTRIBUTE = regex(r"(?:ids?|arns?|names?|identifiers?|selflinks?|urls?|uris?|emails?)\Z")
_MAX_KINDS = 3
MAX_MATCHES = 5


class Targets:
    """Resolves one tree's references. Siblings often repeat a selector, so results are kept."""

    def __init__(self, reader: GraphReader) -> None:
        self._reader = reader
        self._known: dict[Hashable, tuple[list[ResourceId], bool]] = {}

    def of(self, source: Record, reference: Reference) -> tuple[list[ResourceId], bool]:
        """Return the objects that a reference may point to, and whether that is a guess."""
        if reference.labels is None:
            return _resolve(self._reader, source, reference)
        selector = (reference.field, reference.namespace, reference.same_controller)
        key = (source.id.group_kind, source.owner, selector, frozenset(reference.labels.items()))
        if key not in self._known:
            self._known[key] = _resolve(self._reader, source, reference)
        return self._known[key]


def kinds_for(
    reader: GraphReader, source: Record, reference: Reference
) -> tuple[list[GroupKind], bool]:
    """Return the kinds that a reference may point to, and whether they are a guess."""
    if documented := _documented_kind(reader, source, reference):
        return [documented], False
    return reader.shared(_likely_kinds, source.id.group, reference.stem), True


def _resolve(
    reader: GraphReader, source: Record, reference: Reference
) -> tuple[list[ResourceId], bool]:
    kinds, guess = kinds_for(reader, source, reference)
    if reference.labels is not None:
        return _selected(reader, source, reference, kinds), guess
    candidates = [kind.named(reference.name, reference.namespace) for kind in kinds]
    existing = [id for id in candidates if isinstance(reader.look(id), Record)]
    if guess and not existing:
        existing = _with_same_name(reader, source, reference)
    return (existing or candidates)[:1], guess


def resembles(stem: str, kind: str) -> int:
    """Score how well a field's name matches the name of a kind. Zero means no match."""
    return _resemblance(stem.lower(), kind.lower())


@lru_cache(maxsize=16384)
def _resemblance(stem: str, kind: str) -> int:
    stems = {stem, stem.removesuffix("s"), _ATTRIBUTE.sub("", stem)} - {""}
    if any(each.endswith(kind) for each in stems):
        return 2 * len(kind)
    return max((len(each) for each in stems if kind.endswith(each)), default=0)


def _documented_kind(reader: GraphReader, source: Record, reference: Reference) -> GroupKind | None:
    """Upjet's schemas say "Reference to a Network in compute to populate network"."""
    kind = reader.kind(source.id.group_kind)
    definitions = reader.indexed("defines", source.id.group_kind)
    if not definitions and kind and kind.plural and source.condition("Synced").false:
        reader.look(names.CRD.named(kind.resource))
    for definition in definitions:
        detail = definition.detail
        if isinstance(detail, Definition) and (target := detail.targets.get(reference.field)):
            family = family_of(source.id.group)
            groups = (f"{target.group}.{family}", family)
            options = [GroupKind(group, target.kind) for group in groups]
            return next((option for option in options if reader.kind(option)), options[0])
    return None


def _likely_kinds(reader: GraphReader, group: str, stem: str) -> list[GroupKind]:
    def likelihood(kind: Kind) -> tuple[int, bool, bool]:
        service = kind.id.group.partition(".")[0]
        return resembles(stem, kind.id.kind), service in stem.lower(), kind.id.group == group

    family = reader.family(family_of(group))
    plausible = sorted((k for k in family if resembles(stem, k.id.kind)), key=lambda kind: kind.id)
    return [kind.id for kind in sorted(plausible, key=likelihood, reverse=True)[:_MAX_KINDS]]


def _with_same_name(reader: GraphReader, source: Record, reference: Reference) -> list[ResourceId]:
    """Find the target by its name alone, for a field whose name suggests no kind."""
    family = family_of(source.id.group)
    found = [
        record
        for record in reader.indexed("named", reference.name)
        if record.id.namespace == reference.namespace
        and family_of(record.id.group) == family
        and record.id != source.id
    ]
    found.sort(key=lambda record: record.owner != source.owner)
    return [record.id for record in found]


def _selected(
    reader: GraphReader, source: Record, reference: Reference, kinds: list[GroupKind]
) -> list[ResourceId]:
    """Return the matches of the most likely kind.

    Unready ones come first, because they explain why the selector is unresolved.
    """
    best: list[Record] = []
    stem = reference.stem
    for kind in kinds:
        # `gatewayId` fits an InternetGateway and a NATGateway equally well.
        if best and resembles(stem, kind.kind) < resembles(stem, best[0].id.kind):
            break
        matches = sorted(_matches(reader, source, reference, kind), key=_is_ready)
        if matches and (not best or _is_ready(best[0]) > _is_ready(matches[0])):
            best = matches
    return [record.id for record in best[:MAX_MATCHES]]


def _matches(
    reader: GraphReader, source: Record, reference: Reference, kind: GroupKind
) -> list[Record]:
    if not reference.same_controller:
        reader.covers(kind, reference.namespace)
    sibling = source if reference.same_controller else None
    return reader.select(kind, reference.namespace, reference.labels or {}, sibling)


def _is_ready(record: Record) -> bool:
    return record.condition("Ready").true
