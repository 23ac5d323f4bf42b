"""The text that `xpviz problems` prints, from the API's reply."""

import shlex
import textwrap
from collections.abc import Iterator

from rich.text import Text

from xpviz.core.objects.fields import Manifest, mappings, moment, number, strings, text
from xpviz.core.objects.words import counted, duration


def problem_lines(
    reply: Manifest, now: float, is_complete: bool, why: str, width: int
) -> Iterator[Text]:
    items, count = mappings(reply, "items"), number(reply, "count")
    if not count:
        yield (
            Text("✓ No problems.", "green")
            if is_complete
            else Text("No problems in what was read.")
        )
        return
    yield Text(f"{counted(count, 'problem')}, worst first", "bold")
    for item in items:
        trees, warned = number(item, "tree_count"), number(item, "warning_count")
        mark, style = ("!", "yellow") if trees and warned == trees else ("✕", "red")
        if text(item, "category") == "in-progress":
            mark, style = "…", "yellow"
        title = " ".join(text(item, "summary").split())[: 4 * width]
        lines = textwrap.wrap(
            title, width - 2, max_lines=3, placeholder=" …", break_on_hyphens=False
        )
        yield Text()
        for position, line in enumerate(lines):
            yield Text.assemble((" " if position else mark, style), " ", (line, "bold"))
        yield Text(f"  {' · '.join(_facts(item, now))}")
        for id in (*strings(item, "trees"), *strings(item, "resources"))[:1]:
            yield Text(f"  {why} {shlex.quote(' '.join(id.split()))}", "dim")
    if more := count - len(items):
        yield Text()
        yield Text(f"Left out: {counted(more, 'problem')}. Add --limit {count} for all.", "dim")


def _facts(item: Manifest, now: float) -> Iterator[str]:
    trees, namespaces = number(item, "tree_count"), number(item, "namespace_count")
    if trees:
        where = f" in {counted(namespaces, 'namespace')}" if trees > 1 and namespaces else ""
        yield counted(trees, "tree") + where
    if warned := number(item, "warning_count"):
        yield "only a warning" if warned == trees else f"only a warning in {warned:,}"
    if outside := strings(item, "resources"):
        yield f"{counted(len(outside), 'object')} outside trees"
    if began := moment(item, "first_seen"):
        yield f"for {duration(now - began)}"
    yield " ".join(text(item, "category").split())
