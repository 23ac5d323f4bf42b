"""Reducing the text of an error to a sentence that a person can read."""

import html
import re

from xpviz.core.objects.caching import regex

_WRAPPER = regex(
    r"(?:\[\{0 )?(?:(?:cannot|failed to|unable to|could not) [^:]{1,120}|[\w ]{1,30} failed"
    r"|pipeline step \"[^\"]*+\" returned a fatal result): (?=.{12})"
)
# Where an SDK's own additions start.
_END = regex(
    r"\s(?:status code: \d++, request id|Details:\s++\[|More details:|error details: |-{20}"
    r"|(?:Trace|Correlation) ID: |Request ?Id: ?[0-9a-f]{8}|Encoded authorization failure message"
    r"|\{\s*+RespMetadata|\[?\]\}\]|\[\]\}|\[\{\{\} |with [\w.\[\]\"-]++,\s++on "
    r"|on \S{1,200}\.tf line \d)"
    r"|: : File name: |(?<=\S)\. ?To avoid this error"
)
_IN_STRUCT = regex(r"Message_?: \"([^\n]++)")
_NOISE = regex(r",? (?:status code: \d+, )?request ?id: [\w-]+| \[\]\}\]|^\[\{0 ", re.IGNORECASE)
_ESCAPE = regex(r"\\++(?:u00([0-9a-f]{2})|([nrt])|(?=[\"']))")
_GOOGLE_REASON = regex(
    r"\s?, (?:[a-z]++(?>(?:[A-Z][a-z]++)+)|forbidden|invalid|conflict|required)\Z"
)
_IN_BODY = regex(
    r"\"(?:[Mm]essage|errorMessage|error_description|errorSummary|detail|error|errors)\": ?"
    r"\[?\"(.{3,2000}?)\"\s?[,}\]]"
)
_SOURCE_LOCATION = regex(r"(?:on|with|\d+:) |[├╵╷]")


def vendor_sentence(text: str, form: str) -> str:
    """The sentence at the start of `text`, which follows a code."""
    if form == "terraform":
        text = _diagnostic(f"Error: {text}")
    elif form == "grpc":
        text = text.rpartition(" desc = ")[2]
    end = _END.search(f" {text}")
    sentence = one_line(text[: end.start()] if end else text).rstrip(":,; ")
    if not sentence and (inner := _IN_STRUCT.search(text)):
        return one_line(inner[1].rstrip('",'))
    if form == "google":
        return in_body(sentence) or _GOOGLE_REASON.sub("", sentence)
    return html.unescape(sentence) if form == "aws" and "&quot;" in sentence else sentence


def unwrapped(message: str) -> str:
    """A message in no known form, on one line and without the prefixes that callers added."""
    core = " ".join((_diagnostic(message) or message).split())
    while wrapper := _WRAPPER.match(core):
        core = core[wrapper.end() :]
    return _NOISE.sub("", core)


def in_body(text: str) -> str:
    """The message in a JSON reply."""
    found = _IN_BODY.search(one_line(text))
    return found[1] if found else ""


def one_line(text: str) -> str:
    plain = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " " * bool(m[2]), text)
    return " ".join(plain.replace("│", " ").split())


def _diagnostic(message: str) -> str:
    """Terraform's `Error:` line, and the first line after it that is not a source location."""
    if "Error: " not in message:
        return ""
    lines = (line.strip("│ \t") for line in message.splitlines())
    title = next((line for line in lines if line.startswith("Error: ")), "")
    detail = next((line for line in lines if line and not _SOURCE_LOCATION.match(line)), "")
    joint = " " if title.endswith((".", ":")) else ": "
    return joint.join(filter(None, (title.removeprefix("Error: "), detail)))
