"""How secret a field is, from its key, siblings and parent keys. It applies to data and text."""

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any

from xpviz.core.objects.caching import RECENT, regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.keys import (
    Meaning,
    is_credential,
    last_word,
    meaning_of,
    names_object,
    words_of,
)


class Secrecy(IntEnum):
    OPEN = 0
    """An id or a name. It is hidden only if it has the known format of a credential."""
    PLAIN = 1
    """A long random value is hidden as well."""
    OWN = 2
    """Like PLAIN, except for the payload. These are the fields of a kind such as APIKey."""
    SUSPECT = 3
    """A value is hidden unless it looks like a word, a name or a setting."""
    SECRET = 4
    """Every value is hidden, except the names and settings in a section."""
    PAYLOAD = 5
    """Like SECRET, but the user chose the keys below, so they say nothing about their values."""


_OWN_SECTIONS = ("spec", "status", "forProvider", "initProvider", "atProvider")
_PAYLOAD_WORDS = ("value", "data", "json", "content", "payload", "text", "plaintext", "result")
_VALUE_WORDS = frozenset(
    ("value", "values", "val", "default", "content", "contents", "text", "transforms")
)
_NAME_WORDS = frozenset(
    ("name", "key", "k", "path", "variable", "var", "header", "parameter", "env")
)
_MARKS = frozenset(("sensitive", "secret", "secure", "secured", "masked", "echo", "encrypted"))
_SECRET_TYPE = regex(
    r"(?:secure|secret|password|sensitive|encrypted|masked|concealed)[_-]?(?:string|text|object)?",
    re.IGNORECASE,
)
_COOKIE = regex(r"[\w.-]++=([^\s;]++); ")
_CONSTANT = regex(r"[A-Z]++(?>(?:_[A-Z]++)+)|CUSTOM|JWT")
# If one of these is a sibling, `key` names a tag, a label or a file.
_KEYS_NAME = ("operator", "value", "bucket", "bucketRef")
# If one of these is a sibling, `key` may select an entry. Otherwise it is a secret key.
_KEYS_SELECT = ("name", "secretName", "path")
# If one of these is a sibling, `secretKey` names an entry of a Secret.
_FILLS_SECRET = ("remoteRef", "responseJQ", "secretRef", "secretName", "responsePath", "objectName")
# A name and value pair has few fields. Searching a large map for each value would be quadratic.
_MAX_SIBLINGS = 20


def hides(secrecy: Secrecy, value: str) -> bool:
    """Whether a value is hidden whole."""
    if secrecy >= Secrecy.SECRET:
        return not randomness.is_reference(value)
    if secrecy is not Secrecy.SUSPECT:
        return False
    cookie = _COOKIE.match(value)
    return randomness.is_unusual(cookie[1] if cookie else value.strip())


@lru_cache(maxsize=4 * RECENT)
def by_key_alone(key: str) -> Secrecy | None:
    """Return the secrecy of a field outside a secret section. None if its siblings matter."""
    if _holds_value(key) or key == "stringData" or words_of(key)[-2:] == ("secret", "id"):
        return None
    meaning = meaning_of(key)
    if meaning is Meaning.IDENTIFIER:
        return Secrecy.OPEN
    return Secrecy.PLAIN if meaning in (Meaning.PLAIN, Meaning.DESCRIPTIVE) else None


def secrecy_of(key: str, siblings: Mapping[str, Any], above: Secrecy, nested: bool) -> Secrecy:
    """`nested` says that the field is a section or a list of sections."""
    meaning, words = meaning_of(key), words_of(key)
    if key == "stringData":
        return Secrecy.PAYLOAD
    if above is Secrecy.OWN or (above < Secrecy.OWN and is_credential_kind(siblings.get("kind"))):
        if key in _OWN_SECTIONS:
            return Secrecy.OWN
        # A list is the mapping of an ExternalSecret, and not a payload.
        if last_word(key) in _PAYLOAD_WORDS and not isinstance(siblings.get(key), list):
            return Secrecy.PAYLOAD
        above = Secrecy.PLAIN
    if above is Secrecy.PAYLOAD and last_word(key) not in ("name", "ref", "namespace"):
        return Secrecy.SECRET if nested else above
    if meaning is Meaning.CREDENTIAL:
        return _of_credential(key, siblings, above, nested)
    if words[-2:] == ("secret", "id") and _has_any(siblings, ("roleId", "role_id")):
        return Secrecy.SECRET
    # A patch's transform can hold a value in its patterns, or in a format with no `%` verb.
    if key in ("patterns", "literals") or (key == "fmt" and "%" not in str(siblings.get(key))):
        return max(above, Secrecy.PLAIN)
    if key in ("code", "Code") and _has_any(siblings, ("message", "Message")):
        return Secrecy.OPEN
    if meaning is Meaning.IDENTIFIER:
        if names_object(key) and (nested or above >= Secrecy.SECRET or key == "users"):
            return min(above, Secrecy.SUSPECT)
        return Secrecy.OPEN
    if _holds_value(key):
        own = Secrecy.SUSPECT if meaning is Meaning.SUSPECT else Secrecy.PLAIN
        return max(above, own, _of_pair(siblings))
    if key == "key":
        return _of_bare_key(siblings, above)
    if meaning in (Meaning.DESCRIPTIVE, Meaning.ABOUT) or last_word(key) == "keys":
        hinted = above >= Secrecy.SECRET or meaning is not Meaning.DESCRIPTIVE
        return Secrecy.SUSPECT if hinted else Secrecy.PLAIN
    if meaning is Meaning.SUSPECT:
        return max(above, Secrecy.SUSPECT)
    return max(above, Secrecy.PLAIN)


def is_credential_kind(kind: Any) -> bool:
    """It may be a Kubernetes or a Terraform kind: `SecretVersion`, `azurerm_key_vault_secret`."""
    return isinstance(kind, str) and _is_credential_kind(kind)


@lru_cache(maxsize=2048)
def _is_credential_kind(kind: str) -> bool:
    words = [word for word in words_of(kind) if word not in ("version", "v")]
    if words[-2:] == ["connection", "details"]:
        return True
    return is_credential("_".join(word for word in words[-3:] if word not in ("item", "entry")))


def _of_credential(key: str, siblings: Mapping[str, Any], above: Secrecy, nested: bool) -> Secrecy:
    words, value = words_of(key), siblings.get(key)
    is_auth = words[-1].endswith(("auth", "authorization"))
    if words[-2:] == ("secret", "key") and _has_any(siblings, _FILLS_SECRET):
        return Secrecy.SUSPECT
    if not nested:
        # `authorization: AWS_IAM` is a setting.
        is_setting = (
            is_auth and key[0].islower() and isinstance(value, str) and _CONSTANT.fullmatch(value)
        )
        return Secrecy.SUSPECT if is_setting else Secrecy.SECRET
    if words[-1] in ("passwords", "variables", "env", "environment", "vars"):
        return Secrecy.PAYLOAD
    # An `auth` section is mostly settings, and so is a `passwordGenerator`.
    is_about = "password" in words[:-1] and words[-1] not in ("data", "value", "values")
    return max(above, Secrecy.SUSPECT) if is_auth or is_about else Secrecy.SECRET


def _of_bare_key(siblings: Mapping[str, Any], above: Secrecy) -> Secrecy:
    if above is Secrecy.OPEN or _has_any(siblings, _KEYS_NAME):
        return min(above, Secrecy.PLAIN)
    alone = not _has_any(siblings, _KEYS_SELECT)
    return Secrecy.SECRET if alone and above >= Secrecy.SECRET else Secrecy.SUSPECT


def _has_any(siblings: Mapping[str, Any], keys: tuple[str, ...]) -> bool:
    return any(key in siblings for key in keys)


def _holds_value(key: str) -> bool:
    return key == "v" or last_word(key) in _VALUE_WORDS


def _of_pair(siblings: Mapping[str, Any]) -> Secrecy:
    """An `env` entry, a Helm `set`, a patch or a Terraform variable: one field names the other."""
    if len(siblings) > _MAX_SIBLINGS or "operator" in siblings:
        return Secrecy.PLAIN
    if any(_marks_secret(field, value) for field, value in siblings.items()):
        return Secrecy.SECRET
    named = (
        _of_name(name)
        for field, name in siblings.items()
        if isinstance(name, str) and last_word(field) in _NAME_WORDS
    )
    return max(named, default=Secrecy.PLAIN)


def _marks_secret(field: str, value: Any) -> bool:
    """`sensitive: true`, or `type: SecureString`."""
    if last_word(field) in ("type", "visibility"):
        return isinstance(value, str) and _SECRET_TYPE.fullmatch(value) is not None
    is_mark = last_word(field) in _MARKS or words_of(field) == ("write", "only")
    return is_mark and value in (True, "true")


def _of_name(name: str) -> Secrecy:
    if "stringData" in name:
        return Secrecy.SECRET
    meaning = meaning_of(name)
    if meaning is Meaning.CREDENTIAL:
        return Secrecy.SECRET
    if meaning is Meaning.IDENTIFIER:
        return Secrecy.OPEN
    return Secrecy.SUSPECT if meaning in (Meaning.SUSPECT, Meaning.ABOUT) else Secrecy.PLAIN
