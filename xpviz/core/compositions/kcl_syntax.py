"""KCL as nested brackets of tokens, which is enough to find objects and their fields."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from xpviz.core.compositions.entries import UnreadableError
from xpviz.core.objects.caching import regex

_INTERPOLATED = r"\$\{[^{}\n]*+\}"
_TOKEN = regex(
    r"#[^\n]*+|\\\n|r?(?:"
    + "|".join(rf"(?s:{q}(?>(?:\\.|(?!{q}).)*){q})" for q in ('"""', "'''"))
    + rf"""|"(?>(?:{_INTERPOLATED}|[^"\\\n]|\\.)*)"|'(?>(?:{_INTERPOLATED}|[^'\\\n]|\\.)*)')"""
    r"|[\w$]++(?>(?:\??\.[\w$]++)*)|[-+|=!<>]=|->|\*\*|\n|\S"
)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
ASSIGNS = ("=", ":", "+=", "|=")


@dataclass(eq=False)
class Token:
    """A word, a string, a sign, or a bracket with all that is inside it."""

    text: str
    line: int
    column: int = 0
    last: int = 0
    parent: "Token | None" = None
    position: int = 0
    """Its index among its parent's items."""
    statement: int = 0
    items: list["Token"] = field(default_factory=list)
    statements: list[list["Token"]] = field(default_factory=list)
    """Its items, divided at commas and line ends."""

    @property
    def string(self) -> str | None:
        body = self.text.removeprefix("r")
        return body.strip(body[0]) if len(body) > 1 and body[0] in "\"'" else None

    def before(self) -> "Token | None":
        return self.parent.items[self.position - 1] if self.parent and self.position else None

    def walk(self) -> Iterator["Token"]:
        for item in self.items:
            yield item
            yield from item.walk()


def parse(code: str) -> Token:
    root = inside = Token("", 1)
    line, line_start, begins = 1, 0, True
    for found in _TOKEN.finditer(code):
        word = found[0]
        if word in ")]}":
            if _CLOSING.get(inside.text) != word or inside.parent is None:
                raise UnreadableError(f"its code has an unmatched {word} on line {line}")
            inside.last, inside, begins = line, inside.parent, False
        elif word in "\n,":
            begins = True
        elif word[0] not in "#\\":
            if begins or not inside.statements:
                inside.statements.append([])
            place = (inside, len(inside.items), len(inside.statements) - 1)
            token = Token(word, line, found.start() - line_start, line + word.count("\n"), *place)
            inside.items.append(token)
            inside.statements[-1].append(token)
            inside, begins = token if word in _CLOSING else inside, False
        if "\n" in word:
            line, line_start = line + word.count("\n"), found.start() + word.rindex("\n") + 1
    if inside is not root:
        raise UnreadableError(f"its code has an unmatched {inside.text} on line {inside.line}")
    return root


def assignments(block: Token) -> Iterator[tuple[Token, list[Token]]]:
    """Each key or variable of a block, with its value. An `if` before it is passed over."""
    for statement in block.statements:
        texts = [token.text for token in statement]
        start = texts.index(":") + 1 if texts[0] in ("if", "elif", "else") and ":" in texts else 0
        if len(statement) > start + 2 and texts[start + 1] in ASSIGNS:
            # `name: str = value` has a type.
            typed = texts[start + 1] == ":" and "=" in texts[start:]
            yield statement[start], statement[texts.index("=", start) + 1 if typed else start + 2 :]
