"""Whether an XR's new pipeline still has the entry that creates a composed resource."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from xpviz.core.compositions.entries import Listing, Step
from xpviz.core.compositions.locating import Match
from xpviz.core.objects.fields import mappings, text
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.words import listed
from xpviz.features.compositions.logic.revision import canonical
from xpviz.features.impact.logic.conditions import deciding_code
from xpviz.features.impact.logic.validation import pattern_matches

_FILTER = "cel.fn.crossplane.io/"


class Loss(NamedTuple):
    certain: bool
    reason: str


class StepChange:
    """The steps that an XR runs now, and those that it would run."""

    def __init__(self, old: Sequence[Step], new: Sequence[Step]) -> None:
        self._old, self._new = old, new
        self._before, self._after = _matches(old), _matches(new)
        # `side` is in the cache key because steps that differ only in their input are equal.
        self._code = cache(lambda side, match: deciding_code(*match))
        self.loss = cache(self._loss)

    @property
    def may_remove(self) -> bool:
        """Whether an XR that cannot be read could lose a resource."""
        unread = (step for step in self._old if step.listing is Listing.UNKNOWN)
        if not self._old or not all(map(self._is_unchanged, unread)):
            return True
        return any(self.loss(m.entry.name.text, _kind_of(m)) for m in self._before)

    def _loss(self, name: str, kind: GroupKind) -> Loss | None:
        """`name` is the composition resource name. It is empty if it is not known."""
        old_matches = [m for m in self._before if m.entry.may_be(kind)]
        if not name and old_matches:
            if any(self.loss(match.entry.name.text, kind) for match in old_matches):
                reason = f"Its entry is not known, and an entry for a {kind.kind} may be removed."
                return Loss(False, reason)
            return None
        if name and (step := self._step_with_new_filter(name)):
            return Loss(False, f"The filter in step {step.name} changes, and may drop {name}.")
        old_matches = [match for match in old_matches if match.entry.name.fits(name)]
        old_matches = [match for match in old_matches if match.entry.name.literal] or old_matches
        named = [match for match in self._after if match.entry.name.fits(name)]
        same_kind = [match for match in named if match.entry.may_be(kind)]
        unconditional = [m for m in named if m.entry.name.literal and not m.entry.conditional]
        # A later step replaces what an earlier one made under the same name.
        if unconditional and unconditional[-1] in same_kind:
            return None
        unchanged = (self._has_same_condition(old, same_kind) for old in old_matches)
        if not unconditional and old_matches and all(unchanged):
            return None
        if not old_matches and self._opaque_steps_unchanged():
            return None
        if other := unconditional or [m for m in named if m.entry.name.literal and not same_kind]:
            return Loss(
                False,
                f'The entry "{name}" now makes a {_kind_of(other[-1])}. Crossplane stops tracking '
                "this one, which is deleted now or with its XR.",
            )
        if same_kind:
            how = "has a condition" if same_kind[0].entry.name.literal else "has a computed name"
            return Loss(False, f"Its entry {how}, and the code that controls it changes.")
        return self._missing_entry(name, kind, bool(old_matches))

    def _missing_entry(self, name: str, kind: GroupKind, was_found: bool) -> Loss:
        entry = f'The entry "{name}"' if name else "Its entry"
        if unread := next((s for s in self._new if s.listing is Listing.UNKNOWN), None):
            return Loss(False, f"{entry} is in no step that can be read. {unreadable(unread)}")
        known = {match.entry.name for match in self._before}
        added = [
            f'"{match.entry.name}"'
            for match in self._after
            if match.entry.name not in known and _kind_of(match) == kind
        ]
        others = listed(added).replace(" and ", " or ")
        renamed = f" If it is renamed to {others}, that creates a new resource."
        hint = renamed if added and was_found else ""
        if any(step.listing is Listing.TEMPLATE for step in self._new):
            return Loss(False, f"{entry} is not found in the new template.{hint}")
        return Loss(bool(name), f"{entry} is removed.{hint}")

    def _has_same_condition(self, old: Match, same_kind: list[Match]) -> bool:
        return any(
            (new.entry.name, new.step.language) == (old.entry.name, old.step.language)
            and _context_steps(self._old, old.step) == _context_steps(self._new, new.step)
            and self._code("old", old) == self._code("new", new)
            for new in same_kind
        )

    def _opaque_steps_unchanged(self) -> bool:
        """Whether the steps that could have created a resource without an entry are unchanged."""
        opaque = [step for step in self._old if step.listing is Listing.UNKNOWN]
        opaque = opaque or [step for step in self._old if step.listing is Listing.TEMPLATE]
        return bool(opaque) and all(map(self._is_unchanged, opaque))

    def _is_unchanged(self, old: Step) -> bool:
        return any(
            _function_call(new) == _function_call(old)
            and _context_steps(self._new, new) == _context_steps(self._old, old)
            for new in self._new
        )

    def _step_with_new_filter(self, name: str) -> Step | None:
        known = [f for step in self._old for f in mappings(step.input, "filters")]
        for step in self._new:
            if text(step.input, "apiVersion").startswith(_FILTER):
                added = (f for f in mappings(step.input, "filters") if f not in known)
                patterns = (f"^(?:{text(f, 'name')})$" for f in added)
                if any(pattern_matches(pattern, name) is not False for pattern in patterns):
                    return step
        return None


def unreadable(step: Step) -> str:
    return f"Step {step.name} cannot be read: {step.reason}."


def _matches(steps: Sequence[Step]) -> list[Match]:
    return [Match(step, entry) for step in steps for entry in step.entries if not entry.amends]


def _kind_of(match: Match) -> GroupKind:
    return GroupKind(str(match.entry.api_version).rpartition("/")[0], str(match.entry.kind))


def _function_call(step: Step) -> tuple[str, bytes]:
    return step.function, canonical(step.input)


def _context_steps(steps: Sequence[Step], step: Step) -> list[tuple[str, bytes]]:
    """The earlier steps that may give a step its data, such as the environment."""
    earlier = steps[: steps.index(step)]
    return [_function_call(s) for s in earlier if s.listing in (Listing.NONE, Listing.UNKNOWN)]
