"""Parses an error into its operation, code, field and sentence, and decides what it means.

Errors wrap each other, so one message may hold several codes. The most specific code decides, and
in a tie the innermost. The wording is used only if the codes are missing or too general.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from xpviz.core.diagnosis.errors import codes, forms, sentences, validation, wording
from xpviz.core.diagnosis.errors.forms import Form
from xpviz.core.diagnosis.errors.meanings import BROAD, CALLER_FAULTS, Meaning
from xpviz.core.diagnosis.errors.validation import Violation
from xpviz.core.diagnosis.patterns import clipped

__all__ = ["Meaning", "ParsedError", "parse"]

# Long enough for a Pod template that is printed as a Go struct.
_CLIP_LENGTH = 8000
_MAX_MATCHES = 20
_SDKS = ("aws", "azure", "google", "grpc", "sql")
_VENDORS = (*_SDKS, "json", "oauth")
# These say no more than an HTTP status, and Google also uses them for faults of the project.
_GENERIC_CODES = ("", "forbidden", "permissiondenied", "resourceexhausted")
_ACCOUNT_FAULTS = (Meaning.THROTTLED, Meaning.DISABLED, Meaning.POLICY, Meaning.QUOTA)
_RESOURCE_FAULTS = frozenset(Meaning) - CALLER_FAULTS


class ParsedError(NamedTuple):
    form: str
    """Such as `aws` or `grpc`. It is empty if the message is in no known form."""
    operation: str
    code: str
    status: int
    """The HTTP status, or 0."""
    field: str
    sentence: str
    violations: tuple[Violation, ...]
    meaning: Meaning
    certain: bool
    """True if a code gives the meaning, and False if the words suggest it."""

    @property
    def from_vendor(self) -> bool:
        """Whether the external system returned a code. Such a code takes priority over wording."""
        return self.form in _VENDORS and bool(self.code or self.status) and self.code != "Unknown"


class _Match(NamedTuple):
    form: Form
    match: re.Match[str]
    code: str
    status: int
    meaning: Meaning

    @property
    def rank(self) -> tuple[int, int]:
        code = codes.normalise(self.code)
        if code in ("", "unknown"):
            specific = 0
        elif self.meaning in BROAD:
            specific = 1
        elif self.form.name == "network":
            specific = 2
        else:
            specific = 3 if code in _GENERIC_CODES else 4
        return specific, self.match.start()

    @property
    def sentence(self) -> str:
        match = self.match
        text = match.groupdict().get("sentence", match.string[match.end() :])
        return sentences.vendor_sentence(text or "", self.form.name)


def parse(message: str) -> ParsedError:
    return _parse(clipped(message, _CLIP_LENGTH))


@lru_cache(maxsize=64)
def _parse(text: str) -> ParsedError:
    found = sorted(_find_codes(text), key=lambda each: each.rank, reverse=True)
    best = found[0] if found else None
    status = next((each.status for each in found if each.status), 0) or _http_status(text, best)
    form = best.form.name if best else "http" if status else ""
    if form == "json":
        form = next((each.form.name for each in found if each.form.name in _SDKS), form)
    code = best.code if best else ""
    sentence = next(filter(None, (each.sentence for each in found)), "")
    if not sentence:
        sentence = (sentences.in_body(text) if status else "") or sentences.unwrapped(text)
    violations = tuple(validation.violations(sentence))
    if violations:
        head = sentence.partition(" is invalid: ")
        about = f"{head[0]} is invalid: " if head[1] else ""
        sentence = about + "; ".join(map(str, violations))
    field = violations[0].field if violations else validation.field_in(sentence, text)
    meaning, certain = _meaning(found, status, sentence, text)
    operation = _operation(text)
    return ParsedError(form, operation, code, status, field, sentence, violations, meaning, certain)


def _find_codes(text: str) -> list[_Match]:
    found = [each for form in forms.FORMS if form.marker in text for each in _matches(form, text)]
    if any(
        each.code and each.form.name not in ("network", "grpc", "terraform", "helm")
        for each in found
    ):
        return found
    from_aws = "request id: " in text
    return found + [
        each
        for each in _matches(forms.BARE, text)
        if from_aws or each.meaning is not Meaning.UNKNOWN or each.code.endswith("Exception")
    ]


def _matches(form: Form, text: str) -> Iterator[_Match]:
    start = 0
    # The first Kubernetes match already contains the whole list of errors.
    for _ in range(1 if form.name == "kubernetes" else _MAX_MATCHES):
        if not (match := form.pattern.search(text, start)):
            return
        # The next one may be inside this one's sentence.
        start = match.start() + 1
        parts = match.groupdict()
        code = parts.get("code", form.code).strip()
        if form.name == "google" and code.isdigit():
            code = dict(enumerate(codes.GRPC)).get(int(code), "Unknown")
        yield _Match(form, match, code, int(parts.get("status", 0)), form.meaning(code))


def _http_status(text: str, best: _Match | None) -> int:
    # If there is a vendor's code, a number in the sentence is not taken as the HTTP status.
    from_sdk = best and best.form.name in _SDKS and best.code not in ("", "Unknown")
    found = forms.SDK_STATUS.search(text) or (None if from_sdk else forms.HTTP.search(text))
    return int(next(filter(None, found.groups()))) if found else 0


def _operation(text: str) -> str:
    # The last is the innermost: a call fails because the call for its credentials does.
    if named := [each.groups() for each in forms.OPERATION.finditer(text)]:
        return " ".join(filter(None, named[-1]))
    request = forms.REQUEST.search(text)
    return f"{request[1].upper()} {request[2].rstrip(':,')}" if request else ""


def _meaning(found: list[_Match], status: int, sentence: str, text: str) -> tuple[Meaning, bool]:
    code = codes.normalise(found[0].code) if found else ""
    meanings = (each.meaning for each in found if each.meaning is not Meaning.UNKNOWN)
    meaning = next(meanings, Meaning.UNKNOWN)
    known = meaning is not Meaning.UNKNOWN
    if not known:
        meaning = codes.of_status(status)
    if meaning is Meaning.UNREACHABLE and "no EC2 IMDS role found" in text:
        # The SDK asks the node for credentials only when it has been given none.
        return Meaning.UNAUTHENTICATED, False
    if meaning is Meaning.DISABLED and "API requires a quota project" in sentence:
        # A personal login falls back to Google's own project, where the API is disabled.
        return Meaning.UNAUTHENTICATED, False
    if meaning is Meaning.QUOTA and sentence.rstrip(".") == "Rate exceeded":
        return Meaning.THROTTLED, True
    if meaning in (Meaning.DENIED, Meaning.THROTTLED) and (not known or code in _GENERIC_CODES):
        guessed = wording.guess_meaning(sentence, _ACCOUNT_FAULTS) or meaning
        return guessed, guessed is meaning
    if meaning not in BROAD:
        return meaning, True
    if code not in ("", "unknown"):
        guessed = wording.guess_meaning(sentence, _RESOURCE_FAULTS) or meaning
        doubt = not known and wording.guess_meaning(sentence, CALLER_FAULTS)
        return guessed, guessed is meaning and not doubt
    guessed = wording.guess_meaning(text) or meaning
    return guessed, guessed is meaning and bool(status)
