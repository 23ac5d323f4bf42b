"""The fields that differ between two manifests."""

import os.path
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from xpviz.core.fields.compare import compared, differences
from xpviz.core.fields.edits import authored
from xpviz.core.fields.paths import Path, dotted, is_list_of_maps, with_value
from xpviz.core.objects import names
from xpviz.core.objects.caching import regex
from xpviz.core.objects.fields import Manifest, text
from xpviz.core.objects.kinds import PARENT_ROLES, Role
from xpviz.core.objects.words import shortened
from xpviz.features.compare.logic.generated import Normaliser

_MAX_LENGTH = 400
_ANNOTATIONS = ("metadata", "annotations")
_EXTERNAL_NAME = (*_ANNOTATIONS, names.EXTERNAL_NAME)
# The API server or the scheduler chooses these.
_ASSIGNED = frozenset({"clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort", "volumeName"})
# A user chooses these. `eu-west-1` is not generated, even for a tree in the namespace `eu`.
_CHOSEN = regex(r"(?i)(?:region|location|zone|size|tier|class|sku|version|type|engine|plan)s?\Z")


class Difference(NamedTuple):
    path: str
    left: Any
    right: Any
    generated: bool
    """The values differ only in generated names, ids or times."""
    observed: bool = False
    """The provider's observed values differ, although the desired ones are the same."""

    @property
    def shown(self) -> tuple[str | None, str | None]:
        """Both values as text. Long ones are cut to start just before the first difference."""
        texts = [_text(self.left), _text(self.right)]
        is_long = max(map(len, texts)) > _MAX_LENGTH
        start = os.path.commonprefix(texts) if is_long else ""  # noqa: RUF071
        same = max(len(start) - 40, 0)
        left, right = (shortened("…" * bool(same) + each[same:], _MAX_LENGTH) for each in texts)
        return None if self.left is None else left, None if self.right is None else right


def _text(value: Any) -> str:
    """A string is quoted only if it would look like a number, a boolean or nothing."""
    if isinstance(value, str) and not value.isdecimal() and value not in ("", "true", "false"):
        return value
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
    except orjson.JSONEncodeError:
        return repr(value)


def diff_manifests(
    manifests: tuple[Manifest, Manifest],
    roles: tuple[Role, Role],
    normalisers: tuple[Normaliser, Normaliser],
) -> list[Difference]:
    uids = {text(manifest, "metadata", "uid") for manifest in manifests}
    # If both are the same object, a changed id outside a reference is a real edit.
    is_twin = len(uids) > 1 or not all(uids)

    def is_generated(path: Path, left: Any, right: Any) -> bool:
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        if path == _EXTERNAL_NAME:
            return is_twin or left is None or right is None
        if key in _ASSIGNED or _CHOSEN.search(key):
            return key in _ASSIGNED
        a, b = normalisers
        return bool(a.normalised(left, is_twin) == b.normalised(right, is_twin))

    left, right = map(_comparable, manifests, roles)
    found = [
        Difference(dotted(path), a, b, resolved or is_generated(path, a, b))
        for path, a, b, resolved in _changed_fields(left, right, (), Role.MANAGED in roles)
    ]
    return found + list(_drifted(manifests, found))


def _comparable(manifest: Manifest, role: Role) -> Manifest:
    """Omits compositionRef, which is compared separately, and the composition resource name."""
    content = with_value(authored(manifest, role), (*_ANNOTATIONS, names.RESOURCE_NAME), None)
    if role in PARENT_ROLES and isinstance(spec := content.get("spec"), dict):
        own = ("spec", "crossplane") if isinstance(spec.get("crossplane"), dict) else ("spec",)
        content = with_value(content, (*own, "compositionRef"), None)
    return {key: text(manifest, key) for key in ("apiVersion", "kind")} | dict(content)


def _changed_fields(
    left: Any, right: Any, path: Path, has_references: bool
) -> Iterator[tuple[Path, Any, Any, bool]]:
    """The deepest fields that differ, and whether a provider resolved each from a reference."""
    if left == right:
        return
    if _are_named(left) and _are_named(right) and _match_by_name(left, right):
        left, right = ({item["name"]: item for item in items} for items in (left, right))
    if isinstance(left, dict | None) and isinstance(right, dict | None):
        left, right = left or {}, right or {}
        for key in dict.fromkeys((*left, *right)):
            a, b = left.get(key), right.get(key)
            if a != b and has_references and _is_resolved(key, left) and _is_resolved(key, right):
                yield (*path, key), a, b, True
            else:
                yield from _changed_fields(a, b, (*path, key), has_references)
    elif is_list_of_maps(left) and is_list_of_maps(right) and len(left) == len(right):
        for index, (a, b) in enumerate(zip(left, right, strict=True)):
            yield from _changed_fields(a, b, (*path, index), has_references)
    else:
        yield path, left, right, False


def _are_named(value: Any) -> bool:
    named = [item.get("name") for item in value] if is_list_of_maps(value) else [None]
    return all(isinstance(name, str) for name in named) and len(set(named)) == len(named)


def _match_by_name(left: list[Manifest], right: list[Manifest]) -> bool:
    """Lists of equal length are matched by position if their names differ, as generated ones do."""
    return len(left) != len(right) or {i["name"] for i in left} == {i["name"] for i in right}


def _is_resolved(key: str, fields: Manifest) -> bool:
    """`vpcIdSelector` fills in `vpcIdRef`, and that fills in `vpcId`."""
    if key.endswith(("Ref", "Refs")):
        return f"{key.rpartition('Ref')[0]}Selector" in fields
    bases = (key, key.removesuffix("s"))
    return any(f"{base}{end}" in fields for base in bases for end in ("Ref", "Refs", "Selector"))


def _drifted(manifests: tuple[Manifest, Manifest], found: list[Difference]) -> Iterator[Difference]:
    """Differences in observed values. An edit in the cloud's console changes neither spec."""
    paths = {field.path for manifest in manifests for field in differences(manifest)}
    if paths := paths - {each.path for each in found if not each.generated}:
        left, right = ({f.path: f.observed for f in compared(m)} for m in manifests)
        for path in sorted(paths):
            if left.get(path) != right.get(path):
                yield Difference(path, left.get(path), right.get(path), False, observed=True)
