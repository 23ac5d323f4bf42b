"""Secrets written out inside a string: Go templates, JSON, KCL, Python and CUE."""

import re
from bisect import bisect
from collections.abc import Iterator

from xpviz.core.objects.caching import regex
from xpviz.core.redaction.literals import QUOTED, Mask, mask_literal

# `kind: X`, or a typed constructor such as `corev1.Secret {`, `#Secret & {` or `V1Secret(`.
_KIND = regex(
    r"\bkind\\?[\"']?\]? ?[:=] {0,20}\\?[\"']?(\w++)|(?:(?<=[.#&])|(?<=V1))(Secret)(?: &)? ?[{(]"
)
_IN_ERROR = regex(r"Kind=Secret|handled as a Secret|\bSecret \\?\"[\w.-]++\\?\" is invalid")
_DOCUMENT_BREAK = regex(r"^( *+---[ \t]*+(?:#[^\n]*+)?\r?)$", re.MULTILINE)
_PAYLOAD_KEY = regex(r"[ -]*+[\"']?(?:data|stringData)[\"']?:\s*+(?:[#&]|\{\{|\Z)")
_ENTRY = regex(r"( *+(?>(?:\{\{[^{}]*+\}\}|[^\s:])+): ++)([^\r]*+)(\r?)\Z")
_PAYLOAD_START = regex(
    r"\b(?:data|stringData|string_data)\\?[\"']?\]?"
    r"(?: {0,20}+[:=] {0,4}(?P<opens>\{(?!\{)|dict\()"
    r"|(?:[.\[]|: )(?=[\w\"'.\]-]{1,200}+ ?[:=] ))"
)
_TOKEN = regex(
    rf"(?P<lookup>(?<=[\w\])])\[\"[^\"\n]{{0,200}}+\"\]|\.get\(\"[^\"\n]{{0,200}}+\")"
    rf"|(?P<literal>{QUOTED})(?P<is_key>\]? ?[:=])?"
    r"|(?<=: )(?P<bare>[^\s,{}()\"']++)(?= {0,20}[,}])|[{}()\n]"
)
# As Go prints a payload: `data:map[a:x b:y]` and `Data:map[string][]byte{a: [120],}`.
_GO_PAYLOAD = regex(
    r"(\b(?:[dD]ata|[sS]tringData)\\?\"?: ?map\[)"
    r"(?:(string\](?:interface \{\}|\[\]\w++|string)\{)((?>(?:[^{}]|\{[^{}]*+\})*))"
    r"|((?>(?:[^\[\]]|\[[^\[\]]*+\])*)))"
)
_GO_TYPED_VALUE = regex(rf"(?<=:) ?+(?:\[\]\w++)?({QUOTED}|\[[^\]]*+\]|\{{[^}}]*+\}}|[^,]++)")
_GO_ENTRY = regex(r" (?=[\w.-]{1,253}+:)")
_NESTING = {"{": 1, "(": 1, "}": -1, ")": -1}
_BRACKET = regex(r"[{}()]")


def mask_embedded_secrets(source: str, mask: Mask) -> str:
    if not _holds_secret(source):
        return source
    source = _GO_PAYLOAD.sub(lambda found: _mask_go_payload(found, mask), source)
    documents = _DOCUMENT_BREAK.split(source)
    masked = (_mask_indented(part, mask) if _holds_secret(part) else part for part in documents)
    return _mask_braced("".join(masked), mask)


def _holds_secret(source: str) -> bool:
    if "Secret" not in source:
        return False
    return bool(_IN_ERROR.search(source)) or any("Secret" in kind for kind in _KIND.findall(source))


def _mask_go_payload(found: re.Match[str], mask: Mask) -> str:
    def typed(value: re.Match[str]) -> str:
        return value[0].removesuffix(value[1]) + mask_literal(value[1], mask)

    if found[2]:
        return found[1] + found[2] + _GO_TYPED_VALUE.sub(typed, found[3])
    entries = (entry.partition(":") for entry in _GO_ENTRY.split(found[4]))
    return found[1] + " ".join(key + colon + mask(value) for key, colon, value in entries)


def _mask_indented(document: str, mask: Mask) -> str:
    """Mask what is indented under `data:` or `stringData:`, line by line so that diffs work."""
    lines = document.split("\n")
    payload_indent = entry_indent = None
    for index, line in enumerate(lines):
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        outdented = payload_indent is None or indent <= payload_indent
        if not content or (outdented and content.startswith(("{{", "#"))):
            continue
        if outdented:
            is_payload = _PAYLOAD_KEY.match(line)
            payload_indent = len(line) - len(line.lstrip(" -")) if is_payload else None
            entry_indent = None
            continue
        entry = _ENTRY.match(line)
        if entry and indent <= (entry_indent := entry_indent or indent):
            if entry[2].rstrip("-+ ") not in ("|", ">"):
                lines[index] = entry[1] + mask_literal(entry[2], mask) + entry[3]
        else:
            lines[index] = line[:indent] + mask(content) + line[indent + len(content) :]
    return "\n".join(lines)


def _mask_braced(source: str, mask: Mask) -> str:
    """Mask the literals of each `data = {…}` that belongs with `kind = "Secret"`."""
    pieces, done, scanned = [], 0, 0
    for payload in _secret_payloads(source):
        if payload.start() < scanned:
            continue
        depth, scanned = int(bool(payload["opens"])), len(source)
        for token in _TOKEN.finditer(source, payload.end()):
            depth += _NESTING.get(token[0], 0) + token[0].startswith(".get(")
            if depth <= 0 and token[0] in ("}", "\n"):
                scanned = token.end()
                break
            if (token["literal"] or token["bare"]) and not token["is_key"]:
                pieces += [source[done : token.start()], mask_literal(token[0], mask)]
                done = token.end()
    return "".join([*pieces, source[done:]])


def _secret_payloads(source: str) -> Iterator[re.Match[str]]:
    """Yield each `data` that belongs to a Secret.

    Use the kind in the same brackets, or else the nearest kind on either side.
    """
    kinds, payloads = list(_KIND.finditer(source)), list(_PAYLOAD_START.finditer(source))
    ends = [kind.end() for kind in kinds]
    enclosing = _enclosing(source, [*ends, *(payload.start() for payload in payloads)])
    is_secret: dict[int, bool] = {}
    for kind in kinds:
        if (bracket := enclosing[kind.end()]) is not None:
            is_secret[bracket] = is_secret.get(bracket, False) or "Secret" in kind.groups()
    for payload in payloads:
        after, bracket = bisect(ends, payload.start()), enclosing[payload.start()]
        beside = any("Secret" in kind.groups() for kind in kinds[max(after - 1, 0) : after + 1])
        if beside if bracket is None else is_secret.get(bracket, beside):
            yield payload


def _enclosing(source: str, positions: list[int]) -> dict[int, int | None]:
    """For each position, find where the innermost bracket around it opens."""
    found: dict[int, int | None] = {}
    opened: list[int] = []
    done = 0
    for position in sorted(positions):
        for bracket in _BRACKET.finditer(source, done, position):
            if _NESTING[bracket[0]] > 0:
                opened.append(bracket.start())
            elif opened:
                opened.pop()
        found[position], done = opened[-1] if opened else None, position
    return found
