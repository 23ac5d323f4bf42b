"""Each object is redacted once, as it comes in. No later code sees a secret value."""

import hmac
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson
from cachetools import LRUCache, cached

from xpviz.core.objects import names
from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.objects.fields import Manifest, mapping, strings
from xpviz.core.objects.ids import GroupKind
from xpviz.core.objects.words import word_set
from xpviz.core.redaction import managed_fields, randomness
from xpviz.core.redaction.commands import secret_arguments
from xpviz.core.redaction.keys import Meaning, is_credential, meaning_of
from xpviz.core.redaction.known_secrets import KnownSecrets, is_shared, spellings
from xpviz.core.redaction.literals import MASK, is_literal
from xpviz.core.redaction.readable import decoded, printable, unpack_errors
from xpviz.core.redaction.secrecy import (
    Secrecy,
    by_key_alone,
    hides,
    is_credential_kind,
    secrecy_of,
)
from xpviz.core.redaction.text import is_simple, mask_text

__all__ = ["EDITION", "MASK", "MAX_DEPTH", "Redactor"]

# Increase this when the rules hide more, so that stored data is redacted again.
EDITION = 2
MAX_DEPTH = 200

# Annotations that hold a copy of the object or a provider's private state.
_OPAQUE = frozenset({names.LAST_APPLIED, names.PROVIDER_META})
_KEPT_ON_SECRETS = (names.RESOURCE_NAME, names.DELETION_ATTEMPT)
# Selectors and references match on these values, so a key alone is no reason to hide one.
_LABELS = frozenset({"labels", "matchLabels", "nodeSelector"})
_JSON = regex(r'\s*+(?:\[\s*+)?\{\s*+"')
_SHORT = 200
# In characters. Long texts are cached because revisions repeat their Composition's templates.
_LONG_TEXT_CACHE_SIZE = 500_000
_MAX_SIMPLE = 8 * RECENT
# The JSON encoder refuses a number that does not fit in 64 bits.
_INT_LIMIT = 2**63
_SPECIAL_KEYS = _OPAQUE | _LABELS | word_set("managedFields data message connectionDetails args")

OPEN, PLAIN, SUSPECT, SECRET = Secrecy.OPEN, Secrecy.PLAIN, Secrecy.SUSPECT, Secrecy.SECRET

_Searched = tuple[str, tuple[str, ...]]
"""A redacted text, and the credentials that were found in it."""


def _size(searched: _Searched) -> int:
    return len(searched[0]) + sum(map(len, searched[1]))


@lru_cache(maxsize=4096)
def _ordinary_secrecy(key: str) -> Secrecy | None:
    """Return the secrecy of a value if its key alone decides that, or else None."""
    return by_key_alone(key) if key.isprintable() and key not in _SPECIAL_KEYS else None


def _is_nested(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict)


class Redactor:
    """Replaces each secret value with a short keyed digest, so that a change is still visible."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._masked: set[str] = set()
        self._identifiers: set[str] = set()
        """The masked values that may be a user or host name. Other objects may still show them."""
        self.secrets: dict[str, str] = {}
        """The values to hide in objects that are related to the last one, each with its mask."""
        self._simple: set[str] = set()
        """Recent strings that `is_simple` accepted. A lookup is faster than its patterns."""
        self._short_text = lru_cache(maxsize=2 * RECENT)(self._search)
        long_texts: LRUCache[Any, _Searched] = LRUCache(_LONG_TEXT_CACHE_SIZE, getsizeof=_size)
        self._long_text = cached(long_texts)(self._search)

    def redact(self, manifest: Manifest) -> Manifest:
        """Return a redacted copy, with a digest of `managedFields`. This is not thread-safe."""
        self._masked, self._identifiers, self.secrets = set(), set(), {}
        redacted = self._mapping(manifest, PLAIN, depth=0)
        if GroupKind.of(redacted) == names.SECRET and (metadata := mapping(redacted, "metadata")):
            annotations = mapping(metadata.pop("annotations", None))
            if kept := {key: annotations[key] for key in _KEPT_ON_SECRETS if key in annotations}:
                metadata["annotations"] = kept
        if self._masked:
            self._hide_repeats(redacted)
        if "managedFields" in mapping(manifest, "metadata") and (
            managers := managed_fields.digest(manifest, redacted)
        ):
            redacted["metadata"]["managedFields"] = managers
        return redacted

    def masks_of(self, values: Iterable[str]) -> dict[str, str]:
        return {each: self.digest(each) for value in values for each in spellings(value)}

    def _hide_repeats(self, redacted: Manifest) -> None:
        self.secrets = self.masks_of(filter(is_shared, self._masked - self._identifiers))
        if secrets := KnownSecrets(self.masks_of(self._masked)):
            for key in redacted.keys() - {"apiVersion", "kind", "metadata"}:
                redacted[key] = secrets.hide_in(redacted[key], key)
            if annotations := mapping(redacted, "metadata", "annotations"):
                annotations.update(secrets.hide_in(annotations))

    def digest(self, value: str) -> str:
        if not value or MASK.fullmatch(value):
            return value
        digest = hmac.digest(self._key, value.encode(errors="replace"), "sha256")
        return f"<redacted:{digest[:4].hex()}>"

    def _mask_field(self, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if not MASK.fullmatch(value := str(value)):
            self._masked.add(value)
            # An error may repeat just the password of a connection string.
            if ":" in value or "=" in value[:-2]:
                self._text(value, PLAIN)
        return self.digest(value)

    def _value(self, value: Any, secrecy: Secrecy, depth: int) -> Any:
        if depth > MAX_DEPTH:
            return f"<nested more than {MAX_DEPTH} deep>"
        if isinstance(value, str):
            return self._string(value, secrecy, depth)
        if isinstance(value, dict):
            return self._mapping(value, secrecy, depth + 1)
        if isinstance(value, list):
            return self._sequence(value, secrecy, depth + 1)
        # A small number is a count or a length.
        if secrecy >= SECRET and len(str(value)) > 3:
            return self._mask_field(value)
        return str(value) if isinstance(value, int) and abs(value) >= _INT_LIMIT else value

    def _string(self, value: str, secrecy: Secrecy, depth: int) -> str:
        if secrecy <= PLAIN and len(value) < _SHORT:
            if value in self._simple:
                return value
            if is_simple(value, secrecy):
                if len(self._simple) >= _MAX_SIMPLE:
                    self._simple.clear()
                self._simple.add(value)
                return value
        is_json = _JSON.match(value)
        if not (is_json and secrecy is SUSPECT) and hides(secrecy, value):
            return str(self._mask_field(value)) if is_literal(value) else printable(value)
        if is_json:
            with suppress(orjson.JSONDecodeError):
                return self._json(value, secrecy, depth)
        return self._text(value, SUSPECT if secrecy >= SUSPECT else min(secrecy, PLAIN))

    def _json(self, source: str, secrecy: Secrecy, depth: int) -> str:
        """Redact JSON in a string by its structure. Rewrite it only if it holds a secret."""
        parsed = orjson.loads(source)
        # Each level of JSON in a string parses the whole text again, so few levels are allowed.
        redacted = self._value(parsed, secrecy, depth + MAX_DEPTH // 8)
        if redacted == parsed:
            return printable(source)
        layout = orjson.OPT_INDENT_2 if "\n" in source.strip() else None
        return orjson.dumps(redacted, option=layout).decode()

    def _text(self, value: str, secrecy: Secrecy) -> str:
        search = self._short_text if len(value) < _SHORT else self._long_text
        masked, found = search(value, secrecy)
        self._masked.update(found)
        return masked

    def _search(self, value: str, secrecy: Secrecy) -> _Searched:
        found = []

        def mask(secret: str) -> str:
            masked = self.digest(secret) if is_literal(secret) else secret
            if masked != secret:
                found.append(secret)
            return masked

        return mask_text(printable(value), secrecy, mask), tuple(found)

    def _mapping(self, fields: Manifest, above: Secrecy, depth: int) -> Manifest:
        kind = fields.get("kind")
        plain = above <= PLAIN and not (kind and is_credential_kind(kind))
        redacted: Manifest = {}
        simple = self._simple
        for key, value in fields.items():
            # Most fields are a short string, a number or a map, under an ordinary key.
            if plain and (secrecy := _ordinary_secrecy(key)) is not None:
                form = type(value)
                if form is str and value in simple:
                    redacted[key] = value
                elif form is str and len(value) < _SHORT:
                    redacted[key] = self._string(value, secrecy, depth)
                elif form is dict and depth <= MAX_DEPTH:
                    redacted[key] = self._mapping(value, secrecy, depth + 1)
                elif form is bool or (form is int and abs(value) < _INT_LIMIT):
                    redacted[key] = value
                else:
                    redacted[key] = self._value(value, secrecy, depth)
            elif key == "managedFields":
                continue
            elif key in _OPAQUE:
                redacted[key] = self.digest(str(value))
            elif kind == "Secret" and key in ("data", "stringData"):
                redacted[key] = self._payload(value, encoded=key == "data")
            else:
                redacted[self._name(key, above)] = self._field(fields, key, above, depth)
        return redacted

    def _field(self, fields: Manifest, key: str, above: Secrecy, depth: int) -> Any:
        value = fields[key]
        if key == "message" and isinstance(value, str):
            return self._value(unpack_errors(value), PLAIN, depth)
        if key == "connectionDetails" and isinstance(value, list):
            # These values are written into a connection Secret.
            return [self._connection_detail(entry, depth + 1) for entry in value]
        if key in _LABELS and isinstance(value, dict):
            return {printable(k): self._label(k, v, depth + 1) for k, v in value.items()}
        if key == "args" and isinstance(value, list):
            command = " ".join(strings(fields, "command")[:1])
            return self._sequence(value, max(above, PLAIN), depth + 1, command.rpartition("/")[2])
        return self._value(value, secrecy_of(key, fields, above, _is_nested(value)), depth)

    def _name(self, key: str, above: Secrecy) -> str:
        """In a map from tokens to users, the keys are the secret."""
        secret = above >= SECRET and randomness.is_generated(key, 16)
        return self.digest(key) if secret else printable(key)

    def _label(self, key: str, value: Any, depth: int) -> Any:
        if isinstance(value, str) and is_credential(key) and randomness.is_random(value):
            return self._mask_field(value)
        return self._value(value, OPEN, depth)

    def _sequence(
        self, items: list[Any], secrecy: Secrecy, depth: int, program: str = ""
    ) -> list[Any]:
        redacted = [self._value(item, secrecy, depth) for item in items]
        if not items or type(items[0]) is dict:
            return redacted
        is_command = any(type(item) is str and item[:1] == "-" for item in items)
        if (is_command or len(items) > 2) and all(type(item) in (str, int) for item in items):
            words = list(map(str, redacted))
            for index, start in secret_arguments(words, program):
                if is_literal(secret := words[index][start:]):
                    redacted[index] = words[index][:start] + self._mask_field(secret)
        return redacted

    def _payload(self, payload: Any, encoded: bool) -> Any:
        if not isinstance(payload, dict):
            return self._mask_field(payload)
        for key, value in payload.items():
            values = {str(value)}
            if encoded and (text := decoded(str(value))):
                values.add(text)
            self._masked |= values
            if meaning_of(key) in (Meaning.IDENTIFIER, Meaning.DESCRIPTIVE):
                self._identifiers |= values
        return {printable(key): self._mask_field(value) for key, value in payload.items()}

    def _connection_detail(self, entry: Any, depth: int) -> Any:
        if isinstance(entry, dict) and "value" in entry:
            entry = {**entry, "value": self._mask_field(entry["value"])}
        return self._value(entry, PLAIN, depth)
