"""Finding the fields in text that may not parse: a template, HCL, KCL, a script or an error.

Indentation and brackets give each field its parent and its siblings.
"""

import re
from dataclasses import dataclass, field

from xpviz.core.objects.caching import regex

_ACTION = regex(r"\{\{[^{}\n]{1,80}+\}\}")
# A key that a template fills in, whole or in part: `PASSWORD_{{ $env }}`.
_TEMPLATED = (
    rf"(?<![^\s\"])(?>(?:[\w.-]{{0,100}}+{_ACTION.pattern}){{1,3}})[\w.-]{{0,100}}+(?=\"?: |=)"
)
_KEY = r"[\w.-]{1,100}+(?>(?:/[\w.-]{1,100}+(?=[\"']?: ))?)"
_TOKEN = regex(
    r"(?P<line>(?:\A|\n)(?P<indent>[ \t]*+)(?P<dash>(?>(?:- ++)*)))"
    r"|<redacted:\w++>"
    rf"|(?<![\w.-])(?<!\S:)(?P<key>{_TEMPLATED}|{_KEY})"
    r"(?:\\{0,3}+[\"']\]?)?"
    r"(?P<sign>[ \t]{0,40}+(?:=>|:=|::(?= )|:(?!//)|=(?!=[ \"]))[ \t]{0,40}+)"
    r"|(?P<action>\{\{|\}\}(?![,}\]]))"
    r"|(?:(?<![\w\"])(?P<block>\w{1,40}+)"
    r"(?>(?: \"(?P<label>[\w.-]{1,100}+)\"(?>(?: \"[\w.-]++\")?))?) )?"
    r"(?P<opens>\{)"
    r"|(?P<list>\[)|(?P<closes>[\]}])|(?P<comma>, ?+)"
)
# What may come between a key and its section: `map[`, `Secret{`, `map[string]string{`.
_BEFORE_SECTION = regex(r"(?:map\[string\](?:interface \{\}|[\w\[\]]++)|map|&?[\w.]*+)\Z")
_NO_VALUE = regex(r"(?:(?<=\s)(?<!= )#[^\n]*+|# [^\n]*+|&[\w-]++ *+)?\r?(?:\n|\Z)")
# An INI file's section, and a value on the line below its key.
_HEADING = regex(r"\[([\w.-]{1,100}+)\]\r?\n")
_ALONE = regex(r"[^\s:{\[]{1,500}+\r?(?:\n|\Z)")
# The rest of a line of CUE, which nests as `a: b: "c"`.
_PATH = regex(r"(?>(?:\w{1,100}+: ){1,10})\"[^\"\n]{1,500}+\"\r?\n")
_QUOTED_ITEM = regex(r"(?:\"[^\"\n]{1,200}+\"|'[^'\n]{1,200}+')(?=[,\]\r\n]|\Z)")
_BARE = regex(r"[^\s,:\[\]{}]{1,200}+[,\]]")
_WORD = regex(rf"\\{{0,3}}+[\"']?((?>(?:{_ACTION.pattern}|[^\s\"'\\,\]}}]|\]\.){{0,200}}))")


@dataclass(slots=True)
class Section:
    """A group of fields that have the same indentation or are in the same brackets."""

    owner: "Field | None"
    """The field whose value it is. None for a list's item, or for brackets without a key."""
    parent: "Section | None"
    indent: int
    bracket: str = ""
    """`{` or `[`; `-` for an item of YAML, `=` for a section of INI, and empty for indentation."""
    siblings: dict[str, str] = field(default_factory=dict)
    """The first word of each value."""


@dataclass(slots=True)
class Field:
    """A key, or an item of a list, and its position in the text."""

    key: str
    """Empty for an item of a list."""
    sign: str
    key_start: int
    start: int
    """Where its value starts."""
    section: Section
    indent: int
    starts_line: bool
    nested: bool = False
    lists_values: bool = False
    """True if it is nested, but its items have no keys."""


def outline(text: str) -> list[Field]:
    """Return the fields in the order in which they appear."""
    return _Parser(text).read()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._fields: list[Field] = []
        self._top = Section(None, None, -1)
        """The innermost open section."""
        self._indent = 0
        self._line_start = 0

    def read(self) -> list[Field]:
        for token in _TOKEN.finditer(self._text):
            match token.lastgroup:
                case "line":
                    self._line(token)
                case "sign":
                    self._key(token)
                case "opens" | "list":
                    self._bracket(token)
                case "closes" if self._top.parent and self._top.bracket in ("[", "{"):
                    self._top = self._top.parent
                case "comma" if self._top.bracket == "[":
                    self._listed(token.end())
        for item in (each for each in self._fields if not each.key):
            holder = item.section.parent if item.section.bracket == "-" else item.section
            if holder and holder.owner:
                holder.owner.lists_values = True
        return self._fields

    def _line(self, token: re.Match[str]) -> None:
        text, fields, top = self._text, self._fields, self._top
        self._line_start = start = token.end()
        if text[start : start + 1] in ("", "\n", "\r", "#") or text.startswith("{{-", start):
            return
        indent = len(token["indent"])
        # In YAML, a list may have the same indentation as its key.
        level = indent + (bool(token["dash"]) or text[start] in "]}")
        while top.parent and (top.indent >= level or _is_item_at(top, indent)):
            top = top.parent
        if heading := _HEADING.match(text, start):
            top = top.parent if top.parent and top.bracket == "=" else top
            title = Field(heading[1], " ", start, start, top, indent, True, nested=True)
            top.siblings[title.key] = ""
            top = Section(title, top, indent - 1, "=")
        elif token["dash"]:
            top = Section(None, top, indent, "-")
            indent += len(token["dash"])
            fields.append(Field("", ": ", start, start, top, indent - 1, starts_line=True))
        elif fields and fields[-1] is top.owner and _ALONE.match(text, start):
            fields.append(Field("", ": ", start, start, top, indent, starts_line=True))
        self._top, self._indent = top, indent
        if top.bracket == "[" and text[start] in "'\"":
            self._listed(start)

    def _key(self, token: re.Match[str]) -> None:
        text, fields, top, start = self._text, self._fields, self._top, token.end()
        # The list item that was just added is really this key, unless the key is inside quotes.
        item = fields[-1] if fields and not fields[-1].key else None
        if item and item.start >= token.start() - 2 and not _QUOTED_ITEM.match(text, item.start):
            fields.pop()
        first = token.start() - self._line_start <= 1
        key = _ACTION.sub("_", token["key"])
        found = Field(key, token["sign"], token.start(), start, top, self._indent, first)
        fields.append(found)
        top.siblings[found.key] = _first_word(text, start)
        if first and _NO_VALUE.match(text, start):
            found.nested = True
            self._top = Section(found, top, self._indent)
        elif first and found.sign == ": " and _PATH.match(text, start):
            found.nested, self._line_start = True, start
            self._top = Section(found, top, self._indent)

    def _bracket(self, token: re.Match[str]) -> None:
        owner = _owner(self._text, token, self._fields, self._top, self._indent)
        self._top = top = Section(owner, self._top, self._indent, token[0][-1])
        if token["label"]:
            top.siblings["kind" if token["block"] == "resource" else "name"] = token["label"]
        if token["list"] and owner:
            self._listed(token.end())

    def _listed(self, start: int) -> None:
        if _starts_item(self._text, start, self._top):
            item = Field("", "=", start, start, self._top, self._indent, starts_line=False)
            self._fields.append(item)


def _starts_item(text: str, start: int, items: Section) -> bool:
    """In code, a word without quotes is a variable."""
    in_yaml = items.owner is not None and items.owner.sign == ": "
    return text[start : start + 1] in ("'", '"') or bool(in_yaml and _BARE.match(text, start))


def _is_item_at(section: Section, indent: int) -> bool:
    return section.bracket == "-" and section.indent >= indent


def _first_word(text: str, start: int) -> str:
    found = _WORD.match(text, start)
    return _ACTION.sub("_", found[1]) if found else ""


def _owner(
    text: str, token: re.Match[str], fields: list[Field], top: Section, indent: int
) -> Field | None:
    last, at = fields[-1] if fields else None, token.end() - 1
    if last and last.key and at - last.start < 60 and _BEFORE_SECTION.match(text, last.start, at):
        # After a word, `[` is an index.
        if token["list"] and text[last.start : at] not in ("", "map"):
            return None
        if text.startswith("[string]", at):
            return None
        last.nested = True
        return last
    if token["block"] and not token["label"] and text.startswith("\n", token.end()):
        top.siblings[token["block"]] = ""
        return Field(token["block"], " ", token.start(), at, top, indent, True, nested=True)
    return None
