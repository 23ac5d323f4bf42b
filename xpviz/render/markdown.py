"""Trees' health and causes as Markdown, for a ticket or a chat."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xpviz.core.compositions.excerpts import Excerpt
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.words import counted
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Tree
from xpviz.render.dependencies import dependencies_of
from xpviz.render.diagrams import mermaid
from xpviz.render.labels import mark_labels, unassessed_line, waiting_line
from xpviz.render.outline import Folding
from xpviz.render.view import View, first_finding, listing

MAX_CAUSES = 10
MAX_DIFFERING = 20
# `@` and `#` would ping people and link tickets.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&@#!$]")


def markdown(trees: Sequence[Tree], view: View) -> str:
    """One tree in full, or a list of trees, each with its first cause."""
    blocks = [f"### {escaped(view.heading(trees))}"]
    if view.notes:
        blocks.append("\n>\n".join(f"> {escaped(note)}" for note in view.notes))
    blocks += _list(trees, view) if view.is_list else _findings(trees[0], view)
    if trees:
        folded = replace(view, folding=replace(view.folding, fold_above=Folding.fold_above))
        blocks.append(fenced(mermaid(trees, folded, captioned=False), "mermaid"))
    if view.dependencies and not view.is_list:
        blocks.append(escaped(listing(dependencies_of(trees[0]).listed)))
    blocks.append(view.as_of + (f": <{view.link}>" if view.link else "."))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _findings(tree: Tree, view: View) -> Iterator[str]:
    for cause in tree.causes[:MAX_CAUSES]:
        yield from _cause_in(tree, cause, view)
    if len(tree.causes) > MAX_CAUSES:
        yield f"Left out: {counted(len(tree.causes) - MAX_CAUSES, 'more cause')}."
    for warning in tree.warnings:
        yield from _cause(warning, view.now, prefix=f"{warning.heading}: ")
    yield from map(escaped, tree.root.notes)
    yield _differing(tree)
    yield unassessed_line(tree)


def _list(trees: Sequence[Tree], view: View) -> Iterator[str]:
    explained = [tree for tree in trees if tree.causes][:MAX_CAUSES]
    for tree in explained:
        yield f"#### {escaped(f'{tree.root.id} {view.state(tree)}')}"
        yield from _cause_in(tree, tree.causes[0], view)
        if len(tree.causes) > 1:
            yield f"It has {counted(len(tree.causes) - 1, 'more cause')}."
    roots = {tree.root.id for tree in explained}
    if others := [tree for tree in trees if tree.root.id not in roots]:
        yield "#### Other trees" if explained else ""
        yield "\n".join(_bullet(tree, view) for tree in others)


def _bullet(tree: Tree, view: View) -> str:
    words = f"{tree.root.id} {view.state(tree)}. {first_finding(tree, view.now)}"
    differing = f"Values differ in {counted(len(tree.differing), 'resource')}."
    return "- " + escaped(f"{words} {differing if tree.differing else ''} {unassessed_line(tree)}")


def _differing(tree: Tree) -> str:
    lines = [
        f"- {escaped(node.id.label)}: {escaped(mark_labels(node)[0].meaning)}"
        for node in tree.differing[:MAX_DIFFERING]
    ]
    if len(tree.differing) > MAX_DIFFERING:
        lines.append(f"- And {len(tree.differing) - MAX_DIFFERING} more.")
    return "\n".join(lines)


def _cause_in(tree: Tree, cause: Cause, view: View) -> list[str]:
    since = view.since.get(tree.root.id) if cause is tree.causes[0] else None
    return _cause(cause, view.now, waiting_line(tree, cause), since=since)


def _cause(
    cause: Cause, now: float, aside: str = "", prefix: str = "", since: str | None = None
) -> list[str]:
    """In the order in which people ask: what, why, since when, after which change, what next."""
    since = since or (format_time(int(cause.since)) if cause.since else None)
    blocks = [
        f"**{prefix}{escaped(cause.summary(now))}** {escaped(aside)}".rstrip() + " "
        f"({cause.category}, {cause.confidence} confidence)",
        cause.excerpt and f"Error: {escaped(cause.excerpt)}",
        cause.evidence and fenced(cause.evidence, "text"),
        *(_source(cause.source) if cause.source else ()),
        f"Since: {since}" if since else "",
        *(f"**Change:** {escaped(change)}" for change in cause.changes),
        cause.advice_alone and f"Next: {escaped(cause.advice_alone)}",
        cause.caution and f"**Warning:** {escaped(cause.caution)}",
        cause.command and fenced(cause.command, "sh"),
        escaped(cause.limit),
    ]
    return [block for block in blocks if block]


def _source(source: Excerpt) -> list[str]:
    where = f"{'In' if source.certain or not source.lines else 'Possibly in'} {source.title}"
    if not source.lines:
        return [escaped(f"{where}. {source.note}")]
    return [escaped(f"{where}:"), fenced(source.text, "text"), escaped(source.note)]


def escaped(value: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(value.split()))


def fenced(content: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}{language}\n{content.rstrip()}\n{fence}"
