"""Trees, nodes, causes and typed columns as stored JSON. Their dataclasses are the schema.

pydantic reads them. orjson writes the same JSON as pydantic would, in two thirds of the time.
Stored rows outlive releases, so a field is never renamed and a new field has a default. A node's
fields are left out if they have their default, so a default is never changed.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache, lru_cache
from hashlib import blake2b
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from xpviz.core.objects.caching import RECENT
from xpviz.core.objects.words import without_volatile_parts
from xpviz.core.tree.causes import COUNTING, Cause
from xpviz.core.tree.tree import Node, Tree

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Value = TypeVar("Value")

_adapters: dict[type, "TypeAdapter[Any]"] = {}
_DEFAULTS = {field.name: field.default for field in fields(Node)}
_values_of = attrgetter(*_DEFAULTS)


def _adapter(cls: type[Value]) -> "TypeAdapter[Value]":
    """Import pydantic late: it is slow to import, and a first sync may decode nothing."""
    if cls not in _adapters:
        from pydantic import TypeAdapter

        _adapters[cls] = TypeAdapter(cls)
    return _adapters[cls]


def decode(cls: type[Value], data: str) -> Value:
    # `validate_json` would fill a cache of 16,384 strings, which looks like a leak for an hour.
    return _adapter(cls).validate_python(orjson.loads(data))


def decode_valid_parts(cls: type[Value], data: str) -> Value | None:
    """Leave out the invalid items of a list, or keys of an object. None if that is not enough."""
    from pydantic import ValidationError

    with suppress(ValueError):
        stored = orjson.loads(data)
        try:
            return _adapter(cls).validate_python(stored)
        except ValidationError as error:
            invalid = {part for each in error.errors() for part in each["loc"][:1]}
        if isinstance(stored, dict):
            stored = {key: value for key, value in stored.items() if key not in invalid}
        elif isinstance(stored, list):
            stored = [item for index, item in enumerate(stored) if index not in invalid]
        return _adapter(cls).validate_python(stored)
    return None


def as_json(value: Any) -> Any:
    """A value as lists and dicts. A field whose default is None is left out while it is None."""
    if isinstance(value, list | tuple):
        return [each if isinstance(each, str) else as_json(each) for each in value]
    if not is_dataclass(value):
        return value
    return {
        key: as_json(inner)
        for name, key, required in _keys(value.__class__)
        if (inner := getattr(value, name)) is not None or required
    }


@cache
def _keys(cls: Any) -> list[tuple[str, str, bool]]:
    """Each field's name, its key, and whether it is always written. `from_` is stored as `from`."""
    return [(f.name, f.name.removesuffix("_"), f.default is not None) for f in fields(cls)]


def decode_node(data: str) -> Node:
    return decode(Node, data)


def decode_cause(data: str) -> Cause:
    return decode(Cause, data)


def decode_tree(data: str, dependencies: bool = True) -> Tree:
    """Also reads a verdict, which is stored as a tree without its nodes.

    A tree with causes or warnings always has its dependencies, because masking needs them.
    """
    parts = {"nodes": ()} | orjson.loads(data)
    if not (dependencies or parts.get("causes") or parts.get("warnings")):
        parts["dependencies"] = ()
    return _adapter(Tree).validate_python(parts)


def encode(value: object) -> str:
    return orjson.dumps(value, default=list).decode()


def encode_node(node: Node) -> str:
    pairs = zip(_DEFAULTS.items(), _values_of(node), strict=True)
    return encode({name: value for (name, default), value in pairs if value != default})


_encode_node_cached = lru_cache(maxsize=RECENT)(encode_node)


def encode_dependencies(tree: Tree) -> str:
    """Healthy dependencies are cached, as many trees share them. Others can have long errors."""
    nodes = [_encode_node_cached(n) if n.health.fine else encode_node(n) for n in tree.dependencies]
    return f"[{','.join(nodes)}]"


def encode_verdict(tree: Tree) -> str:
    return encode({"causes": tree.causes, "warnings": tree.warnings})


def encode_tree(tree: Tree, nodes: Iterable[str] | None = None) -> str:
    """Pass `nodes` if the tree's members are already encoded."""
    members = ",".join(map(encode_node, tree.nodes) if nodes is None else nodes)
    verdict = encode_verdict(tree).removeprefix("{")
    return f'{{"nodes":[{members}],"dependencies":{encode_dependencies(tree)},{verdict}'


def digest(content: str | bytes) -> str:
    return blake2b(
        content.encode() if isinstance(content, str) else content, digest_size=8
    ).hexdigest()


def verdict_digest(tree: Tree) -> str:
    """The same for two verdicts that differ only in times, counts and request ids."""
    causes = list(map(_without_volatile_fields, (*tree.causes, *tree.warnings)))
    return digest(encode((tree.health, len(tree.causes), causes)))


def _without_volatile_fields(cause: Cause) -> Cause:
    if cause.usual:
        cause = replace(cause, usual=())
    if cause.hints:
        # A hint's evidence can count restarts, and a hint about a change includes its age.
        advice = cause.with_hints(hint for hint in cause.hints if not hint.change).advice
        cause = replace(cause.with_hints(()), advice=advice)
    if cause.category in COUNTING:
        return replace(cause, since=None, excerpt="", evidence="", statement="")
    return replace(cause, since=None, excerpt="", evidence=without_volatile_parts(cause.evidence))
