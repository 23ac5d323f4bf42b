"""The sentences that sum up a delete preview."""

from collections import Counter
from collections.abc import Iterable, Iterator

from xpviz.core.objects.words import counted, listed
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.outcomes import Outcome
from xpviz.features.deletion.logic.preview import Preview

_PHRASES = (
    (Fate.DESTROYED, "destroy", "external resource"),
    (Fate.ORPHANED, "orphan", "external resource"),
    (Fate.DELETED, "delete", "Kubernetes object"),
    (Fate.UNKNOWN, "reach", "unreadable object"),
)
_MAX_CAUSES = 2


def summary(preview: Preview) -> str:
    return " ".join([*_verdict(preview), *_consequences(preview)])


def _verdict(preview: Preview) -> Iterator[str]:
    unblocked = [each for each in preview.outcomes if not each.held]
    held = [each for each in preview.outcomes if each.held]
    immediate = _effects(each.fate for each in unblocked if not each.possible)
    if preview.refused:
        certain = (each.fate for each in preview.outcomes if each.held or not each.possible)
        yield "A Usage would refuse this deletion."
        yield f"Without it, the deletion would {_effects(certain)}."
    else:
        if preview.may_be_refused:
            yield "A Usage may refuse this deletion."
        if immediate:
            subject = "Otherwise it" if preview.may_be_refused else "The deletion"
            yield f"{subject} would {immediate}."
        if held:
            yield from _held_back(held, preview.hold_causes, in_part=bool(immediate))
        elif not immediate:
            yield "It does not exist, so there is nothing to delete."
    if possible := _effects(each.possible for each in unblocked):
        yield f"It may also {possible}."


def _held_back(held: list[Outcome], causes: list[str], in_part: bool) -> Iterator[str]:
    subject = counted(len(held), "more object") if in_part else "Everything"
    named = causes[:_MAX_CAUSES]
    if more := len(causes) - len(named):
        named.append(f"and {counted(more, 'more reason')}")
    yield f"{subject} would be held back{': ' if named else ''}{'; '.join(named)}."
    if any(each.possible for each in held):
        yield f"Even so, it may {_effects(each.possible for each in held)}."
        held = [each for each in held if not each.possible]
    if later := _effects(each.fate for each in held):
        lifted = "those are" if len(causes) > 1 else "that is"
        yield f"Once {lifted} lifted, it would {'also ' if in_part else ''}{later}."


def _consequences(preview: Preview) -> Iterator[str]:
    if count := sum(bool(each.snags) and not each.held for each in preview.outcomes):
        yield f"{counted(count, 'object')} may hang."
    if trees := preview.other_trees:
        other = "other tree" if preview.outcomes[0].root else "tree"
        certain = {each.root for each in preview.outcomes if each.fate is not Fate.UNKNOWN}
        verb = "reaches" if certain.issuperset(trees) else "may reach"
        yield f"It {verb} {counted(len(trees), other)}."
    if count := len({each.source for each in preview.referrers}):
        verb = "relies" if count == 1 else "rely"
        yield f"{counted(count, 'object')} that would stay {verb} on what is deleted."
    if preview.partial:
        yield "More may be deleted than is listed."


def _effects(fates: Iterable[Fate | None]) -> str:
    counts = Counter(fates)
    parts = [f"{verb} {counted(counts[f], noun)}" for f, verb, noun in _PHRASES if counts[f]]
    risk = ", which may destroy external resources" if counts[Fate.UNKNOWN] else ""
    return listed(parts, len(_PHRASES)) + risk
