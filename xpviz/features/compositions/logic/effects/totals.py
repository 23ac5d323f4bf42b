"""Adds up the effects on many XRs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.words import counted, shortened
from xpviz.features.compositions.logic.effects.observing import Action, Effect, Observation
from xpviz.features.compositions.logic.revision import canonical
from xpviz.features.history.logic.outcomes import MAX_NAMED, Outcome, outcome_of

# A field gets one item for each of its most common changes, and one for all the others.
_MAX_VALUE_PAIRS = 3
_VERBS = {Action.JOINED: "joined", Action.DELETED: "deleted", Action.REPLACED: "replaced"}


@dataclass(frozen=True)
class Total:
    """Effects with the same action, on resources of the same kind."""

    effects: list[Effect]

    @property
    def group_kind(self) -> GroupKind:
        return ResourceId.parse(self.effects[0].id).group_kind

    @property
    def resource_count(self) -> int:
        return len(self.effects)

    @property
    def resources(self) -> list[ResourceId]:
        return [ResourceId.parse(effect.id) for effect in self.effects[:MAX_NAMED]]

    @property
    def counted(self) -> str:
        kind, count = self.group_kind.kind, self.resource_count
        if count > 1 and kind.endswith("y") and kind[-2:-1] not in "aeou":
            return counted(count, f"{kind[:-1]}ie")
        if count > 1 and kind.endswith(("ss", "x", "ch", "sh")):
            return counted(count, f"{kind}e")
        return counted(count, kind.removesuffix("s") if count > 1 else kind)


class MemberTotal(Total):
    @property
    def action(self) -> str:
        return _VERBS[self.effects[0].action]

    @property
    def destroyed_count(self) -> int:
        return sum(effect.destroyed for effect in self.effects)

    @property
    def summary(self) -> str:
        verb = "" if self.action == "joined" else "was " if self.resource_count == 1 else "were "
        return f"{self.counted} {verb}{self.action}"


class FieldTotal(Total):
    @property
    def path(self) -> str:
        return self.effects[0].path

    @property
    def old_varies(self) -> bool:
        return len({canonical(effect.old) for effect in self.effects}) > 1

    @property
    def new_varies(self) -> bool:
        return len({canonical(effect.new) for effect in self.effects}) > 1

    @property
    def old(self) -> Any:
        return None if self.old_varies else self.effects[0].old

    @property
    def new(self) -> Any:
        return None if self.new_varies else self.effects[0].new

    @property
    def examples(self) -> list[Effect]:
        return self.effects[:_MAX_VALUE_PAIRS] if self.old_varies or self.new_varies else []

    @property
    def example_texts(self) -> list[tuple[str, str, str]]:
        return [(e.id.rpartition("/")[2], as_text(e.old), as_text(e.new)) for e in self.examples]

    @property
    def old_text(self) -> str:
        return "various values" if self.old_varies else as_text(self.old)

    @property
    def new_text(self) -> str:
        return "various values" if self.new_varies else as_text(self.new)

    @property
    def summary(self) -> str:
        return f"{self.path} went from {self.old_text} to {self.new_text} on {self.counted}"


def as_text(value: Any) -> str:
    return "unset" if value is None else shortened(orjson.dumps(value).decode(), 120)


def net_effects(observations: Sequence[Observation]) -> list[Effect]:
    """Combines one XR's moves, oldest first. Undone changes are dropped, except deletions."""
    edits: dict[tuple[str, str], Effect] = {}
    members: dict[str, Effect] = {}
    effects = [effect for observation in observations for effect in observation.effects]
    for effect in effects:
        if effect.action is Action.EDITED:
            first = edits.get((effect.id, effect.path), effect)
            edits[effect.id, effect.path] = replace(effect, old=first.old)
            continue
        earlier = members.pop(effect.was or effect.id, None)
        if earlier is None:
            members[effect.id] = effect
        elif earlier.action is not Action.JOINED:
            action = Action.DELETED if effect.action is Action.DELETED else Action.REPLACED
            destroyed = earlier.destroyed or effect.destroyed
            members[effect.id] = replace(effect, action=action, destroyed=destroyed)
        elif effect.action is not Action.DELETED:
            members[effect.id] = replace(effect, action=Action.JOINED, destroyed=False)
    new = {effect.id for effect in effects if effect.action is Action.JOINED}
    changed = (e for e in edits.values() if canonical(e.old) != canonical(e.new))
    return [*(effect for effect in changed if effect.id not in new), *members.values()]


def outcome(observations: Sequence[Observation]) -> Outcome | None:
    """The outcome of one XR's moves, oldest first. None if its health is not known."""
    if (after := observations[-1].after) is None:
        return None
    return outcome_of(observations[0].before, after, any(each.failed for each in observations))


def member_totals(effects: Iterable[Effect], action: Action) -> list[MemberTotal]:
    return _largest_first(map(MemberTotal, _by_kind_and_path(effects, action)))


def field_totals(effects: Iterable[Effect]) -> list[FieldTotal]:
    fields = _by_kind_and_path(effects, Action.EDITED)
    return _largest_first(FieldTotal(part) for each in fields for part in _by_values(each))


def _by_kind_and_path(effects: Iterable[Effect], action: Action) -> list[list[Effect]]:
    groups: dict[tuple[str, str], dict[str, Effect]] = defaultdict(dict)
    for effect in sorted(effects, key=lambda effect: effect.id):
        if effect.action is action:
            groups[effect.id.partition("/")[0], effect.path][effect.id] = effect
    return [list(groups[key].values()) for key in sorted(groups)]


def _by_values(effects: list[Effect]) -> Iterable[list[Effect]]:
    pairs = [canonical([effect.old, effect.new]) for effect in effects]
    counts = Counter(pairs)
    common = [pair for pair, count in counts.most_common(_MAX_VALUE_PAIRS) if count > 1]
    if len(counts) - len(common) < _MAX_VALUE_PAIRS:
        common = list(counts)
    groups: dict[bytes, list[Effect]] = defaultdict(list)
    for pair, effect in zip(pairs, effects, strict=True):
        groups[pair if pair in common else b""].append(effect)
    return groups.values()


def _largest_first(totals: Iterable[Any]) -> list[Any]:
    return sorted(totals, key=lambda total: -total.resource_count)
