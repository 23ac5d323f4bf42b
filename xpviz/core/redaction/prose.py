"""Random values in prose, where no syntax connects them to a key."""

import re
from itertools import pairwise
from urllib.parse import unquote

from xpviz.core.objects.caching import regex
from xpviz.core.objects.words import word_set
from xpviz.core.redaction import randomness
from xpviz.core.redaction.keys import Meaning, is_credential, is_password, meaning_of
from xpviz.core.redaction.literals import Mask
from xpviz.core.redaction.readable import is_harmless
from xpviz.core.redaction.secrecy import Secrecy

# How many words may lie between a credential's word and a random value.
_NEAR = 10
_WINDOW = 200
# If no word for a credential is near, the minimum length of a whole value and of a word in prose.
_MIN_VALUE_LENGTH, _MIN_WORD = 16, 24

_PUBLIC = (
    r"-----BEGIN [A-Z0-9 ]{1,40}-----[^-]*+|<redacted:\w++>|arn:[^\s\"']++"
    r"|(?:ssh-\w{3,7}|ecdsa-sha2-\w{8}) AAAA\S++|authorization failure message: \S++"
    r"|(?:sha\d{1,3}|md5|h1)[:-][\w+/=]++|base64,\S++|/subscriptions/[^\s\"']++"
)
_PART = r"\w!@#$%^&*~+/?-"
_WORD = regex(rf"<redacted:\w++>|[{_PART}][.{_PART}]*+")
_CANDIDATE = regex(
    rf"(?<![{_PART}])(?:(?P<public>{_PUBLIC})|(?P<url>\w{{2,20}}+://[^\s\"'<]*+)"
    rf"|[.{_PART}]{{6,}}+(?:={{1,2}}(?![\w\"'\\${{<]))?)"
)
_LOWER = regex(r"[A-Z]?[a-z]{1,15}+\.?")
_NOT_A_WORD = regex(r"[A-Za-z]{3,}+(?:[\d_][\w-]*+|(?>(?:-\w++){2,})|-\w*\d)")
_CAPITALISED = regex(r"(?>(?:[A-Z][a-z]{3,}+[_-]?){1,4})\d{2,6}+")
_PASSWORD = regex(r"[\w-]{0,30}(?:password|passwd|passphrase)|pass|pwd", re.IGNORECASE)
# Brackets end a word, but a generated password may hold them.
_QUOTED = regex(r"(?<=[\"': ])[^\s\"':/.,={}\[\]<>\\]{12,100}+(?=[\"':\s]|\Z)")
_URL_PART = regex(r"[\w~%+-]++")
# For a service that only receives data, the address itself is the credential.
_RECEIVER = regex(
    r"hook|/integration(?:/|s/(?![\da-f]{8}))|/enqueue|\bping\b|heartbeat|/ingest|/push/|/notify/",
    re.IGNORECASE,
)
_URL_HINT = regex(
    r"hook|token|secret|key|auth|invite|trigger|ingest|collector|integration|notif|alert",
    re.IGNORECASE,
)
# These words are often followed by the name of an object, not by a credential.
_OBJECT_AT_END = regex(r"(?:\A|_)(?:secrets?|credentials?|auth)\Z", re.IGNORECASE)
_HAS_ID = regex(
    r"client|app|application|request|resource|zone|role|policy|rule|job|operation|instance",
    re.IGNORECASE,
)
_SHORT_FLAG = regex(r"-[A-Za-z]")
_PREFIXED_ID = regex(r"[a-z]{2,8}+[_-]")
_LINKING_WORDS = word_set("is was to of value provided given supplied now")


def mask_random_words(text: str, secrecy: Secrecy, mask: Mask) -> str:
    if secrecy > Secrecy.OPEN and ("(" in text or ")" in text):
        text = _QUOTED.sub(lambda found: _mask_bracketed(found, mask), text)
    pieces, done = [], 0
    for found in _CANDIDATE.finditer(text):
        if found["public"] or _LOWER.fullmatch(found[0]):
            continue
        word = found[0].rstrip(".?")
        if found["url"]:
            near = secrecy >= Secrecy.SUSPECT or any(map(_is_credential_word, _before(found)[-1:]))
            masked = _mask_url(word, near, mask)
        elif _is_secret(word, found, secrecy):
            masked = mask(word)
        else:
            continue
        pieces += [text[done : found.start()], masked]
        done = found.start() + len(word)
    return "".join([*pieces, text[done:]])


def _mask_bracketed(found: re.Match[str], mask: Mask) -> str:
    word = found[0]
    # Brackets around a word are not part of it.
    if not {"(", ")"}.intersection(word[1:-1]):
        return word
    near = randomness.is_random(word) and any(map(is_credential, _before(found) + _after(found)))
    return mask(word) if near or randomness.is_generated(word, _MIN_WORD) else word


def _is_secret(word: str, found: re.Match[str], secrecy: Secrecy) -> bool:
    random = randomness.is_random(word)
    if not random and not _NOT_A_WORD.fullmatch(word) and not randomness.is_unusual(word):
        return False
    before = _before(found)
    label, pair = "".join(before[-1:]), "_".join(before[-2:])
    is_name = meaning_of(pair) is Meaning.IDENTIFIER and not is_credential(label)
    if is_name or _HAS_ID.fullmatch(label):
        return False
    # Many ids are random strings of capitals and digits.
    if random and not (word.isalnum() and word.isupper()):
        if secrecy >= Secrecy.SUSPECT or any(map(_is_credential_word, before + _after(found))):
            return not is_harmless(word)
        in_sentence = found.string[found.start() - 1 : found.start()] == " "
        in_sentence = in_sentence and not _SHORT_FLAG.fullmatch(label)
        shortest = _MIN_WORD if in_sentence or _PREFIXED_ID.match(word) else _MIN_VALUE_LENGTH
        generated = secrecy > Secrecy.OPEN and randomness.is_generated(word, shortest)
        return generated and not is_harmless(word)
    return _is_labelled(word, found, secrecy, before)


def _is_labelled(word: str, found: re.Match[str], secrecy: Secrecy, before: list[str]) -> bool:
    """A weak password or a hex string could be a name, so its label must be closer to it."""
    label, pair = "".join(before[-1:]), "_".join(before[-2:])
    if len(word) >= 32 and word.isalnum() and randomness.is_hex(word) and label:
        is_labelled = _is_credential_word(label) and not _OBJECT_AT_END.search(label)
        return secrecy >= Secrecy.SUSPECT or is_labelled or _follows_credential(before[-8:])
    is_key = found.string.startswith((":", "="), found.end())
    if is_key or (is_credential(word) and not word[-1].isdigit()):
        return False
    if _PASSWORD.fullmatch(label):
        return "/" not in word and "." not in word
    if _CAPITALISED.fullmatch(word) and any(map(is_password, before + _after(found))):
        return True
    if len(label) > 40 or not is_credential(pair) or "/" in word or "." in word:
        return False
    names_object = _OBJECT_AT_END.match(label) and "client" not in pair.lower()
    return len(word) >= 12 and randomness.is_unusual(word) and not names_object


def _follows_credential(words: list[str]) -> bool:
    names = [*words, *map("_".join, pairwise(words))]
    named = (name for name in names if is_credential(name) and not _OBJECT_AT_END.search(name))
    return any(named) or any("client_secret" in name.lower() for name in names)


def _before(found: re.Match[str]) -> list[str]:
    """Return the words before a match on its line, without linking words such as `is`."""
    line = found.string[max(found.start() - _WINDOW, 0) : found.start()].rpartition("\n")[2]
    words: list[str] = _WORD.findall(line)
    while words and words[-1] in _LINKING_WORDS:
        words.pop()
    return words[-_NEAR:]


def _after(found: re.Match[str]) -> list[str]:
    line = found.string[found.end() : found.end() + _WINDOW].partition("\n")[0]
    return _WORD.findall(line)[:_NEAR]


def _is_credential_word(word: str) -> bool:
    suspect = meaning_of(word) is Meaning.SUSPECT and word.lower() != "code"
    return (suspect or is_credential(word)) and not randomness.is_random(word)


def _mask_url(url: str, near: bool, mask: Mask) -> str:
    """Hide the random parts of a webhook's address, but not those of a document's address."""
    path = url.find("/", url.find("://") + 3)
    # Azure's own API has a subscription's UUID in every address.
    is_hook = _RECEIVER.search(url) is not None and "/subscriptions/" not in url
    if path < 0 or not (near or is_hook or _URL_HINT.search(url)):
        return url

    def masked(part: re.Match[str]) -> str:
        hex_key = is_hook and len(part[0]) >= 32 and randomness.is_hex(part[0])
        return mask(part[0]) if hex_key or randomness.is_random(unquote(part[0])) else part[0]

    return url[:path] + _URL_PART.sub(masked, url[path:])
