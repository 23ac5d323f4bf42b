"""JSON and YAML inside a string, such as an IAM policy."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import orjson

from xpviz.core.fields.spelling import as_text
from xpviz.core.objects.caching import regex

# YAML is slow to parse, and this runs while objects are read.
_MAX_YAML_LENGTH = 20_000
_ALIAS = regex(r"(?:^|[\s\[{,])\*\w")
_ACCOUNT_ROOT = regex(r"arn:[\w-]+:iam::(\d{12}):root")


def parsed(value: Any) -> dict[str, Any] | list[Any] | None:
    """Return a map or a list, parsed from the value if that is a string. Otherwise return None."""
    if isinstance(value, str):
        source = unquote(value) if value[:3].upper() in ("%7B", "%5B") else value
        try:
            value = orjson.loads(source)
        except orjson.JSONDecodeError:
            value = _yaml(source)
    return value if isinstance(value, dict | list) else None


def _yaml(source: str) -> Any:
    # An alias can make a short text stand for a huge value.
    if "\n" not in source or len(source) > _MAX_YAML_LENGTH or _ALIAS.search(source):
        return None
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        return yaml.load(source, yaml.BaseLoader)
    return None


def is_policy(document: Any) -> bool:
    return isinstance(document, dict) and "Statement" in document


def normalised_policy(value: Any, key: str = "") -> Any:
    """Normalise an IAM policy. A value equals a list of that one value, and order is ignored."""
    if isinstance(value, dict):
        if key.endswith("Principal") and value in ({"AWS": "*"}, {"AWS": ["*"]}):
            return "*"
        # AWS adds a Version and an Id to a policy that has none.
        skipped = () if key else ("Version", "Id")
        return frozenset(
            (name.lower(), normalised_policy(item, name))
            for name, item in value.items()
            if item not in ("", [], {}, None) and name not in skipped
        )
    if isinstance(value, list):
        items = frozenset(normalised_policy(item, key) for item in value)
        return next(iter(items)) if len(items) == 1 else items
    word = as_text(value)
    if key == "AWS" and (account := _ACCOUNT_ROOT.fullmatch(word)):
        return account[1]
    return word.lower() if key.endswith("Action") else word
