"""Finds the Compositions, revisions and EnvironmentConfigs that almost match an XR."""

from collections.abc import Iterator

from xpviz.core.diagnosis.lookups.similar_names import alternatives_to
from xpviz.core.diagnosis.lookups.similarity import label_mismatches, most_similar, similarity
from xpviz.core.diagnosis.patterns import Extractor
from xpviz.core.graph.details import Composite, Composition
from xpviz.core.graph.queries import Access, Query
from xpviz.core.graph.reader import GraphReader
from xpviz.core.graph.records import Record
from xpviz.core.graph.settings import settings_of
from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.selectors import label_text
from xpviz.core.objects.words import listed
from xpviz.core.tree.causes import Category, Cause, Hint, Overrules
from xpviz.core.tree.drafts import DraftNode

_NO_BASE = Extractor(r"composed resource <quoted> has no base template")
_ENVIRONMENT = Extractor(r"(?i)environment.?config")
_ENVIRONMENT_NAMED = Extractor(r"(?i)environment.?config[\w.]*+ <quoted> not found")
_NONE_OR_MANY = Extractor(r"(?i)not found|\bno \w+ found|exactly one|only 1|at least|got \d")


def candidates_for_xr(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    xr, kind = node.detail, node.id.group_kind
    if cause.category is not Category.COMPOSITION_SELECTION or not isinstance(xr, Composite):
        return
    if xr.composition:
        named = reader.get(names.COMPOSITION.named(xr.composition))
        if named is None:
            yield from alternatives_to(names.COMPOSITION.named(xr.composition), node, reader)
        elif _composes(named) != kind:
            yield Hint(f"{named.id.label} is for {_composes(named)}, not {kind}.", (named.id,))
        elif words := _version_mismatch(named, node):
            yield Hint(words, (named.id,))
        return
    reader.covers(names.COMPOSITION)
    wanted, everything = xr.composition_selector, reader.select(names.COMPOSITION, "", {})
    own = [record for record in everything if _composes(record) == kind]
    for record in (record for record in everything if record.has_labels(wanted)):
        other = _composes(record)
        if other == kind and (words := _version_mismatch(record, node)):
            yield Hint(words, (record.id,))
            return
        if other != kind and (other.kind == kind.kind or similarity(str(other), str(kind)) > 0.95):
            yield Hint(f"{record.id.label} would match, but it is for {other}.", (record.id,))
            return
    yield from _closest_by_labels(wanted, own)
    if own:
        own.sort(key=lambda r: len(label_mismatches(wanted, r.labels)) - bool(r.labels))
        options = [f"{r.id.name} ({label_text(r.labels) or 'no labels'})" for r in own]
        yield Hint(f"For this kind the cluster has {listed(options)}.", (own[0].id,), last=True)


def revisions(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    xr = node.detail
    if cause.category is not Category.COMPOSITION_SELECTION or not isinstance(xr, Composite):
        return
    if not xr.composition or "CompositionRevision" not in cause.evidence:
        return
    if reader.graph.access is Access.FETCH and reader.kind(names.REVISION):
        reader.want(Query(names.REVISION, labels=f"{names.COMPOSITION_LABEL}={xr.composition}"))
    found = reader.indexed("revisions", names.COMPOSITION.named(xr.composition))
    found.sort(key=revision_number, reverse=True)
    if cause.resource.group_kind != names.REVISION:
        yield from _closest_by_labels(xr.revision_selector, found)
    if found:
        latest = [f"{r.id.name} (revision {revision_number(r)})" for r in found]
        yield Hint(f"Its Composition has {listed(latest)}.", (found[0].id,), last=True)


def environment(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    message, kind = cause.evidence, names.ENVIRONMENT_CONFIG
    if not isinstance(node.detail, Composite) or node.record is None:
        return
    if not (_ENVIRONMENT.search(message) and _NONE_OR_MANY.search(message)):
        return
    if name := _ENVIRONMENT_NAMED.first(message):
        yield from alternatives_to(kind.named(name), node, reader)
        return
    reader.covers(kind)
    # A selector usually takes its values from the XR's spec or labels.
    values = {*settings_of(node.record.settings).values(), *node.record.labels.values()} - {None}

    def fit(record: Record) -> float:
        pairs = ((value, label) for value in values for label in record.labels.values())
        return max((similarity(*pair) for pair in pairs), default=0)

    found = sorted(reader.select(kind, "", {})[:50], key=fit, reverse=True)
    if options := [f"{r.id.name} ({label_text(r.labels) or 'no labels'})" for r in found]:
        yield Hint(f"The EnvironmentConfigs are {listed(options)}.", (found[0].id, node.id))


def earlier_step(cause: Cause, node: DraftNode, reader: GraphReader) -> Iterator[Hint]:
    """A step patches a resource that no earlier step creates under that name."""
    name = _NO_BASE.first(cause.evidence)
    if name and isinstance(node.detail, Composite):
        revision = names.REVISION.named(node.detail.revision)
        if made := reader.shared(_earlier_resources, revision, name):
            which = most_similar(name, made) or listed(made)
            text = f'The earlier steps make {which}. Give "{name}" that name, or a base.'
            yield Hint(text, (revision,), Overrules.COMPOSITION)


def _earlier_resources(reader: GraphReader, revision: ResourceId, name: str) -> list[str]:
    # The template readers are slow to import, and few diagnoses need them.
    from xpviz.core.compositions.steps import read_steps

    record, made = reader.get(revision), list[str]()
    detail = record.detail if record else None
    for step in read_steps(detail.manifest) if isinstance(detail, Composition) else ():
        if any(entry.amends and entry.name.fits(name) for entry in step.entries):
            break
        made += [str(e.name) for e in step.entries if not (e.amends or e.name.unknown)]
    return [] if name in made else made


def revision_number(record: Record | None) -> int:
    return record.detail.number if record and isinstance(record.detail, Composition) else 0


def _composes(record: Record) -> GroupKind:
    return record.detail.composes if isinstance(record.detail, Composition) else GroupKind("", "")


def _version_mismatch(composition: Record, node: DraftNode) -> str:
    """Crossplane reads an XR at its XRD's referenceable version, and compares the whole type."""
    detail = composition.detail
    own = node.record.version if node.record else ""
    if not isinstance(detail, Composition) or detail.version in ("", own):
        return ""
    return (
        f"{composition.id.label} is for version {detail.version}, and this XR is {own}. It must "
        "name the XRD's referenceable version."
    )


def _closest_by_labels(wanted: dict[str, str], records: list[Record]) -> Iterator[Hint]:
    """Name the record that fails to match by only one label. In a tie, name the first."""
    mismatches = [(label_mismatches(wanted, record.labels), record) for record in records]
    near = [(found[0], record) for found, record in mismatches if len(found) == 1]
    if near:
        (_, words), record = max(near, key=lambda pair: pair[0][0])
        yield Hint(f"{record.id.label} {words}.", (record.id,))
