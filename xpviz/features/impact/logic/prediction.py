"""The impact of each given manifest, and its summary."""

from collections import Counter
from collections.abc import Iterator, Sequence

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.impact.logic import compositions, definitions, packages
from xpviz.features.impact.logic.control_plane import ControlPlane, find
from xpviz.features.impact.logic.proposal import Proposal
from xpviz.features.impact.logic.results import Impact, ManifestChange

_PREDICTORS = {names.COMPOSITION: compositions.predict, names.XRD: definitions.predict}


def predict(plane: ControlPlane, given: Sequence[Manifest], same_key: bool) -> Iterator[Impact]:
    """`same_key` is true if `given` and the live manifests were redacted with the same key."""
    for manifest in given:
        id = ResourceId.of(manifest)
        if id.group == names.PACKAGE_METADATA_GROUP:
            yield packages.predict_metadata(plane, manifest, given)
            continue
        proposal = Proposal(manifest, find(plane, id), plane.kind_gap(id.group_kind), same_key)
        yield _PREDICTORS.get(id.group_kind, packages.predict)(plane, proposal, given)


def summary(impact: Impact) -> str:
    if impact.change is ManifestChange.UNCHANGED:
        return "No change."
    sentences = [*_harm_sentences(impact)]
    if impact.unread_at_risk:
        sentences.append("xpviz cannot tell what happens to the objects that it has not read.")
    elif not sentences:
        harm = "removed" if impact.id.group_kind == names.COMPOSITION else "broken"
        sentences.append(f"Nothing is {harm}{', as far as xpviz can tell' * bool(impact.gaps)}.")
    if impact.xrs:
        sentences.append(f"{len(impact.moving):,} of {counted(len(impact.xrs), 'XR')} would move.")
    if trees := len(impact.trees):
        sentences.append(f"{counted(trees, 'tree')} {'relies' if trees == 1 else 'rely'} on it.")
    return " ".join(sentences)


def _harm_sentences(impact: Impact) -> Iterator[str]:
    destroyed = Counter(
        removal.certain and outcome.fate is Fate.DESTROYED and not outcome.held
        for removal in impact.removals
        for outcome in (removal.outcome, *removal.below)
        if Fate.DESTROYED in (outcome.fate, outcome.possible)
    )
    certainly_broken = {breakage.id for breakage in impact.breakages if breakage.certain}
    for counts, noun, verb in (
        (destroyed, "external resource", "be destroyed"),
        (Counter(r.certain for r in impact.removals), "composed resource", "be removed"),
        (Counter(id in certainly_broken for id in impact.broken), "object", "break"),
    ):
        for certain, word in ((True, "would"), (False, "may")):
            if counts[certain] and not (verb == "be removed" and counts == destroyed):
                yield f"{counted(counts[certain], noun)} {word} {verb}."
    if not destroyed and any(removal.destroys for removal in impact.removals):
        yield "That may destroy data."
