"""Extracts the code that decides whether an entry creates a resource, and under which name.

xpviz runs no code. But if this code does not change, an XR keeps the resource that it has now.
"""

import re
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

from xpviz.core.compositions.entries import Entry, Language, Step
from xpviz.core.objects.fields import text, without
from xpviz.features.compositions.logic.revision import canonical

_VARIABLE = re.compile(r"\$\w+")
_ASSIGNS = re.compile(r"(\$\w+)(?:, ?(\$\w+))? ?:?=")
_MUTATES = re.compile(r"\b(?:set|unset|(?:mustM|m)erge(?:Overwrite)?) ")
_CALLS = re.compile(r'\b(?:template|include|block|define|tpl) ["$.]|^(?:break|continue)$')
_CONTROL_FLOW = re.compile(r"\b(?:if|elif|else|for|while|return|continue|break|del)\b")


class _Action(NamedTuple):
    line: int
    code: str
    enclosing: tuple[str, ...]
    """The actions that open the blocks and branches around it."""


def deciding_code(step: Step, entry: Entry) -> Hashable:
    if step.language is Language.PATCHES:
        # Templates that have no names are matched by position.
        before = () if entry.name.literal else [e.kind for e in step.entries[: entry.index]]
        return canonical([entry.fields.get("condition"), step.input.get("condition")]), *before
    if step.language is Language.GO:
        return _in_template(step, entry)
    return _in_program(step, entry)


def _in_program(step: Step, entry: Entry) -> Hashable:
    """The parameters and the code of a KCL or Python step, without the fields of its resources."""
    fields = {n for each in step.entries for n in range(each.first + 1, each.last + 1)}
    starts = {each.first for each in step.entries if not each.first <= entry.first <= each.last}
    kept = (
        line.rstrip()
        for number, line in enumerate(step.lines, 1)
        if number == entry.name_line or _CONTROL_FLOW.search(line) or number not in fields | starts
        if line.strip() and not line.lstrip().startswith("#")
    )
    spec = step.input.get("spec")
    parameters = without(spec, "source") if isinstance(spec, dict) else step.input.get("parameters")
    return canonical(parameters), *kept


def _in_template(step: Step, entry: Entry) -> Hashable:
    actions = _actions(step)
    line = entry.name_line or entry.first
    # The blocks that are open at a line are those around the next action.
    open_blocks = next((action.enclosing for action in actions if action.line >= line), ())
    deciding = [*open_blocks, *(action.code for action in actions if action.line == line)]
    deciding += (a.code for a in actions if _MUTATES.search(a.code))
    used: set[str] = set()
    while new := set(_VARIABLE.findall(" ".join(deciding))) - used:
        used |= new
        for action in actions:
            if (found := _ASSIGNS.match(action.code)) and not new.isdisjoint(found.groups()):
                deciding += (*action.enclosing, action.code)
    jumps = any(action.code in ("break", "continue") for action in actions)
    if jumps or not entry.name_line or any(map(_CALLS.search, deciding)):
        # The condition may be anywhere, so all of the template's logic counts.
        defined = any(code.startswith("define") for code in open_blocks)
        return tuple(a.code for a in actions), () if defined else _defined_text(step, actions)
    return tuple(deciding)


def _defined_text(step: Step, actions: list[_Action]) -> tuple[str, ...]:
    """The lines in `define` blocks, which may output a name or the value of a condition."""
    lines = step.lines
    spans = pairwise(actions)
    inside = (s for s in spans if s[1].enclosing[:1] and s[1].enclosing[0].startswith("define"))
    return tuple(line for a, b in inside for line in lines[a.line - 1 : b.line])


def _actions(step: Step) -> list[_Action]:
    left, right = text(step.input, "delims", "left"), text(step.input, "delims", "right")
    actions: list[_Action] = []
    blocks: list[tuple[str, ...]] = []
    first, *rest = step.code.split(left or "{{")
    line = 1 + first.count("\n")
    for piece in rest:
        code = " ".join(piece.partition(right or "}}")[0].strip("-").split())
        keyword = re.split(r"\W", code, maxsplit=1)[0]
        if not code.startswith("/*"):
            actions.append(_Action(line, code, tuple(each for block in blocks for each in block)))
        if keyword in ("if", "range", "with", "define", "block"):
            blocks.append((code,))
        elif blocks and keyword == "else":
            blocks[-1] += (code,)
        elif blocks and keyword == "end":
            blocks.pop()
        line += piece.count("\n")
    return actions
