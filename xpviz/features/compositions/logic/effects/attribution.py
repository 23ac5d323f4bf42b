"""Separates the effects of a new revision from the effects of an edit of the XR."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence, Set
from typing import Any

from xpviz.core.objects.fields import Manifest
from xpviz.features.compositions.logic.effects.observing import Action, Effect, Observation
from xpviz.features.compositions.logic.revision import canonical, spec_of
from xpviz.render.manifests import to_yaml

# One reconcile may handle both an XR's edit and its move if they are this close.
_SAME_RECONCILE_SECONDS = 5
_WORD = re.compile(r"[\w-]+")


def changed_words(old: Manifest, new: Manifest) -> set[str]:
    """The words on the lines that differ between two revisions."""
    a, b = (Counter(to_yaml(spec_of(each)).splitlines()) for each in (old, new))
    return {word for line in (a - b) + (b - a) for word in _WORD.findall(line)}


def drop_unrelated_effects(observations: Sequence[Observation], words: Set[str]) -> None:
    """Drop the effects that the moves did not cause, or may not have caused.

    An effect that has no other possible cause is a reference for judging those that have one.
    """
    certain = [e for each in observations for e in each.effects if not e.other_causes]
    exact_keys, loose_keys = set(map(_exact_key, certain)), set(map(_loose_key, certain))
    for observation in observations:
        kept: list[Effect] = []
        deadline = observation.move.at + _SAME_RECONCILE_SECONDS
        for effect in observation.effects:
            if not effect.other_causes or _exact_key(effect) in exact_keys:
                kept.append(effect)
                continue
            values = [value for cause in effect.other_causes for value in cause.values]
            late = effect.at > deadline and effect.other_causes[-1].at > deadline
            repeated = any((each.id, each.path) == (effect.id, effect.path) for each in kept)
            if late or repeated or any(_is_copied(effect.new, value) for value in values):
                continue
            if _loose_key(effect) in loose_keys or not words.isdisjoint(effect.words):
                kept.append(effect)
            else:
                observation.unknown += 1
        observation.effects = kept


def _loose_key(effect: Effect) -> Hashable:
    what = effect.path if effect.action is Action.EDITED else effect.words
    return effect.action, effect.id.partition("/")[0], what


def _exact_key(effect: Effect) -> Hashable:
    return _loose_key(effect), canonical([effect.old, effect.new])


def _is_copied(written: Any, xr_value: Any) -> bool:
    """Whether `written` contains a value from the XR. Equal booleans are no evidence of that."""
    if xr_value is None or written is None or isinstance(xr_value, bool):
        return False
    if isinstance(written, str) and isinstance(xr_value, str | int) and xr_value != "":
        return bool(re.search(rf"(?<![^\W_]){re.escape(str(xr_value))}(?!\d)", written))
    return canonical(written) == canonical(xr_value)
