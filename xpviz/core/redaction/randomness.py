"""Classifying a value by its characters: a name, a reference or a random string."""

from functools import lru_cache

from xpviz.core.objects.caching import RECENT, regex

# For each letter, those that often follow it in English words. A random pair fits 4 times in 10.
_FOLLOWERS = (
    "abcdfgiklmnprstuvwxyz baeijlnorsuy cacehiklorstuy dadegilmorsuy eabcdefgilmnpqrstuvwxy"
    " faefilortuy gaeghilnorsu haeilorstuy iabcdefgklmnoprstvxz jaeosu kaeisu ladeilopstuvy"
    " mabeimopsuy nacdefgiklmnoprstuvy oabcdfgiklmnoprstuvwxy paehiloprstuy qlu"
    " rabcdefgiklmnoprstuvy sacehiklnopqstuwy tacdehilmoprstuwy uabcdefgilmnprst vaeio waehinors"
    " xceipty yeimnopst zaeio"
)
_USUAL_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])
_EXAMINED_LENGTH = 200

_PIECE = regex(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_SEGMENT = regex(r"[A-Za-z0-9]++")
_TERM = regex(
    r"[Kk][038]s|[Vv]\d{1,2}(?:(?:alpha|beta)\d)?(?![a-z\d])|I[Pp]v[46]|O[Aa]uth2?|(?:To|From)?Base64|Sha(?:1|256|512)"
)
_LOWER_AFTER_DIGIT = regex(r"\d[a-z]")
_SYMBOL = regex(r"[!@#$%^&*~?+]")
_COMPLEX = regex(r"(?=.*\d)(?=.*[!@#$^&*])[\w!@#$^&*~+?-]++")
# Words and a number, as people make up passwords.
_NUMBERED = regex(r"(?>(?:[a-z]{3,}+[_.])+)[a-z]{4,}+\d{2,}+")
_UUID = regex(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}(?![\w-])")
_HEX = regex(rf"[0-9a-fA-F]{{16,}}+|{_UUID.pattern}")
_REFERENCE = regex(
    r"arn:[\w-]++:\S++|/(?i:subscriptions|providers)/\S++|(?:projects|alias)/[\w./@-]++"
    r"|(?:vault:|op://|ref\+\w++://|sm://|ssm:/)[\w./#-]++|\{\{resolve:\S++"
    r"|(?:~|\.\.?|/(?:etc|var|run|home|root|opt|tmp|mnt|usr|app|srv|vault|secrets?))/[\w./-]++"
    r"|(?>(?:(?:[\w.-]++:)?(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-\w++) AAAA[\w+/=]++[^\n]*+\n?)+)"
    r"|\d{4}-\d\d-\d\d[\dTZ:.+-]*+"
)
_ORDINARY = regex(
    r"[a-z]++(?>(?:-[a-z]++)*)-(?:[0-9a-f]{17}|[0-9a-f]{8})"  # An AWS id.
    r"|[\w.+-]++@(?>(?:[a-z0-9-]++\.)+)[a-z]{2,}+"
    r"|(?:[\w./:@-]*[@:])?(?:sha\d{1,3}|md5|h1)[:-][\w+/=]++"
    r"|[\w.-]*+/[\w./-]*\.[a-z]{2,4}|[\d.:/]++[A-Za-z]{0,3}|(?>(?:\d++[hms])+)"
    r"|(?:\$\.|\*\.|\^|%[sdvq!]|\.).*+|[a-z-]++\d?-\*|.*(?:://|\$[{(]|\{\{).*+"
)


def is_reference(value: str) -> bool:
    """Whether it is an ARN, a path, a time or a public key. These are never secret."""
    return _REFERENCE.fullmatch(value) is not None


def is_hex(value: str) -> bool:
    """Digests, commits and UUIDs look like this, and so do many keys."""
    return _HEX.fullmatch(value) is not None


def is_unusual(value: str) -> bool:
    """Whether it is unlike a word, a name or a setting: `Summer2024`, but not `db-x7k2p`."""
    return _is_unusual(value[:_EXAMINED_LENGTH])


def is_random(value: str) -> bool:
    """A stricter test than `is_unusual`. Error codes, ids and generated names do not pass it."""
    return _is_random(value[:_EXAMINED_LENGTH])


def is_generated(value: str, shortest: int) -> bool:
    """Whether it has mixed case, and is long and random or follows password complexity rules."""
    if len(value) < 8 or not _has_both_cases(value := value[:_EXAMINED_LENGTH]):
        return False
    if _COMPLEX.fullmatch(value):
        return _could_be_secret(value)
    long = len(value) >= (12 if _SYMBOL.search(value) else shortest)
    return long and _could_be_secret(value) and _oddness(value) >= 0.42


@lru_cache(maxsize=RECENT)
def _is_unusual(value: str) -> bool:
    if not _could_be_secret(value):
        return False
    if is_hex(value) or _UUID.match(value) or _is_random(value) or _NUMBERED.fullmatch(value):
        return True
    segments = _SEGMENT.findall(_TERM.sub("", value))
    if _SYMBOL.search(value):
        mixed = any(map(str.isdigit, value)) or _has_both_cases(value)
        return mixed or value[-1] == "!" or len(set(_SYMBOL.findall(value))) > 2
    if len(segments) == 1 and value.isalnum():
        digits = 1 if _has_both_cases(value) else 2
        ends_in_number = segments[0][-digits:].isdigit() and len(value) >= 8
        return ends_in_number or (len(value) >= 8 and _is_jumbled(segments[0], 0.3))
    if any(len(segment) >= 12 and _is_jumbled(segment, 0.3) for segment in segments):
        return True
    if _has_both_cases(value):
        numbered = value[-2:].isdigit() and len(value) >= 10 and "/" not in value
        return numbered or (len(value) >= 10 and _oddness(value) >= 0.4)
    # A licence key is groups of one length.
    grouped = len(segments) >= 3 and len(set(map(len, segments[1:]))) == 1
    return grouped and len(value) >= 14 and _oddness(value) >= 0.3


@lru_cache(maxsize=RECENT)
def _is_random(value: str) -> bool:
    if len(value) < 8 or not _could_be_secret(value) or is_hex(value):
        return False
    segments = _SEGMENT.findall(_TERM.sub("", value))
    if not _has_both_cases(value):
        if _SYMBOL.search(value) and any(map(str.isdigit, value)):
            return "/" not in value and ":" not in value
        if value.isalnum() and len(value) >= 12 and _oddness(value) >= 0.4:
            return True
        return any(len(s) >= 16 and not is_hex(s) and _oddness(s) >= 0.28 for s in segments)
    if _SYMBOL.search(value) and any(map(str.isdigit, value)):
        return True
    mixed = (segment for segment in segments if len(segment) >= 7 and _has_both_cases(segment))
    if any(_LOWER_AFTER_DIGIT.search(segment) or _oddness(segment) >= 0.4 for segment in mixed):
        return True
    if any(len(segment) >= 20 and _oddness(segment) >= 0.3 for segment in segments):
        return True
    return len(value) >= 16 and _oddness(value) >= 0.45


def _could_be_secret(value: str) -> bool:
    return (
        len(value) >= 6
        and len(value.split()) == 1
        and "<redacted:" not in value
        and not is_reference(value)
        and not _ORDINARY.fullmatch(value)
    )


def _is_jumbled(segment: str, oddness: float) -> bool:
    return _oddness(segment) >= oddness or (segment[-3:].isdigit() and not segment.isdigit())


def _has_both_cases(value: str) -> bool:
    return value != value.lower() and value != value.upper()


def _oddness(value: str) -> float:
    """Return the share of characters that words would not have: 0.1 in names, 0.6 at random."""
    pieces = _PIECE.findall(value)
    odd = 0
    for piece in pieces:
        if piece.isdigit():
            odd += 1
        else:
            word = piece.lower()
            pairs = (word[at : at + 2] for at in range(len(word) - 1))
            odd += (len(word) <= 2) + sum(pair not in _USUAL_PAIRS for pair in pairs)
    return odd / max(sum(map(len, pieces)), 1)
