"""Shortens a long error to its most important part."""

from xpviz.core.diagnosis.errors import ParsedError, parse
from xpviz.core.objects.words import shortened

MAX_EXCERPT_LENGTH = 300
_MIN_VIOLATION_LENGTH = 20
# In the other forms the code is part of the sentence, or adds nothing to it.
_FORMS_WITH_CODE_PREFIX = ("aws", "azure", "json", "oauth")


def excerpt(message: str) -> str:
    error = parse(message)
    core = error_text(error)
    if len(core) > MAX_EXCERPT_LENGTH and error.violations[1:]:
        # Shorten each violation, so that every invalid field is still named.
        room = MAX_EXCERPT_LENGTH // len(error.violations)
        core = "; ".join(
            f"{field}: {shortened(text, max(room - len(field) - 4, _MIN_VIOLATION_LENGTH))}"
            for field, text in error.violations
        )
    elif len(core) > MAX_EXCERPT_LENGTH and not error.code:
        # Go wraps an error by putting words before it, so the reason is at the end.
        half = MAX_EXCERPT_LENGTH // 2
        return f"{shortened(core, half)} {core[1 - half :].split(' ', 1)[-1]}"
    return shortened(core, MAX_EXCERPT_LENGTH)


def error_text(error: ParsedError) -> str:
    """The error on one line, without its prefixes."""
    if error.form in _FORMS_WITH_CODE_PREFIX:
        return ": ".join(filter(None, (error.code, error.sentence)))
    if error.form == "sql":
        return f"{error.sentence} ({error.code})"
    if error.form == "http" and str(error.status) not in error.sentence:
        return f"HTTP {error.status}: {error.sentence}"
    return error.sentence
