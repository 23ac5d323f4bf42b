"""Credentials inside text: messages, command lines, configuration files and templates."""

import re

from xpviz.core.objects.caching import regex
from xpviz.core.redaction.assignments import mask_assignments
from xpviz.core.redaction.commands import mask_commands
from xpviz.core.redaction.embedded import mask_embedded_secrets
from xpviz.core.redaction.forms import mask_forms
from xpviz.core.redaction.literals import Mask
from xpviz.core.redaction.named import mask_named
from xpviz.core.redaction.prose import mask_random_words
from xpviz.core.redaction.readable import UNPACKED_LIMIT, decoded
from xpviz.core.redaction.secrecy import Secrecy

# Most values are a name, a UUID, a time, a kind, a digest, or a cloud's id.
_SIMPLE = regex(
    r"(?>(?:(?:[a-z0-9]{1,15}+|(?>(?:[A-Z][a-z]{2,15}+){1,6}))(?:[./-]|\Z))*)|[\d:.TZ-]++"
    r"|(?>(?:[A-Z]{0,4}+[a-z]{3,15}+){1,6})|(?:sha256:)?[0-9a-f]++|[a-z-]{1,15}-[0-9a-f]{17}"
    r"|(?:arn:|/subscriptions/|projects/)[\w:/.*-]++"
)
# One word that is too short for any known form. Only a key can show that it is a credential.
_SHORT_ID = regex(r"[a-z0-9]{1,23}+")
# Text without one of these has no credential's key, so the search for keys is skipped.
_HINT = regex(
    r"pass|pw|secret|token|key|cred|auth|dsn|psk|salt|pepper|kubeconfig|conn|dockerc|stringdata"
    r"|code|cookie|protected|session|jwt|bearer|pat\b|sas|sig|licen|hook|hmac|seed|pin\b|otp|community|pfx"
    r"|login|secure|sensitive|masked|noecho|private|phrase|mnemonic|header|ticket|activation"
    r"|nonce|netrc|userinfo|truststore|wallet|plaintext|encrypted|concealed|_wo\b"
    r"|(?:- |[\"'])-\w"
)
_BASE64 = regex(r"(?<![\w+/-])[A-Za-z0-9+/]{24,}+={0,2}+(?![\w+/=-])")
_WRAPPED_BASE64 = regex(r"(?>(?:[A-Za-z0-9+/]{60,}+\r?\n)+)[A-Za-z0-9+/]*+={0,2}+\s*+")
# Hiding one value can change how the text around it is parsed, so the search is repeated until
# nothing changes.
_MAX_ROUNDS = 4
_MAX_ENCODINGS = 3


def is_simple(value: str, secrecy: Secrecy) -> bool:
    """Whether the form of a value shows that it holds no credential, without a search."""
    if _SIMPLE.fullmatch(value):
        return not value.startswith(("xox", "hvs."))
    return secrecy < Secrecy.SUSPECT and _SHORT_ID.fullmatch(value) is not None


def mask_text(value: str, secrecy: Secrecy, mask: Mask, encodings: int = 0) -> str:
    if is_simple(value, secrecy):
        return value
    if _WRAPPED_BASE64.fullmatch(value) and decoded(joined := "".join(value.split())):
        return mask(value) if _holds_credential(joined, encodings) else value
    for _ in range(_MAX_ROUNDS):
        before, value = value, _mask_once(value, secrecy, mask, encodings)
        if value == before:
            break
    return value


def _mask_once(value: str, secrecy: Secrecy, mask: Mask, encodings: int) -> str:
    def encoded(found: re.Match[str]) -> str:
        return mask(found[0]) if _holds_credential(found[0], encodings) else found[0]

    hinted = secrecy >= Secrecy.SUSPECT or _HINT.search(value.lower())
    value = mask_embedded_secrets(value, mask)
    value = mask_forms(value, mask)
    if hinted:
        value = mask_assignments(value, max(secrecy, Secrecy.PLAIN), mask)
        value = mask_named(value, mask)
    value = mask_commands(value, mask)
    value = _BASE64.sub(encoded, value)
    return mask_random_words(value, secrecy, mask)


def _holds_credential(word: str, encodings: int) -> bool:
    """Whether base64 holds a credential, as an encoded kubeconfig or user data may."""
    if not (text := decoded(word)):
        return False
    if encodings >= _MAX_ENCODINGS or len(text) >= UNPACKED_LIMIT:
        return True
    return mask_text(text, Secrecy.PLAIN, lambda _: "", encodings + 1) != text
