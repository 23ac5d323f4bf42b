"""A CompositionRevision without its spec, so that thousands fit in memory."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson

from xpviz.core.fields.managers import writer_of
from xpviz.core.objects import names
from xpviz.core.objects.conditions import Conditions, read_conditions
from xpviz.core.objects.fields import (
    Manifest,
    mapping,
    mappings,
    moment,
    number,
    string_map,
    text,
    without,
)

_CROSSPLANE_LABELS = (names.COMPOSITION_LABEL, "crossplane.io/composition-hash")


@dataclass(frozen=True, slots=True)
class CompositionRevision:
    name: str
    """The stable identifier. The number changes when the Composition is rolled back."""
    number: int
    composition: str
    owner_uid: str
    labels: dict[str, str]
    created: float | None
    generation: int
    conditions: Conditions
    spec_digest: bytes
    deleted: float | None = None
    """When it was deleted from the cluster."""
    numbers: tuple[int, ...] = ()
    """Every number that xpviz has observed for it, oldest first."""
    renumbered: float | None = None
    """When it got its current number. None if it was never renumbered, or that is not known."""

    @property
    def live(self) -> bool:
        return self.deleted is None

    @property
    def own_labels(self) -> dict[str, str]:
        return own_labels(self.labels)


def read_revision(manifest: Manifest) -> CompositionRevision:
    metadata = mapping(manifest, "metadata")
    labels = string_map(metadata, "labels")
    owners = mappings(metadata, "ownerReferences")
    owner = next((ref for ref in owners if ref.get("controller") is True), {})
    name = text(metadata, "name")
    return CompositionRevision(
        name=name,
        number=number(manifest, "spec", "revision"),
        composition=labels.get(names.COMPOSITION_LABEL) or text(owner, "name") or name,
        owner_uid=text(owner, "uid"),
        labels=labels,
        created=moment(metadata, "creationTimestamp"),
        generation=number(metadata, "generation"),
        conditions=read_conditions(manifest),
        spec_digest=sha256(canonical(spec_of(manifest))).digest(),
        renumbered=_renumbered_at(manifest),
    )


def _renumbered_at(manifest: Manifest) -> float | None:
    """Only the number of a revision can be edited, so any later generation is a rollback."""
    generation = number(manifest, "metadata", "generation")
    if generation < 2:
        return None
    if (writer := writer_of(manifest, ("spec", "revision"))) and writer.time:
        return writer.time
    # Crossplane 2 updates the conditions' transition times for each generation.
    conditions = mappings(manifest, "status", "conditions")
    current = (c for c in conditions if number(c, "observedGeneration") == generation)
    return min(filter(None, (moment(c, "lastTransitionTime") for c in current)), default=None)


def spec_of(manifest: Manifest) -> Manifest:
    """The Composition's spec: that of the revision, without its number."""
    return without(mapping(manifest, "spec"), "revision")


def own_labels(labels: dict[str, str]) -> dict[str, str]:
    """The labels, without the two that Crossplane puts on every revision."""
    return {key: labels[key] for key in sorted(labels) if key not in _CROSSPLANE_LABELS}


def canonical(value: Any) -> bytes:
    """A form for comparing values: key order is ignored, and 1 does not equal true."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
