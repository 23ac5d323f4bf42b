"""The lines that a Go template may print: every branch, with ANY for each computed value."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xpviz.core.compositions.entries import ANY, Step, UnreadableError
from xpviz.core.compositions.go_values import STRING, Value, as_text, evaluate, words_of
from xpviz.core.objects.fields import text

_BLOCKS = ("if", "range", "with", "define", "block")
_MUTATORS = frozenset(
    {"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}
)
_MAX_STEPS = 200_000
_MAX_DEPTH = 8
_Variables = ChainMap[str, Value]


class Line(NamedTuple):
    text: str
    numbers: tuple[int, ...]
    """The line number of each template call that leads to this line, and then its own."""
    conditional: bool = False
    looped: bool = False


@dataclass
class _Node:
    """Text, an action, or a block with its branches. A branch is a node with a body."""

    number: int
    text: str = ""
    words: list[str] = field(default_factory=list)
    body: list["_Node"] = field(default_factory=list)
    others: list["_Node"] = field(default_factory=list)


@dataclass(frozen=True)
class _Context:
    calls: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()
    conditional: bool = False
    looped: bool = False

    def piece(self, text: str, node: _Node) -> Line:
        return Line(text, (*self.numbers, node.number), self.conditional, self.looped)


def outline(step: Step, request: Value = ANY) -> list[Line]:
    """`request` is the known part of the data that the template is run with."""
    left, right = text(step.input, "delims", "left"), text(step.input, "delims", "right")
    nodes = list(_nodes(step.code, left or "{{", right or "}}"))
    lines, current = [], list[Line]()
    for piece in (*_Printer(nodes).pieces(request), Line("\n", (0,))):
        for position, part in enumerate(piece.text.split("\n")):
            if position:
                if shown := [each for each in current if each.text.strip()]:
                    lines.append(shown[0]._replace(text="".join(p.text for p in current).rstrip()))
                current = []
            current.append(piece._replace(text=part))
    return lines


def _nodes(code: str, left: str, right: str) -> Iterator[_Node]:
    end = re.escape(right)
    inside = rf"(?s:/\*.*?\*/)|(?>(?:{STRING}|(?!\s-{end}|{end})[^\"`])*)"
    action = re.compile(rf"{re.escape(left)}(-\s)?({inside})(\s-)?{end}")
    position, number, trim = 0, 1, False
    while True:
        start = code.find(left, position)
        found = action.match(code, start) if start >= 0 else None
        if start >= 0 and not found:
            raise UnreadableError("its template has an action that is not closed")
        between = code[position : start if found else None]
        kept = between.lstrip() if trim else between
        first = number + between.count("\n") - kept.count("\n")
        parts = (kept.rstrip() if found and found[1] else kept).split("\n")
        yield from (_Node(first + n, "\n" * bool(n) + part) for n, part in enumerate(parts))
        if not found:
            return
        number += between.count("\n")
        if not found[2].startswith("/*") and (words := words_of(found[2])):
            yield _Node(number, words=words)
        position, number, trim = found.end(), number + found[0].count("\n"), bool(found[3])


class _Printer:
    def __init__(self, nodes: list[_Node]) -> None:
        self._root = _Node(0)
        self._defined: dict[str, _Node] = {}
        self._steps = 0
        # The value of a variable that is assigned again depends on the branches that are taken.
        self._reassigned = {n.words[0] for n in nodes if n.words[1:2] == ["="]}
        self._mutates = any(_MUTATORS.intersection(node.words) for node in nodes)
        blocks = [self._root]
        for node in nodes:
            keyword, block = node.words[0] if node.words else "", blocks[-1]
            if keyword in ("end", "else") and block is self._root:
                raise UnreadableError(f"its template has an unexpected {keyword}")
            if keyword == "end":
                blocks.pop()
            elif keyword == "else":
                block.others.append(replace(node, words=node.words[1:]))
            elif node.words or node.text:
                (block.others[-1] if block.others else block).body.append(node)
            if keyword in _BLOCKS:
                blocks.append(node)
            if keyword in ("define", "block"):
                self._defined["".join(node.words[1:2])[1:-1]] = node
        if len(blocks) > 1:
            raise UnreadableError("its template has a block with no end")

    def pieces(self, request: Value) -> list[Line]:
        return self._print(self._root.body, ChainMap({".": request, "$": request}), _Context())

    def _print(self, nodes: list[_Node], outer: _Variables, context: _Context) -> list[Line]:
        pieces: list[Line] = []
        variables = outer.new_child()
        self._steps += 1 + sum(len(node.words) or 1 for node in nodes)
        if self._steps > _MAX_STEPS:
            raise UnreadableError("its template is too large to follow")
        for node in nodes:
            match node.words:
                case []:
                    pieces.append(context.piece(node.text, node))
                case ["define" | "break" | "continue", *_]:
                    pass
                case ["if" | "with" | "range", *_]:
                    pieces += _join(self._branches(node, variables, context), _open_line(pieces))
                    if any(_skips(branch) for branch in (node, *node.others)):
                        context = replace(context, conditional=True)
                case [_, ":=" | "=", *_]:
                    self._value(node.words, variables, context)
                case ["template" | "block" | "include", name, *rest] if name[1:-1] in self._defined:
                    pieces += self._print_call(node, name[1:-1], rest, variables, context)
                case _:
                    value = self._value(node.words, variables, context)
                    pieces.append(context.piece(as_text(value), node))
        return pieces

    def _branches(self, node: _Node, outer: _Variables, context: _Context) -> Iterator[list[Line]]:
        conditional_context = replace(context, conditional=True)
        shared = outer.new_child()
        for branch in (node, *node.others):
            keyword, *words = branch.words or [""]
            if keyword != "range":
                value = self._value(words, shared, context)
                inner = shared.new_child({".": value} if keyword == "with" else {})
                yield self._print(branch.body, inner, conditional_context)
                continue
            start = next((n + 1 for n, word in enumerate(words[:4]) if word in (":=", "=")), 0)
            items = self._value(words[start:], shared, context)
            names = [word for word in words[:start] if word.startswith("$")]
            if known := isinstance(items, list | dict):
                keys = items if isinstance(items, dict) else map(str, range(len(items)))
                pairs = zip(keys, items.values() if isinstance(items, dict) else items, strict=True)
            pieces = []
            for key, item in pairs if known else [(ANY, ANY)]:
                inner = shared.new_child({".": item})
                for name, value in zip(reversed(names), (item, key), strict=False):
                    self._declare(name, value, inner)
                looped = replace(context if known else conditional_context, looped=True)
                pieces += self._print(branch.body, inner, looped)
            yield pieces

    def _value(self, words: list[str], variables: _Variables, context: _Context) -> Value:
        def include(name: str, dot: Value) -> str:
            printed = "".join(piece.text for piece in self._call(name, dot, context))
            return printed if name in self._defined and "\n" not in printed.strip() else ANY

        if words[1:2] not in ([":="], ["="]):
            return evaluate(words, variables, include)
        value = evaluate(words[2:], variables, include)
        self._declare(words[0], value, variables)
        return value

    def _declare(self, name: str, value: Value, variables: _Variables) -> None:
        changes = name in self._reassigned or (self._mutates and not isinstance(value, str))
        variables[name] = ANY if changes else value

    def _call(self, name: str, dot: Value, context: _Context) -> list[Line]:
        if name not in self._defined or name in context.calls or len(context.calls) > _MAX_DEPTH:
            return [Line(ANY, context.numbers or (0,))]
        inner = replace(context, calls=(*context.calls, name))
        return self._print(self._defined[name].body, ChainMap({".": dot, "$": dot}), inner)

    def _print_call(
        self, node: _Node, name: str, rest: list[str], variables: _Variables, context: _Context
    ) -> list[Line]:
        """A named template keeps its own line numbers, unless more than its indent is changed."""
        margin, start = "", ""
        match rest[-3:]:
            case ["|", "indent" | "nindent" as how, width] if width.isdecimal() and len(width) < 3:
                margin, rest = " " * int(width), rest[:-3]
                start = "\n" * (how == "nindent") + margin
        rest = rest[:-2] if rest[-2:] == ["|", "trim"] else rest
        depths = (
            rest[:n].count("(") - sum(w[0] == ")" for w in rest[:n]) for n in range(len(rest))
        )
        if node.words[0] == "include" and ("|", 0) in zip(rest, depths, strict=True):
            return [context.piece(as_text(self._value(node.words, variables, context)), node)]
        inner = replace(context, numbers=(*context.numbers, node.number))
        pieces = self._call(name, self._value(rest, variables, context), inner)
        indented = (p._replace(text=p.text.replace("\n", f"\n{margin}")) for p in pieces)
        return [context.piece(start, node), *indented]


def _skips(branch: _Node) -> bool:
    """Whether the rest of a loop's body may be left out."""
    if branch.words[:1] == ["range"]:
        return False
    inner = (each for node in branch.body for each in (node, *node.others))
    return branch.words in (["break"], ["continue"]) or any(map(_skips, inner))


def _open_line(pieces: list[Line]) -> str:
    """The text since the last line break."""
    line = ""
    for piece in reversed(pieces[-50:]):
        line = piece.text.rpartition("\n")[2] + line
        if "\n" in piece.text:
            break
    return line


def _join(branches: Iterator[list[Line]], before: str) -> Iterator[Line]:
    """Print branches of whole lines in sequence. Replace branches within a line by ANY."""
    printed = [pieces for pieces in branches if any(piece.text for piece in pieces)]
    for position, pieces in enumerate(printed):
        head, newline, _ = "".join(piece.text for piece in pieces).partition("\n")
        if head.strip() and (before.strip() or not (newline or ": " in head or head == "---")):
            yield pieces[0]._replace(text=ANY)
            pieces = pieces if newline else []
        elif position and head.strip():
            yield pieces[0]._replace(text=f"\n{before}")
        yield from pieces
