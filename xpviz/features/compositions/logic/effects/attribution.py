"""Separates a revision's effects from the edits of an XR that the Composition only passed on."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence, Set
from typing import Any

from xpviz.core.objects.fields import Manifest
from xpviz.features.compositions.logic.effects.observing import Action, Effect, Observation
from xpviz.features.compositions.logic.revision import canonical, spec_of
from xpviz.render.manifests import to_yaml

# In seconds. An XR's edit and its move that are this close may be composed as one.
_TOGETHER = 5
_WORD = re.compile(r"[\w-]+")


def changed_words(old: Manifest, new: Manifest) -> set[str]:
    """The words on the lines that differ between two revisions."""
    a, b = (Counter(to_yaml(spec_of(each)).splitlines()) for each in (old, new))
    return {word for line in (a - b) + (b - a) for word in _WORD.findall(line)}


def attribute(observations: Sequence[Observation], words: Set[str]) -> None:
    """Keep the effects of the moves. XRs that nobody edited show what those are."""
    clean = [effect for seen in observations for effect in seen.effects if not effect.rivals]
    same, alike = set(map(_exactly, clean)), set(map(_roughly, clean))
    for seen in observations:
        kept: list[Effect] = []
        for effect in seen.effects:
            if not effect.rivals or _exactly(effect) in same:
                kept.append(effect)
                continue
            values = [value for rival in effect.rivals for value in rival.values]
            late = effect.at > seen.move.at + _TOGETHER < effect.rivals[-1].at
            again = any((each.id, each.path) == (effect.id, effect.path) for each in kept)
            if late or again or any(_holds(effect.new, value) for value in values):
                continue
            if _roughly(effect) in alike or not words.isdisjoint(effect.words):
                kept.append(effect)
            else:
                seen.unknown += 1
        seen.effects = kept


def _roughly(effect: Effect) -> Hashable:
    what = effect.path if effect.action is Action.EDITED else effect.words
    return effect.action, effect.id.partition("/")[0], what


def _exactly(effect: Effect) -> Hashable:
    return _roughly(effect), canonical([effect.old, effect.new])


def _holds(written: Any, given: Any) -> bool:
    """Whether a value came from the XR. Booleans are too common to show that."""
    if given is None or written is None or isinstance(given, bool):
        return False
    if isinstance(written, str) and isinstance(given, str | int) and given != "":
        return bool(re.search(rf"(?<![^\W_]){re.escape(str(given))}(?!\d)", written))
    return canonical(written) == canonical(given)
