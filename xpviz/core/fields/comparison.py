"""Comparing a wanted value with the observed one, by the rules that providers use for equality."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from xpviz.core.fields import documents, spelling
from xpviz.core.fields.paths import Path, dotted
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest
from xpviz.core.redaction.literals import MASK


class State(StrEnum):
    """In the order in which fields are listed."""

    DIFFERS = "differs"
    NOT_ENFORCED = "not-enforced"
    """The values are unequal, but the provider is not meant to make them equal now."""
    SAME = "same"
    NOT_REPORTED = "not-reported"
    NOT_COMPARED = "not-compared"


class Field(NamedTuple):
    steps: Path
    wanted: Any
    observed: Any
    state: State
    note: str = ""

    @property
    def path(self) -> str:
        return dotted(self.steps)

    @property
    def differs(self) -> bool:
        return self.state is State.DIFFERS


Verdict = tuple[State, str]
Pairs = dict[int, int]
"""Maps the index of a wanted item to the index of the matching observed item."""

_SAME, _DIFFERS, _NOT_REPORTED = (State.SAME, ""), (State.DIFFERS, ""), (State.NOT_REPORTED, "")
_EQUIVALENT = State.SAME, "The same value, written another way."
_UNSET = State.SAME, "An empty value leaves the choice to the provider."
_REFERENCE = State.NOT_COMPARED, "A reference. The provider does not report it."
_INSTRUCTION = State.NOT_COMPARED, "An instruction to the provider, which is not read back."
_HIDDEN = State.NOT_COMPARED, "A redacted or hashed value cannot be compared."
_OTHER_FORM = State.NOT_COMPARED, "The provider reports this in another form."
_TOO_LONG = State.NOT_COMPARED, "This list is too long to compare item by item."

_EMPTY: tuple[Any, ...] = (None, "", [], {})
_SELECTOR_KEYS = frozenset({"matchLabels", "matchControllerRef", "policy", "namespace"})
# Maps whose keys and values the user chooses. A provider reports all of their entries unchanged.
_FREE_MAP = regex(
    r"tags|labels|annotations|\w+(?:Tags|Labels|Annotations)|\w*[vV]ariables|appSettings"
    r"|nodeSelector"
)
_DATA = ("data", "binaryData")
_FREE_TEXT = frozenset({"description", "displayName", "comment", "value", "args", "command"})
_SWITCHES = frozenset({"true", "false", "on", "off"})
_ORDERED = regex(r"args|commands?|entry[pP]oint|ordered\w+")
_WRITE_ONLY = regex(
    r"applyImmediately|applyMethod|allowMajorVersionUpgrade|autoGenerate\w+|\w+Wo"
    r"|skip(?:Final\w+|Destroy|\w*Validation|\w*Check)|final\w*Snapshot\w*|waitFor\w+"
    r"|force(?:Destroy|Delete|Detach|Update|New|Overwrite)\w*|\w+On(?:Destroy|Delete)"
    r"|deleteAutomatedBackups|(?:recovery|deletion)WindowInDays|bypassPolicyLockout\w+"
    r"|removeDefaultNodePool|initialNodeCount|minMasterVersion|allowStoppingForUpdate|timeouts"
)
# For these, 0 asks for the default.
_ZERO_IS_UNSET = frozenset({"iops", "throughput", "storageThroughput", "port"})
# Terraform reports these a second time, with those that the provider config adds.
_WITH_DEFAULTS = {"tags": "tagsAll", "labels": "effectiveLabels"}
_MERGE_KEYS = ("name", "key", "mountPath", "containerPort", "uid")
# Admission and controllers add to these lists of a Kubernetes object.
_EXTENDED_LISTS = frozenset({"finalizers", "tolerations"})
_MAX_PAIRS = 2500


class Comparison:
    """Compares the values of one managed resource."""

    def __init__(
        self, kubernetes: bool = False, whole: bool = False, initial: Manifest | None = None
    ) -> None:
        self._kubernetes = kubernetes
        self._whole = whole
        """True if the observed value leaves nothing out, so that an absent field was removed."""
        self._initial = initial or {}
        self._paired: dict[tuple[int, int], Pairs | None] = {}

    def walk(self, steps: Path, wanted: Any, observed: Any, same: bool = True) -> Iterator[Field]:
        """Yield a field for each scalar or list of scalars. Without `same`, skip equal parts."""
        key = _last_key(steps)
        if not self._kubernetes and _is_reference(key, wanted):
            yield Field(steps, wanted, None, *_REFERENCE)
            return
        # Terraform's blocks are lists of one item in some API versions, and objects in others.
        if isinstance(wanted, dict) and isinstance(observed, list) and len(observed) == 1:
            observed = observed[0]
        elif isinstance(wanted, list) and isinstance(observed, dict) and len(wanted) == 1:
            observed = [observed]
        if wanted and isinstance(wanted, dict) and isinstance(observed, dict | None):
            yield from self._walk_map(steps, wanted, observed, same)
        elif _holds_maps(wanted) and isinstance(observed, list | None):
            yield from self._walk_list(steps, wanted, observed, same)
        else:
            yield Field(steps, wanted, observed, *self._compare_values(steps, wanted, observed))

    def _walk_map(
        self, steps: Path, wanted: Manifest, observed: Manifest | None, same: bool
    ) -> Iterator[Field]:
        free = observed is not None and self._is_free_map(steps[-1])
        observed = observed or {}
        for key, value in wanted.items():
            actual = observed.get(key)
            if not same and actual == value:
                continue
            merged = observed.get(_WITH_DEFAULTS[key]) if key in _WITH_DEFAULTS else None
            if isinstance(merged, dict):
                actual = merged | actual if isinstance(actual, dict) else merged
            if actual is None and free and _is_users_entry(key, value):
                yield Field((*steps, key), value, None, *_DIFFERS)
            elif actual is not None or same or self._whole:
                yield from self.walk((*steps, key), value, actual, same)

    def _is_free_map(self, key: str | int) -> bool:
        return bool(_FREE_MAP.fullmatch(str(key))) or (self._kubernetes and key in _DATA)

    def _walk_list(
        self, steps: Path, wanted: list[Any], observed: list[Any] | None, same: bool
    ) -> Iterator[Field]:
        if observed is None:
            for index, item in enumerate(wanted):
                yield from self.walk((*steps, index), item, None, same)
            return
        allows_extra = self._allows_extra_items(steps, wanted)
        if len(wanted) > len(observed) or (len(wanted) < len(observed) and not allows_extra):
            yield Field(steps, wanted, observed, *_DIFFERS)
            return
        pairs = self._pairs(steps, wanted, observed, allows_extra)
        if pairs is None:
            yield Field(steps, wanted, observed, *_TOO_LONG)
            return
        for index, item in enumerate(wanted):
            if index in pairs:
                yield from self.walk((*steps, index), item, observed[pairs[index]], same)
            else:
                yield Field((*steps, index), item, None, *_DIFFERS)

    def _allows_extra_items(self, steps: Path, wanted: list[Any]) -> bool:
        """Whether others may add items to a list."""
        key = _last_key(steps)
        if self._kubernetes:
            return key in _EXTENDED_LISTS or (key != "subjects" and bool(_merge_key(wanted)))
        # GKE adds the scopes that its logging and monitoring need.
        if key == "oauthScopes" or (_holds_maps(wanted) and key.lower() in ("tag", "tags")):
            return True
        initial: Any = self._initial
        for step in steps[2:]:
            initial = initial[0] if _holds_maps(initial) and isinstance(step, str) else initial
            if isinstance(step, str):
                initial = initial.get(step) if isinstance(initial, dict) else None
        return isinstance(initial, list) and len(initial) > len(wanted)

    def _pairs(
        self, steps: Path, wanted: list[Any], observed: list[Any], allows_extra: bool
    ) -> Pairs | None:
        if len(observed) == 1 or _ORDERED.fullmatch(_last_key(steps)):
            return {index: index for index in range(len(wanted))}
        # Cached, because lists within lists would otherwise be paired exponentially often.
        known = id(wanted), id(observed)
        if known not in self._paired:
            self._paired[known] = self._pair(steps, wanted, observed, allows_extra)
        return self._paired[known]

    def _pair(
        self, steps: Path, wanted: list[Any], observed: list[Any], allows_extra: bool
    ) -> Pairs | None:
        """Pair items by merge key first, then by equal fields, then by fewest differences."""
        pairs: Pairs = {}
        free = {index: item for index, item in enumerate(observed) if isinstance(item, dict)}
        if merge_key := _merge_key(wanted):
            places = {str(item.get(merge_key)): index for index, item in free.items()}
            for index, item in enumerate(wanted):
                if (place := places.get(str(item[merge_key]))) is not None:
                    pairs[index] = place
                    del free[place]
            if allows_extra:
                return pairs
        if len(wanted) - len(pairs) > _MAX_PAIRS // 5:
            return None
        for index in sorted(set(range(len(wanted))) - pairs.keys(), key=lambda i: -len(wanted[i])):
            fields = wanted[index].items()
            place = next((place for place, item in free.items() if fields <= item.items()), None)
            if place is not None:
                pairs[index] = place
                del free[place]
        rest = [index for index in range(len(wanted)) if index not in pairs]
        if len(rest) * len(free) > _MAX_PAIRS:
            return None
        for _, index, place in sorted(
            (self._distance((*steps, index), wanted[index], item), index, place)
            for index in rest
            for place, item in free.items()
        ):
            if index not in pairs and place in free:
                pairs[index] = place
                del free[place]
        return pairs

    def _distance(self, steps: Path, wanted: Any, observed: Any) -> tuple[int, int]:
        states = [field.state for field in self.walk(steps, wanted, observed)]
        return states.count(State.DIFFERS), -states.count(State.SAME)

    def _compare_values(self, steps: Path, wanted: Any, observed: Any) -> Verdict:
        if wanted == observed:
            return _SAME
        key = _last_key(steps)
        exact = len(steps) > 1 and self._is_free_map(steps[-2])
        if observed is None:
            if not self._whole:
                return _NOT_REPORTED
            # Kubernetes leaves out a field that has its zero value.
            return _DIFFERS if wanted else _SAME
        password = isinstance(wanted, str) and key.lower().endswith("password")
        if not (exact or self._kubernetes) and (password or _WRITE_ONLY.fullmatch(key)):
            return _INSTRUCTION
        if wanted in _EMPTY or (wanted == 0 and key in _ZERO_IS_UNSET):
            # A list inside a rule, such as its IPv6 ranges, has no default.
            filled = wanted == [] and any(isinstance(step, int) for step in steps)
            if observed in _EMPTY:
                return _SAME
            return _DIFFERS if filled or (exact and wanted == "") else _UNSET
        if isinstance(wanted, list) and isinstance(observed, list):
            return self._compare_lists(steps, wanted, observed)
        if isinstance(wanted, str | dict) or isinstance(observed, str):
            verdict = self._compare_documents(wanted, observed, exact)
            if verdict is not None:
                return verdict
        if isinstance(wanted, list) or isinstance(observed, list):
            sides = (each if isinstance(each, list) else [each] for each in (wanted, observed))
            return self._compare_lists(steps, *sides)
        return self._compare_scalars(key, wanted, observed, exact)

    def _compare_lists(self, steps: Path, wanted: list[Any], observed: list[Any]) -> Verdict:
        key = _last_key(steps)
        if any(isinstance(item, dict | list) for item in (*wanted, *observed)):
            alike = {type(item) for item in wanted} == {type(item) for item in observed}
            return _DIFFERS if alike or not observed else _OTHER_FORM
        one, other = ([spelling.as_text(item) for item in each] for each in (wanted, observed))
        if _ORDERED.fullmatch(key):
            return _EQUIVALENT if one == other else self._differs_or_hidden(str(one), str(other))
        missing, added = set(one) - set(other), set(other) - set(one)
        if len(missing) * len(added) > _MAX_PAIRS:
            return _TOO_LONG if len(missing) == len(added) else _DIFFERS
        equal = [
            (a, b)
            for a in missing
            for b in added
            if self._compare_scalars(key, a, b, exact=False)[0] is not State.DIFFERS
        ]
        missing.difference_update(a for a, _ in equal)
        added.difference_update(b for _, b in equal)
        differs = missing or (added and not self._allows_extra_items(steps, wanted))
        return _DIFFERS if differs else _EQUIVALENT

    def _compare_documents(self, wanted: Any, observed: Any, exact: bool) -> Verdict | None:
        """Return None unless both sides are JSON or YAML."""
        one = documents.parsed(wanted)
        other = None if one is None else documents.parsed(observed)
        if other is None:
            return None
        try:
            if documents.is_policy(one):
                equal = documents.normalised_policy(one) == documents.normalised_policy(other)
            elif exact or self._kubernetes:
                equal = one == other
            else:
                # A cloud fills in defaults here too, as in an ECS task's containers.
                fields = Comparison(whole=True).walk(("",), one, other, same=False)
                equal = not any(field.differs for field in fields)
        except RecursionError:
            return _OTHER_FORM
        return _EQUIVALENT if equal else self._differs_or_hidden(str(wanted), str(observed))

    def _compare_scalars(self, key: str, wanted: Any, observed: Any, exact: bool) -> Verdict:
        if isinstance(wanted, dict) or isinstance(observed, dict):
            return _OTHER_FORM
        one, other = spelling.as_text(wanted), spelling.as_text(observed)
        if exact or key in _FREE_TEXT:
            equal = one == other if self._kubernetes else one.split() == other.split()
            # Parameter groups report `true` as `True`, and `on` as `ON`.
            equal = equal or (key == "value" and one.lower() == other.lower() in _SWITCHES)
        elif self._kubernetes:
            equal = one == other or spelling.same_in_kubernetes(one, other)
        elif spelling.is_digest_of_text(one, other):
            return _HIDDEN
        else:
            equal = spelling.same_in_cloud(key, one, other)
        return _EQUIVALENT if equal else self._differs_or_hidden(one, other)

    @staticmethod
    def _differs_or_hidden(wanted: str, observed: str) -> Verdict:
        """Equal values have equal masks, but a value may be masked on one side only."""
        one_sided = len(MASK.findall(wanted)) != len(MASK.findall(observed))
        return _HIDDEN if one_sided or (observed and not observed.strip("*")) else _DIFFERS


def _last_key(steps: Path) -> str:
    return next((step for step in reversed(steps) if isinstance(step, str)), "")


def _holds_maps(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(i, dict) for i in value)


def _is_users_entry(key: str, value: Any) -> bool:
    """Upjet adds `crossplane-` tags to the spec, also where the cloud will not store them."""
    scalar = isinstance(value, str | int | float) and value != ""
    return scalar and not key.startswith("crossplane-")


def _is_reference(key: str, value: Any) -> bool:
    if key.endswith("Selector"):
        return isinstance(value, dict) and value.keys() <= _SELECTOR_KEYS
    return key.endswith(("Ref", "Refs")) and (isinstance(value, dict) or _holds_maps(value))


def _merge_key(items: list[Any]) -> str:
    """Return the field whose value is unique in each item of a list, or "" if there is none."""
    for key in _MERGE_KEYS if _holds_maps(items) else ():
        if len({str(item[key]) for item in items if key in item}) == len(items):
            return key
    return ""
