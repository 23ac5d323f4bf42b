"""The text of alert messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from urllib.parse import quote

from xpviz.core.diagnosis.problems import title_of
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import counted, duration, listed, shortened
from xpviz.core.redaction.readable import printable
from xpviz.core.tree.causes import FREEZING, Cause
from xpviz.features.alerts.queries import Occurrence
from xpviz.store.models import Alert
from xpviz.store.models.alerts import Message
from xpviz.store.queries.problems import reach_outside_trees

MAX_TITLES = 10
_WARNINGS = {
    True: "These trees may only be out of date.",
    False: "This is a warning, which does not show in a tree's health.",
}

# Apprise escapes HTML and Markdown, but not what Slack, Teams or Discord read as a mention or a
# link. Those characters are replaced by ones that look alike.
_LOOKALIKES = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "@": "\N{FULLWIDTH COMMERCIAL AT}",
        "]": "\N{FULLWIDTH RIGHT SQUARE BRACKET}",
        "=": "\N{FULLWIDTH EQUALS SIGN}",
    }
)
_MARKUP = re.compile(
    r"[<>]"
    r"|(?<![A-Za-z0-9])@|@(?=everyone|here)"
    r"|\](?= ?\()"  # [label](address)
    r"|=(?=\?)"  # an encoded word in a mail header
)


def escaped(text: str, most: int = 600) -> str:
    """The text as one line that no service will interpret as markup."""
    line = shortened(" ".join(printable(text).split()), most)
    return _MARKUP.sub(lambda found: found[0].translate(_LOOKALIKES), line)


@dataclass(frozen=True)
class MessageWriter:
    cluster: str
    base_url: str
    now: float

    def alert(
        self,
        key: str,
        incident: str,
        cause: Cause,
        occurrences: Sequence[Occurrence],
        began: float,
        repeat_reason: str = "",
    ) -> Message:
        warning = all(each.warning for each in occurrences)
        lines = [
            f"Cause: {cause.summary(self.now)}",
            f"Reach: {_describe_reach(occurrences)}",
            _WARNINGS[cause.category in FREEZING] if warning else "",
            f"Since: {_moment(began)} ({duration(self.now - began)})",
            *(f"Change: {change}" for change in cause.changes),
            cause.evidence and f"Evidence: {cause.excerpt or cause.evidence}",
            cause.advice_alone and f"Next: {cause.advice_alone}",
            cause.advice and cause.caution and f"Warning: {cause.caution}",
        ]
        title = f"{repeat_reason}: {title_of(cause)}" if repeat_reason else title_of(cause)
        message = self._message("warning" if warning else "failure", key, title, lines, incident)
        return replace(message, repeats=bool(repeat_reason))

    def resolved(self, alert: Alert, ended: float, exact: bool, still_affected: int) -> Message:
        lines = [
            f"It ended at {_moment(ended)}, after {duration(ended - alert.began)}."
            if exact
            else f"It ended before {_moment(ended)}, while xpviz could not see it.",
            f"Other problems remain in {counted(still_affected, 'tree')} that had it."
            if still_affected
            else "",
        ]
        return self._message("success", alert.key, f"Cleared: {alert.title}", lines, alert.incident)

    def replaced(self, alert: Alert) -> Message:
        title = "the problems of a summary" if alert.summarised else alert.title
        lines = [
            "Another cluster now has this name, and xpviz no longer watches the one that had "
            "this problem. It does not know whether the problem has ended there."
        ]
        incident = "" if alert.summarised else alert.incident
        return self._message("success", alert.key, f"Closed: {title}", lines, incident)

    def summary(self, key: str, problems: Sequence[tuple[str, Sequence[Occurrence]]]) -> Message:
        lines = [
            "There are too many new problems to send a message for each. "
            "One more message follows when all of these have cleared.",
            *(f"{describe_size(found)}: {title}" for title, found in problems[:MAX_TITLES]),
            f"And {len(problems) - MAX_TITLES:,} more." if problems[MAX_TITLES:] else "",
        ]
        return self._message("failure", key, counted(len(problems), "more problem"), lines)

    def summary_resolved(self, key: str, ended: float) -> Message:
        lines = [f"The last of them ended at {_moment(ended)}."]
        return self._message("success", key, "Cleared: the problems of a summary", lines)

    def _message(
        self, type: str, key: str, title: str, lines: Sequence[str], incident: str = ""
    ) -> Message:
        link = f"{self.base_url}/c/{quote(self.cluster)}/incidents/{incident}"
        return Message(
            type=type,
            key=key,
            title=escaped(f"{self.cluster}: {title}", 240),
            text="\n".join(escaped(line) for line in lines if line),
            link=link.removesuffix("/"),
        )


def affected(occurrences: Sequence[Occurrence]) -> list[str]:
    """The affected roots. Packages and Operations count only if no tree is affected."""
    trees = [each for each in occurrences if each.in_tree]
    return sorted(each.root for each in trees or occurrences)


def describe_size(occurrences: Sequence[Occurrence]) -> str:
    ids = list(map(ResourceId.parse, affected(occurrences)))
    in_trees = any(each.in_tree for each in occurrences)
    return counted(len(ids), "tree") if in_trees else reach_outside_trees(ids, len(ids))


def _describe_reach(occurrences: Sequence[Occurrence]) -> str:
    roots = affected(occurrences)
    namespaces = {ResourceId.parse(root).namespace for root in roots} - {""}
    where = f" in {counted(len(namespaces), 'namespace')}" if roots[1:] and namespaces else ""
    return f"{describe_size(occurrences)}{where}: {listed(roots)}"


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")
