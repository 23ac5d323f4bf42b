"""Reduces an error to the text that trees share. Causes with equal text are one problem."""

import re
from collections.abc import Container

from xpviz.core.diagnosis.errors import parse
from xpviz.core.diagnosis.excerpts import error_text, excerpt
from xpviz.core.diagnosis.patterns import clipped
from xpviz.core.objects.caching import regex
from xpviz.core.objects.words import HTTP_STATUS, shortened, without_volatile_parts
from xpviz.core.redaction import randomness
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.drafts import DraftNode

_HEAD, _TAIL = 130, 60
_MAX_TITLE_LENGTH = 200
_MIN_TOKEN_LENGTH = 8
BLANK = "…"

_QUOTED = regex(r"\"[^\"]*+\"|(?<!\w)'[^']*+'|`[^`]*+`|(?<!\w)\([^() ]++\)|<redacted:\w++>")
_NAMED = regex(r"(?<=\bnamespace )[a-z0-9-]++(?<!\bis)(?<!\bnot)|(?<=\bnamed )[\w.-]++")
# `orders` in "DBName orders is reserved", and in "database orders already exists".
_VALUE = regex(
    r"\b((?:(?>[A-Za-z]{0,40}?(?:[a-z][A-Z]|[A-Z]{2}[a-z]))[A-Za-z]*+|(?i:name|value|database"
    r"|role|user|table"
    r"|bucket|group|schema)) )(?!(?:that|which|name|value|parameter|field|it|and|or|also|already) )"
    r"[a-z][a-z_]*+(?= (?:is|was|must|cannot|does|has|already|contains|not)\b)"
)
_GROUP_OF_KIND = regex(r"(?<=[A-Za-z])\.[\w.]{1,253}+(?= \")")  # Ingress.networking.k8s.io "a"
_CAMEL_CASE = regex(r"[A-Za-z][a-z]++(?>(?:[A-Z][a-z]++)+)")
_CONSTANT = regex(r"[A-Z][A-Z_]++")
_TOKEN = regex(rf"(?P<status>{HTTP_STATUS})|[\w@][\w.:/@+=*-]*[\w/*]|\d")
_WORD = regex(
    r"[A-Za-z][A-Za-z_]*+"
    r"|[A-Z][A-Za-z]*+\d{0,2}(?>(?:[A-Z][a-z]++)*)"
    r"(?>(?:\.[A-Z][A-Za-z]++)*)"  # InvalidSubnet.Conflict
    r"|[a-z]++\d{0,2}:[A-Z][A-Za-z]++"  # s3:PutObject
    r"|(?:spec|metadata|status)(?>(?:\.[A-Za-z]++)+)"
    r"|(?:[a-z][A-Za-z]*+\.){2}(?:create|get|update|delete|list|use|[a-z]++[A-Z]\w++)"  # GCP's IAM
)
_BLANKS = regex(r"…(?>(?:[ ,.]*+…)*)\.?")


def title_of(cause: Cause) -> str:
    """Return a problem's title. Text with placeholders is replaced by this cause's real error."""
    source, _, shared = cause.problem.partition(": ")
    if BLANK not in cause.problem:
        return cause.problem
    if BLANK in source or not shared:
        return cause.statement
    example = cause.excerpt or excerpt((cause.plain or cause).evidence) or cause.statement
    return shortened(f"{source}: {example}", _MAX_TITLE_LENGTH)


def generalised(message: str, node: DraftNode) -> str:
    """Return an excerpt without names, ids and numbers, so that one fault has one text."""
    own = {node.id.name, *(ancestor.id.name for ancestor in node.ancestors)}
    if node.record:
        own.add(node.record.external_name)
    return without_names(message, own)


def without_names(message: str, own: Container[str]) -> str:
    """`own` has the object's own names, which are removed even if they look like words."""

    def keep_or_blank(token: re.Match[str]) -> str:
        word = token[0]
        is_word = _WORD.fullmatch(word) and word not in own and not _is_random(word)
        return word if token["status"] or is_word else BLANK

    text = _GROUP_OF_KIND.sub("", without_volatile_parts(clipped(error_text(parse(message)))))
    text = _QUOTED.sub(_blank_if_name, text)
    text = _TOKEN.sub(keep_or_blank, _VALUE.sub(rf"\1{BLANK}", _NAMED.sub(BLANK, text)))
    text = _BLANKS.sub(BLANK, text).rstrip(". ")
    # Two errors often start with the same long prefix, so keep the end too.
    if len(text) <= _HEAD + _TAIL:
        return text
    head = text[:_HEAD].rsplit(" ", 1)[0]
    tail = text[-_TAIL:].split(" ", 1)[-1]
    return _BLANKS.sub(BLANK, f"{head} … {tail}")


def _is_random(word: str) -> bool:
    """Whether it is a generated token. Short words are kept: they may be names like `pgsql`."""
    if len(word) < _MIN_TOKEN_LENGTH or not word.isalpha() or _CAMEL_CASE.fullmatch(word):
        return False
    return randomness.is_unusual(word)


def _blank_if_name(quoted: re.Match[str]) -> str:
    """Keep a quoted permission, field or quota, which is part of the error. Drop a name."""
    inner = quoted[0][1:-1]
    dotted = inner[:1].islower() and "." in inner and _WORD.fullmatch(inner)
    return inner if dotted or _CONSTANT.fullmatch(inner) else BLANK
