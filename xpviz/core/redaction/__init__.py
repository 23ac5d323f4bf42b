"""Redaction happens once, here, as an object comes in. Nothing downstream sees a secret value."""

import base64
import hmac
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from xpviz.core import names
from xpviz.core.fields import Manifest, mapping
from xpviz.core.ids import GroupKind
from xpviz.core.redaction.echoes import Echoes
from xpviz.core.redaction.keys import holds_secret, is_credential_flag, may_hold_secret
from xpviz.core.redaction.literals import is_literal
from xpviz.core.redaction.readable import printable, unpack_errors
from xpviz.core.redaction.text import mask_text

MASK = re.compile(r"<redacted:[0-9a-f]{8}>")
MAX_DEPTH = 200

# Annotations that hold a copy of the object or a provider's private state.
_OPAQUE = frozenset(
    {"kubectl.kubernetes.io/last-applied-configuration", "upjet.crossplane.io/provider-meta"}
)
_KEPT_ON_SECRETS = (names.RESOURCE_NAME, names.DELETION_ATTEMPT)
# Selectors and references join on these, so what their keys suggest does not count.
_LABELS = frozenset({"labels", "matchLabels", "nodeSelector"})
_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_SHORT = 200
_SPECIAL_KEYS = {*_OPAQUE, "managedFields", "data", "stringData", "message"}
_SPECIAL_PARENTS = {*_LABELS, "connectionDetails"}


@lru_cache(maxsize=8192)
def _is_ordinary(key: str) -> bool:
    return key.isprintable() and key not in _SPECIAL_KEYS and not may_hold_secret(key)


class Redactor:
    """Replaces each secret value by a short keyed digest: a change shows, the value does not."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._masked: set[str] = set()
        self._echoes = Echoes(self._digest)
        self._short_text = lru_cache(maxsize=8192)(self._text)

    def redact(self, manifest: Manifest) -> Manifest:
        """A redacted copy, without `managedFields`. Not thread-safe."""
        self._masked.clear()
        redacted = self._mapping(manifest, secret=False, depth=0)
        if GroupKind.of(redacted) == names.SECRET and (metadata := mapping(redacted, "metadata")):
            annotations = mapping(metadata.pop("annotations", None))
            if kept := {key: annotations[key] for key in _KEPT_ON_SECRETS if key in annotations}:
                metadata["annotations"] = kept
        self._echoes.mask(redacted, self._masked)
        return redacted

    def _digest(self, value: str) -> str:
        if not value or MASK.fullmatch(value):
            return value
        digest = hmac.digest(self._key, value.encode(errors="replace"), "sha256")
        return f"<redacted:{digest[:4].hex()}>"

    def _mask(self, value: str) -> str:
        return self._digest(value) if is_literal(value) else value

    def _mask_field(self, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if not MASK.fullmatch(value := str(value)):
            self._masked.add(value)
        return self._digest(value)

    def _value(self, value: Any, secret: bool, depth: int) -> Any:
        if depth > MAX_DEPTH:
            return f"<nested more than {MAX_DEPTH} deep>"
        if isinstance(value, str):
            return self._string(value, secret, depth)
        if isinstance(value, dict):
            return self._mapping(value, secret, depth + 1)
        if isinstance(value, list):
            return self._sequence(value, secret, depth + 1)
        if secret:
            return self._mask_field(value)
        # The JSON encoder refuses what does not fit 64 bits.
        return str(value) if isinstance(value, int) and value.bit_length() > 63 else value

    def _string(self, value: str, secret: bool, depth: int) -> str:
        if secret:
            return str(self._mask_field(value)) if is_literal(value) else printable(value)
        if _JSON.match(value):
            with suppress(orjson.JSONDecodeError):
                return self._json(value, depth)
        return self._short_text(value) if len(value) < _SHORT else self._text(value)

    def _json(self, source: str, depth: int) -> str:
        """JSON in a string is judged by its structure, and rewritten only if it holds a secret."""
        parsed = orjson.loads(source)
        # Each level of quoting reads the whole text again, so few are allowed.
        redacted = self._value(parsed, False, depth + MAX_DEPTH // 8)
        if redacted == parsed:
            return printable(source)
        layout = orjson.OPT_INDENT_2 if "\n" in source.strip() else None
        return orjson.dumps(redacted, option=layout).decode()

    def _text(self, value: str) -> str:
        return mask_text(printable(value), self._mask)

    def _mapping(self, fields: Manifest, secret: bool, depth: int) -> Manifest:
        is_secret = fields.get("kind") == "Secret"
        plain, short_text = not secret, self._short_text
        redacted: Manifest = {}
        for key, value in fields.items():
            # Most fields are a short string, a number or a section, under a key that says nothing.
            ordinary = plain and _is_ordinary(key)
            if ordinary and type(value) is str and len(value) < _SHORT and "{" not in value:
                redacted[key] = short_text(value)
            elif ordinary and isinstance(value, int) and value.bit_length() < 64:
                redacted[key] = value
            elif ordinary and key not in _SPECIAL_PARENTS:
                redacted[key] = self._value(value, False, depth)
            elif key == "managedFields":
                continue
            elif key in _OPAQUE:
                redacted[key] = self._digest(str(value))
            elif is_secret and key in ("data", "stringData"):
                redacted[key] = self._payload(value, encoded=key == "data")
            elif key == "message" and isinstance(value, str):
                redacted[key] = self._value(unpack_errors(value), secret, depth)
            elif key == "connectionDetails" and isinstance(value, list):
                # These values are written into a connection Secret.
                redacted[key] = [self._connection_detail(entry, depth + 1) for entry in value]
            elif key in _LABELS and isinstance(value, dict):
                redacted[key] = {
                    printable(k): self._value(v, False, depth + 1) for k, v in value.items()
                }
            else:
                holds = holds_secret(fields, key, secret)
                redacted[printable(key)] = self._value(value, holds, depth)
        return redacted

    def _sequence(self, items: list[Any], secret: bool, depth: int) -> list[Any]:
        redacted, after_flag = [], False
        for item in items:
            is_flag = isinstance(item, str) and item.startswith("--")
            redacted.append(self._value(item, secret or (after_flag and not is_flag), depth))
            after_flag = is_flag and is_credential_flag(item)
        return redacted

    def _payload(self, payload: Any, encoded: bool) -> Any:
        if not isinstance(payload, dict):
            return self._mask_field(payload)
        for value in payload.values() if encoded else ():
            with suppress(ValueError, TypeError):
                self._masked.add(base64.b64decode(value, validate=True).decode())
        return {printable(key): self._mask_field(value) for key, value in payload.items()}

    def _connection_detail(self, entry: Any, depth: int) -> Any:
        if isinstance(entry, dict) and "value" in entry:
            entry = {**entry, "value": self._mask_field(entry["value"])}
        return self._value(entry, False, depth)
