"""`xpviz impact -o markdown`: a comment for a pull request."""

from collections.abc import Iterator

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import counted, listed, shortened
from xpviz.features.impact.sections import Section, diff_lines, namespace_counts, sections, title
from xpviz.render.markdown import escaped, fenced

# GitHub refuses a comment of more than 65,536 characters.
MAX_BYTES = 60_000
_MAX_ROWS, _MAX_LINES, _MAX_LENGTH = 30, 150, 400


def comment(reply: Manifest) -> str:
    """Harmful manifests come first. If space runs out, details are dropped before summaries."""
    items = sorted(reply["items"], key=lambda i: (not i["harmful"], i["change"] == "unchanged"))
    harmful = sum(item["harmful"] for item in items)
    verdict = f"{harmful:,} would or may do harm" if harmful else "no harm found"
    head = f"## xpviz impact: {counted(len(items), 'manifest')}, {verdict}"
    skipped = reply["skipped"] and f"Skipped as other kinds: {listed(reply['skipped'], 10)}."
    shown: list[list[str]] = [[] for _ in items]
    bytes_left, truncated = MAX_BYTES, False
    for render in (_summary, _details):
        for blocks, item in zip(shown, items, strict=True):
            for block in render(item) if blocks or render is _summary else ():
                if (size := len(block.encode()) + 2) > bytes_left:
                    truncated = True
                    break
                blocks.append(block)
                bytes_left -= size
    tail = [_escape(skipped or ""), "The rest is left out. `-o json` has all of it." * truncated]
    return "\n\n".join(filter(None, [head, *(b for blocks in shown for b in blocks), *tail])) + "\n"


def _summary(item: Manifest) -> Iterator[str]:
    mark = "⚠️ " if item["harmful"] else ""
    yield f"### {mark}{_escape(title(item))}: {item['change']}\n\n**{_escape(item['summary'])}**"
    moving = [f"Moving: {listed(counts, 10)}."] if (counts := namespace_counts(item)) else []
    if remarks := [*moving, *item["notes"], *item["gaps"]]:
        yield "\n".join(f"- {_escape(remark)}" for remark in remarks[:_MAX_ROWS])


def _details(item: Manifest) -> Iterator[str]:
    yield from map(_table, sections(item))
    if lines := [shortened(line, _MAX_LENGTH) for line in diff_lines(item["changes"])]:
        more = [f"@@ {len(lines) - _MAX_LINES:,} more lines"] * (len(lines) > _MAX_LINES)
        diff = fenced("\n".join([*lines[:_MAX_LINES], *more]), "diff")
        yield f"<details><summary>Diff</summary>\n\n{diff}\n\n</details>"


def _table(section: Section) -> str:
    lines = [f"**{section.title}**", "", "| Resource | Result | Why |", "|---|---|---|"]
    lines += (
        f"| {'↳ ' * row.nested}{_escape(row.resource)} | {row.verdict} | {_escape(row.reason)} |"
        for row in section.rows[:_MAX_ROWS]
    )
    if (more := len(section.rows) - _MAX_ROWS) > 0:
        lines.append(f"| And {more:,} more | | |")
    return "\n".join(lines)


def _escape(value: str) -> str:
    # GitHub would make a link of a bare address.
    return escaped(shortened(value, _MAX_LENGTH)).replace("://", "\\://").replace("www.", "www\\.")
