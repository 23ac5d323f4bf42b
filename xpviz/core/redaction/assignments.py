"""Values in text that have a secret key: `password=…`, `token: …`, and all under `secrets:`."""

import re
from collections import defaultdict
from collections.abc import Iterator

from xpviz.core.objects.caching import regex
from xpviz.core.redaction import randomness
from xpviz.core.redaction.commands import secret_arguments
from xpviz.core.redaction.keys import Meaning, is_credential, is_password, meaning_of
from xpviz.core.redaction.literals import (
    QUOTED,
    Mask,
    is_literal,
    is_remark,
    mask_literal,
    unquoted,
)
from xpviz.core.redaction.outline import Field, Section, outline
from xpviz.core.redaction.secrecy import (
    Secrecy,
    by_key_alone,
    hides,
    is_credential_kind,
    secrecy_of,
)

Span = tuple[int, int]

# What may come before an opening quote: a string prefix, an encoder or an API server's error.
_QUOTED_VALUE = regex(
    r"(?:[bfr]|[\w.]{0,30}(?:encode|b64|sensitive|[sS]tr|[sS]ecretStr)\w{0,9}\((?:null, |b)?"
    r"|(?:Invalid|Unsupported) value: "
    # A type, as Python, KCL, YAML, Go's diffs and CUE write it.
    r"|(?:str|string)\?? = |!!\w++ |&[\w-]++ |&|\(\*?string\) (?:\(len=\d++\) )?|string \| \*|\*"
    rf")?({QUOTED})"
)
_WORD = r"[\"']?[^\s\"',;&]"
_VALUE = regex(rf"{_WORD}++")
# Only the first characters of a value are examined, which limits the work for each key.
_VALUE_START = regex(rf"{_WORD}{{1,200}}+")
_REST_OF_LINE = regex(r"[^\r\n]*+")
_UNBROKEN = regex(r"\S*+")
_INDENTED = regex(r"\r?\n([ \t]*+)([^\r\n]*+)")
_PHRASE = regex(r"(?>(?:[\w!?.]{1,20}+ ){2,12})[\w!?.]{1,20}+")
_ANCHORED = regex(r"(?<=: )&[\w-]{1,80}+ ([^\s{|>]\S{0,500}+)")
_HEREDOC = regex(r"<<[-~]?[\"']?([A-Z_]{2,20})[\"']?\r?(?=\n)")
_CODE = regex(
    r"[{\[]|<redacted:|<[\w -]*+(?:>|\Z)|\*++\W*+\Z|\$\{|\$\([\w./-]*+(?:\)|\Z)"
    r"|\$[A-Za-z_]\w*+[.\[]"
    r"|\((?:[a-z_.$]++[).(\[]?|\Z|\()(?![A-Z\d])|(?:var|local|data|module|each|oxr|params?|process\.env|os\.environ)\."
    r"|_?[a-z_]++[.\w]*?(?:\(\)?\Z|[(\[](?:[a-z_.$]++[.()\[\]]|[a-z_]*+\Z|\d\]))"
    r"|[A-Z][A-Za-z]++(?>(?:\.[a-z0-9-]++){2,})\Z"  # A kind with its group.
    r"|(?:random_\w++|aws_\w++|azurerm_\w++|google_\w++)\.\w++\."
)
_ITEM = regex(
    r"\"([^\"\n]{0,500}+)\"|'([^'\n]{0,500}+)'|[|>][-+]?\r?\n *+([^\r\n]{1,500}+)"
    r"|((?>(?:[^\r\n,\]]|,\S|\](?=\S)){0,500}))"
)
_EXPRESSION = regex(
    r"(?:\[|[=!]= ?)\"[^\"\n]*+\"|(?P<offered>(?:[,?:]|\$[\w.]++|\belse|\bor) )?"
    r"(?P<literal>\"[^\"\n]++\"|'[^'\n]++')|[(){};\n]|,(?! [\"'])"
)
_LOOKUP = regex(r"\(?(?:index|lookup|dig|pluck|get[A-Z]\w*+|get |include|join|replace|split)")
_NAME_OR_PATH = regex(r"/.*|[a-z0-9]++(?>(?:[-/._][a-z0-9]++)+)\.?")


def mask_assignments(text: str, above: Secrecy, mask: Mask) -> str:
    pieces, done = [], 0
    sections: dict[int, Secrecy] = {}
    fields = outline(text)
    arguments = _secret_items(text, fields)
    for field in fields:
        if field.start < done or field.nested:
            continue
        if span := arguments.get(field.start):
            pieces += [text[done : span[0]], mask(text[span[0] : span[1]])]
            done = span[1]
            continue
        inherited = _section_secrecy(field.section, above, sections)
        secrecy = _field_secrecy(field, inherited)
        span = _value_span(text, field, inherited) if secrecy >= Secrecy.SUSPECT else None
        if span:
            spans = [span] if hides(secrecy, unquoted(text[span[0] : span[1]])) else []
        else:
            spans = list(_expression_spans(text, field)) if secrecy >= Secrecy.SECRET else []
        for start, end in spans:
            pieces += [text[done:start], mask_literal(text[start:end], mask)]
            done = end
    return "".join([*pieces, text[done:]])


def _secret_items(text: str, fields: list[Field]) -> dict[int, Span]:
    """Return the span of each secret in a list of arguments, by the start of its item."""
    lists: dict[int, list[re.Match[str]]] = defaultdict(list)
    for field in fields:
        if not field.key and (item := _ITEM.match(text, field.start)):
            section = field.section
            lists[id(section.parent if section.bracket == "-" else section)].append(item)
    spans = {}
    for items in lists.values():
        for index, offset in secret_arguments([item[item.lastindex or 0] for item in items]):
            start, end = items[index].span(items[index].lastindex or 0)
            spans[items[index].start()] = start + offset, end
    return spans


def _field_secrecy(field: Field, inherited: Secrecy) -> Secrecy:
    if not field.key:
        return inherited
    plain = inherited <= Secrecy.PLAIN and not is_credential_kind(
        field.section.siblings.get("kind")
    )
    alone = by_key_alone(field.key) if plain else None
    if alone is not None:
        return max(alone, Secrecy.PLAIN) if field.nested else alone
    is_section = field.nested and not field.lists_values
    return secrecy_of(field.key, field.section.siblings, inherited, is_section)


def _section_secrecy(section: Section, outermost: Secrecy, known: dict[int, Secrecy]) -> Secrecy:
    """Return a section's secrecy. Brackets can nest to any depth, so this uses no recursion."""
    unknown: list[Section] = []
    current: Section | None = section
    while current and id(current) not in known:
        unknown.append(current)
        current = current.parent
    secrecy = known[id(current)] if current else outermost
    for current in reversed(unknown):
        if owner := current.owner:
            secrecy = _field_secrecy(owner, secrecy)
            # In an error, `cannot get token: {…}` introduces the server's reply.
            if owner.sign == ": " and not (
                owner.starts_line or owner.section.bracket in ("{", "[", "-")
            ):
                secrecy = min(secrecy, Secrecy.SUSPECT)
        known[id(current)] = secrecy
    return secrecy


def _value_span(text: str, field: Field, inherited: Secrecy) -> Span | None:
    """Return the span of a field's value, or None if the key is followed by prose or code."""
    start = field.start
    if quoted := _QUOTED_VALUE.match(text, start):
        return None if text.startswith(" not found", quoted.end()) else quoted.span(1)
    if heredoc := _HEREDOC.match(text, start):
        end = text.find(heredoc[1] + "\n", heredoc.end())
        body = text[heredoc.end() : end] if end > 0 else text[heredoc.end() :]
        return heredoc.end() + 1, heredoc.end() + len(body.rstrip().removesuffix(heredoc[1]))
    if anchored := _ANCHORED.match(text, start):
        return anchored.span(1)
    value = _VALUE_START.match(text, start)
    # What is assigned to a template's variable is an expression.
    if value is None or (text[field.key_start - 1 : field.key_start] == "$" and " " in field.sign):
        return None
    # The first words of a one-line text may also be the start of an error message.
    whole_line = field.key_start > field.indent or value.end() == len(text) or "\n" in text[:2000]
    if field.starts_line and field.sign != ":" and whole_line and field.section.bracket != "[":
        return _span(start, _line_value_end(text, field, value[0]))
    if _CODE.match(value[0]) or not _is_inline_value(text, field, value, inherited):
        return None
    word = text[start : _end(_VALUE, text, start)]
    return _span(start, start + len(_without_closers(word)))


def _expression_spans(text: str, field: Field) -> Iterator[Span]:
    """Yield the strings that an expression may return, as in `coalesce(var.a, "hunter2")`."""
    if "=" not in field.sign:
        return
    depth, looks_up = 0, _LOOKUP.match(text, field.start)
    for part in _EXPRESSION.finditer(text, field.start, field.start + 300):
        depth += (part[0] == "(") - (part[0] == ")")
        if depth < 0 or part[0] in ("\n", "}", "{", ";") or (part[0] == "," and not depth):
            return
        if part["literal"] and (depth or not part[0].startswith(",")):
            value = part["literal"][1:-1]
            is_name = meaning_of(value) is not Meaning.PLAIN or "%" in value or "/" in value
            if randomness.is_unusual(value) or (part["offered"] and not is_name and not looks_up):
                yield part.span("literal")
        elif part["literal"]:
            return


def _line_value_end(text: str, field: Field, word: str) -> int:
    """Find the end of a value whose key starts a line, as in YAML, INI and .env files."""
    start = field.start
    if (_CODE.match(word) and not word.startswith("{{")) or word.endswith(":"):
        return start
    end = _end(_REST_OF_LINE, text, start)
    if word.rstrip("-+") in ("|", ">"):
        while (line := _INDENTED.match(text, end)) and (len(line[1]) > field.indent or not line[2]):
            end = line.end()
        return start + len(text[start:end].rstrip())
    if word.startswith("{{"):
        # A template action can still carry a literal: {{ "hunter2" | b64enc }}
        return end if is_literal(text[start:end]) else start
    if is_password(field.key) and _PHRASE.fullmatch(text, start, end):
        return end
    chained = field.sign == "=" or ": " in text[start:end] or " #" in text[start:end]
    return _end(_UNBROKEN, text, start) if chained else end


def _is_inline_value(text: str, field: Field, value: re.Match[str], inherited: Secrecy) -> bool:
    name, word = field.key, _without_closers(value[0])
    if word.endswith(":"):
        return False
    if field.sign == ":" and text[field.start - 2] not in "\"'":
        # Go prints structs as {Password:x}, but image:tag and host:port are far more common.
        if text[field.key_start - 1 : field.key_start] == "/":
            return False
        in_go = field.section.bracket in ("{", "[") and (is_credential(name) or name == "value")
        by_name = name[0].isupper() or is_password(name) or inherited >= Secrecy.SECRET
        return in_go or by_name or randomness.is_random(word)
    if not field.sign.startswith(": ") or field.section.bracket == "{":
        return True
    # Errors are joined with colons ("cannot get token: connection refused"). So a value here must
    # not look like a word or an object's name, or its key must be one that is rare in prose.
    word = word.rstrip(".")
    if is_password(name):
        alone = text[value.end() : value.end() + 1] in ("", ",", "\n") and not is_remark(word)
        return alone or not word.isalpha() or randomness.is_random(word)
    if randomness.is_random(word):
        return True
    named = name.islower() and name.isalpha() and _NAME_OR_PATH.fullmatch(word)
    return len(word) >= 6 and not word.isalpha() and not named and is_credential(name)


def _without_closers(word: str) -> str:
    """Remove the closing brackets that belong to the surrounding text."""
    end = len(word.rstrip(")]}\\"))
    for opening, closing in ("()", "[]", "{}"):
        if word[end : end + 1] == closing and opening in word:
            return word[: end + 1]
    return word[:end]


def _span(start: int, end: int) -> Span | None:
    return (start, end) if end > start else None


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
