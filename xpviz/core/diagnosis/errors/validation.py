"""Which fields an error is about, and what is wrong with each."""

from itertools import pairwise
from typing import NamedTuple

from xpviz.core.objects.caching import regex
from xpviz.core.objects.words import shortened

_MAX_VALUE_LENGTH = 60


class Violation(NamedTuple):
    field: str
    text: str

    def __str__(self) -> str:
        return f"{self.field}: {self.text}"


_KUBERNETES = regex(
    r"(?<![^\s\[])(?P<field>(?:<nil>|[\w.])[\w./*-]{0,200}+"
    r"(?>(?:\[[^\]\s]{0,200}+\][\w./-]{0,200}+){0,9})): "
    r"(?=Required value|Invalid value|Unsupported value|Forbidden|Duplicate value|Too long|Too many"
    r"|Not found|field not declared in schema)"
)
_AWS = regex(
    r"(?:Value (?:'[^']{0,1000}+' |null |\[[^\]]{0,1000}+\] )?)?at '(?P<field>[^']{1,200}+)' "
    r"failed to satisfy constraint: (?:Member )?"
)
_AWS_CLIENT = regex(r"- (?P<text>[a-z][\w ]{1,60}+), \w++\.(?P<field>[\w.\[\]]{1,200}+)")
# Kubernetes prints the whole value, as a Go struct or as JSON, before it says what is wrong.
_STRUCT = regex(r"Invalid value: (?:\"?[{\[]|&?(?:map)?[\w.*\[\]]{1,100}+[{(])")
_STRUCT_END = regex(r"(?s:.*)[})\]]\"?: (?=[A-Za-z`])")
_LONG_VALUE = regex(rf"(?<=value: \")[^\"]{{{_MAX_VALUE_LENGTH},}}+")

_PATH = r"[A-Za-z][\w.\[\]/-]{0,200}+"
_QUOTED = rf"[\"'`]({_PATH})[\"'`]"
# Without quotes, only a word such as `DBName`, `max_size` or `spec.size` is taken for a field.
_IDENTIFIER = (
    r"\b(?=\w*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-z0-9][_.][a-z]))([A-Za-z]\w*+(?>(?:\.\w++)*))"
)
_NOUN = r"(?i:field|parameter|argument|attribute|property|variable)"
_FIELDS = [
    regex(pattern)
    for pattern in (
        rf"{_NOUN}(?: named| at| name|:)? {_QUOTED}",
        rf"(?:Invalid value (?:at|for)|Unknown name|value of) {_QUOTED}",
        rf"(?<!\S){_QUOTED}(?:: | )(?:required field|conflicts with|one of|all of|only one|must"
        r"|is required|cannot be)",
        r"\A([a-z][\w.]{0,200}+): no such field",
        rf"expected \"?({_PATH})\"? to (?:be|contain|match|have|not)",
        rf"(?:{_NOUN}:?|[Ii]nvalid value for) {_IDENTIFIER}",
        rf"(?:\A|[:.] |\b[Tt]he ){_IDENTIFIER}(?: \S{{1,100}})? (?:must|should|cannot|can't"
        rf"|is required"
        r"|is (?:not valid|invalid|immutable|not supported))",
    )
]
_TARGET = regex(r"(?:\"(?:field|target)\\*+\": ?|\bTarget=)\\*+\"([A-Za-z][\w.\[\]]{1,200}+)\\*+\"")


def violations(sentence: str) -> list[Violation]:
    """Split a list of validation errors into entries, and shorten their long values."""
    if "validation error" in sentence and (listed := list(_AWS_CLIENT.finditer(sentence))):
        return [Violation(entry["field"].rstrip("."), entry["text"]) for entry in listed]
    starts = list((_AWS if "failed to satisfy" in sentence else _KUBERNETES).finditer(sentence))
    found = (
        Violation(start["field"], _violation_text(sentence[start.end() : end and end.start()]))
        for start, end in pairwise([*starts, None])
        # An API server adds an entry with no field when it skips some checks.
        if start and (start["field"] != "<nil>" or len(starts) == 1)
    )
    return list(dict.fromkeys(found))


def field_in(sentence: str, message: str) -> str:
    """Some vendors name the field in the sentence, and others in a separate property."""
    head = sentence[:1000]
    named = (found for pattern in _FIELDS if (found := pattern.search(head)))
    found = next(named, None) or _TARGET.search(message)
    return found[1].rstrip(".") if found else ""


def _violation_text(text: str) -> str:
    text = text.partition(" && ")[0].rstrip(",; ")
    if _STRUCT.match(text):
        end = _STRUCT_END.match(text)
        text = text[end.end() :] if end else "Invalid value"
    for opening, closing in ("[]", "()"):
        if text.count(closing) > text.count(opening):
            text = text.removesuffix(closing)
    return _LONG_VALUE.sub(lambda value: shortened(value[0], _MAX_VALUE_LENGTH), text)
