"""Why a tree has its health, for a terminal: in full, or cut to fit one screen."""

import math
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import east_asian_width

from xpviz.core.compositions.excerpts import Excerpt
from xpviz.core.diagnosis import MAX_CAUSES
from xpviz.core.health import Health
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted, duration, listed, shortened, without_volatile_parts
from xpviz.core.tree.causes import Cause, Confidence
from xpviz.core.tree.tree import Tree
from xpviz.render.labels import MARKS, mark_labels, unassessed_line, waiting_line
from xpviz.render.printout import Line, Screen, as_called
from xpviz.render.terminal import STYLES

_INDENT = 11
_MAX_DETAILED, _MAX_BRIEF, _MAX_DIFFERING = 3, 6, 3
_TRAILING_PARENTHESES = re.compile(r" \(([^()]{20,200})\)$")


class _Finding(NamedTuple):
    cause: Cause
    heading: str = ""
    since: float | None = None


class _Budget(NamedTuple):
    detailed: int
    """How many findings get all their facts."""
    brief: int
    """How many more get only their sentence and the start of their error."""
    lines: int
    """The maximum number of lines for one fact."""


def why_lines(
    tree: Tree,
    now: float,
    screen: Screen | None,
    program: str = "xpviz",
    since: float | None = None,
    known: bool = True,
) -> list[Line]:
    """Without a `screen`, nothing is wrapped or left out.

    `since` is when the tree became unhealthy, according to history. If `known` is false, `tree`
    is the last known state, and may be outdated.
    """
    state = f"is {tree.health}" if known else f"was {tree.health} when last seen"
    tone = tree.health if known else Health.UNKNOWN
    title = f"{MARKS[tone]} {tree.root.id} {state}", f"bold {STYLES[tone]}"
    findings = _findings(tree, since)
    if screen is None:
        return _Writer(tree, now, None, program).write(
            title, findings, _Budget(len(findings), 0, 0)
        )
    for budget in _budgets(len(findings), screen.height):
        lines = _Writer(tree, now, screen, program).write(title, findings, budget)
        rows = sum(math.ceil(_display_width(line.plain) / screen.width) or 1 for line in lines)
        # The shell's prompt takes a row too.
        if rows < screen.height:
            break
    return lines


def _findings(tree: Tree, since: float | None) -> list[_Finding]:
    found = [_Finding(cause, "", cause.since) for cause in tree.causes]
    found += [_Finding(warning, warning.heading, warning.since) for warning in tree.warnings]
    if since and tree.causes:
        # A condition gets a new time with each new message, so history may know an earlier one.
        found[0] = found[0]._replace(since=min(since, found[0].since or since))
    return found


def _budgets(count: int, height: int) -> Iterator[_Budget]:
    """From largest to smallest. The first finding gets under 4 lines only if it is alone."""
    for detailed in range(min(count, _MAX_DETAILED), 0, -1):
        yield from (_Budget(detailed, min(count - detailed, _MAX_BRIEF), n) for n in (height, 7, 5))
    for brief in range(min(count - 1, _MAX_BRIEF), 0, -1):
        yield from (_Budget(1, brief, lines) for lines in (5, 4))
    yield from (_Budget(1, 0, lines) for lines in (7, 5, 4, 3, 2, 1))


@dataclass
class _Writer:
    tree: Tree
    now: float
    screen: Screen | None
    program: str
    truncated: bool = False
    has_excerpt: bool = False

    def write(
        self, title: tuple[str, str], findings: list[_Finding], budget: _Budget
    ) -> list[Line]:
        lines = [Line(" ".join(title[0].split()), title[1])]
        if not self.tree.causes and not self.tree.health.fine:
            node = next(each for each in self.tree.nodes if each.health is self.tree.health)
            status = ": ".join(filter(None, (node.summary, node.message)))
            lines += self._fact("Status", status, budget.lines, keep_end=True)
        shown = findings[: budget.detailed + budget.brief]
        numbered = sum(not finding.heading for finding in findings) > 1
        for position, finding in enumerate(shown):
            number = f"{position + 1}. " if numbered else ""
            prefix = f"{finding.heading}: " if finding.heading else number
            lines += [Line()] if position <= budget.detailed else []
            if position < budget.detailed:
                lines += self._detailed(finding, prefix, budget.lines)
            else:
                lines += self._brief(finding, prefix)
        notes = [*self._notes(budget.lines), *self._left_out(findings[len(shown) :])]
        return [*lines, Line(), *notes] if notes else lines

    def _detailed(self, finding: _Finding, prefix: str, max_lines: int) -> Iterator[Line]:
        cause = finding.cause
        sure = cause.confidence is Confidence.HIGH
        aside = waiting_line(self.tree, cause)
        aside += "" if sure or not self.screen else f" ({cause.confidence} confidence)"
        yield from self._sentence(prefix + cause.summary(self.now), aside, max(max_lines, 3))
        if not self.screen:
            yield from self._fact("Object", str(cause.resource), max_lines)
            yield from self._fact(
                "Type", f"{cause.category} ({cause.confidence} confidence)", max_lines
            )
        yield from self._fact(_error_label(cause), self._error(cause), max_lines, keep_end=True)
        yield from self._source(cause.source, max_lines) if cause.source else ()
        yield from self._fact("Since", self._since(finding), max_lines)
        yield from self._fact("Change", "\n".join(cause.changes), max(max_lines, 3))
        yield from self._fact("Limit", cause.limit, max_lines)
        yield from self._fact("Next", as_called(cause.advice_alone, self.program), max_lines)
        # A warning and a command are never cut. A command is not wrapped, so it can be copied.
        yield from self._fact("Warning", cause.caution, math.inf)
        if cause.command:
            yield _labelled("Run", cause.command.replace("\n", "␊"))

    def _brief(self, finding: _Finding, prefix: str) -> Iterator[Line]:
        self.truncated = True
        yield from self._sentence(prefix + finding.cause.summary(self.now), "", 3)
        error = " ".join(self._error(finding.cause).split())
        yield from self._fact(_error_label(finding.cause), error, 2, keep_end=True)

    def _error(self, cause: Cause) -> str:
        """The relevant part of the error, without text that the cause's summary already has."""
        if not self.screen:
            return cause.evidence or cause.excerpt
        own = cause.plain.evidence if cause.plain else cause.evidence
        self.has_excerpt |= bool(cause.excerpt) and own not in cause.excerpt
        shown_text, parts = cause.statement, []
        for whole in (cause.excerpt or own, *(hint.evidence for hint in cause.hints)):
            part = _TRAILING_PARENTHESES.sub(
                lambda aside: "" if aside[1] in cause.statement else aside[0], whole
            )
            if without_volatile_parts(part).rstrip(".") not in without_volatile_parts(shown_text):
                shown_text += part
                parts.append(part)
        return "\n".join(parts)

    def _since(self, finding: _Finding) -> str:
        if not finding.since:
            return ""
        cause, time = finding.cause, format_time(int(finding.since)) or ""
        in_summary = (cause.timed or cause.usual) and finding.since == cause.since
        return time if in_summary else f"{time}, {duration(self.now - finding.since)} ago"

    def _source(self, source: Excerpt, max_lines: int) -> Iterator[Line]:
        doubt = " (not certain)" if source.lines and not source.certain else ""
        yield from self._fact("Source", source.title + doubt, max_lines)
        code = source.text.splitlines()
        if self.screen:
            marked = next((n for n, line in enumerate(source.lines) if line.marked), 0)
            room = max(max_lines - 2, 1)
            start = max(0, min(marked - room // 2, len(code) - room))
            width = self.screen.width - _INDENT
            # The marked line is the fault, so it may take more rows.
            kept = [shortened(s, width * (3 if s[:1] == ">" else 1)) for s in code[start:][:room]]
            self.truncated |= kept != code
            code = kept
        yield from (_labelled("", line) for line in code)
        yield from self._fact("", source.note, max_lines)

    def _notes(self, max_lines: int) -> Iterator[Line]:
        tree = self.tree
        shown = tree.differing[: min(max_lines, _MAX_DIFFERING)] if self.screen else tree.differing
        for node in shown:
            line = " ".join(f"≠ {node.id.label}: {mark_labels(node)[0].meaning}".split())
            yield from (Line(s, STYLES[Health.PROGRESSING]) for s in self._wrapped(line, 0, 2))
        if more := len(tree.differing) - len(shown):
            self.truncated = True
            yield Line(f"≠ And {more:,} more.", STYLES[Health.PROGRESSING])
        if tree.unassessed:
            style = STYLES[Health.UNKNOWN]
            yield from (Line(s, style) for s in self._wrapped(unassessed_line(tree), 0, math.inf))
            labels = [node.id.label for node in tree.unassessed]
            names = listed(labels, min(max_lines, 3) if self.screen else len(labels))
            yield from (Line(f"  {line}") for line in self._wrapped(names, 2, min(max_lines, 2)))

    def _left_out(self, findings: list[_Finding]) -> Iterator[Line]:
        counts = {"more cause": 0, "warning": 0}
        for finding in findings:
            counts["warning" if finding.heading else "more cause"] += 1
        parts = [counted(count, noun) for noun, count in counts.items() if count]
        if counts["more cause"] and len(self.tree.causes) >= MAX_CAUSES:
            parts[0] = f"at least {parts[0]}"
        if self.truncated or self.has_excerpt:
            parts.append("some details" if self.truncated else "the rest of the error")
        if parts:
            yield Line(f"Left out: {listed(parts)}. Add -o wide for all.", "dim")

    def _sentence(self, sentence: str, aside: str, max_lines: int) -> Iterator[Line]:
        bold = len(sentence := " ".join(sentence.split()))
        for line in self._wrapped(" ".join([sentence, *aside.split()]), 0, max_lines):
            yield Line.assemble((line[:bold], "bold"), (line[bold:], ""))
            bold = max(bold - len(line) - 1, 0)

    def _fact(
        self, name: str, value: str, max_lines: float, keep_end: bool = False
    ) -> Iterator[Line]:
        for position, line in enumerate(self._wrapped(value.strip(), _INDENT, max_lines, keep_end)):
            yield _labelled("" if position else name, line)

    def _wrapped(
        self, value: str, indent: int, max_lines: float, keep_end: bool = False
    ) -> list[str]:
        """An error often ends with its root cause, so `keep_end` cuts the middle instead."""
        if not self.screen:
            return value.splitlines()
        width = self.screen.width - indent
        if len(value) > (limit := 2 * width * min(max_lines, 1000)):
            value = f"{value[: int(limit)]} {value[-int(limit) :]}"
        lines = [line for part in value.splitlines() for line in _wrap(part, width)]
        if len(lines) <= max_lines:
            return lines
        self.truncated = True
        end = int(max_lines) // 2 if keep_end else 0
        *head, last = lines[: int(max_lines) - end]
        return [*head, shortened(f"{last} …", width), *lines[len(lines) - end :]]


def _wrap(line: str, width: int) -> list[str]:
    """A word is broken only if no line could hold it, so that names and ARNs can be copied."""
    if _display_width(line) > len(line):
        width = max(width * len(line) // _display_width(line), 1)
    return textwrap.wrap(line, width, break_on_hyphens=False)


def _display_width(line: str) -> int:
    """In terminal columns. Chinese characters and emoji take two each."""
    return len(line) + (0 if line.isascii() else sum(east_asian_width(c) in "WF" for c in line))


def _labelled(name: str, value: str) -> Line:
    label = f"  {name}".ljust(_INDENT)
    return Line.assemble((label, "yellow" if name == "Warning" else "dim"), (value, ""))


def _error_label(cause: Cause) -> str:
    return "Error" if cause.excerpt else "Evidence"
