"""The template context of a diff between two revisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from xpviz.core.objects.words import counted
from xpviz.features.compositions.logic.diff import Block, Diff, Part
from xpviz.features.compositions.logic.lines import Fold, Line, folded, side_by_side
from xpviz.features.compositions.logic.wording import (
    SECRET_CHANGED,
    SIGNS,
    block_title,
    collapse_unchanged,
    part_facts,
    part_title,
)
from xpviz.web.links import absolute

# A diff can have thousands of lines, and the page is rendered again after every change.
ROWS_PER_BLOCK, ROWS_PER_PAGE = 300, 1500


@dataclass(frozen=True)
class Table:
    title: str
    notice: str
    rows: SafeString


@dataclass(frozen=True)
class Section:
    nested: bool
    title: str
    part: Part | None = None
    """None if the section is a folded group of unchanged resources."""
    facts: Sequence[str] = ()
    tables: Sequence[Table] = ()


def diff_context(request: HttpRequest, diff: Diff) -> dict[str, Any]:
    renderer = _DiffRenderer(request, diff)
    # The link names both revisions, so it shows the same diff after the rollout continues.
    query = {"from": diff.old.name, "to": diff.new.name}
    if renderer.split:
        query["view"] = "split"
    return {
        "diff": diff,
        "split": renderer.split,
        "sections": list(renderer.sections(diff.parts)),
        "link": absolute(request, f"{quote(request.path)}?{urlencode(query)}"),
    }


class _DiffRenderer:
    """Builds the HTML of the rows, because a Django template is several times slower."""

    def __init__(self, request: HttpRequest, diff: Diff) -> None:
        self.split = request.GET.get("view") == "split"
        self._unfolded = set(request.GET.get("unfold", "").split(",")) - {""}
        # A block is identified by its position, so a link that unfolds one must name the revisions.
        self._query = request.GET.copy()
        self._query["from"], self._query["to"] = diff.old.name, diff.new.name
        self._block_count = 0
        self._rows_left = ROWS_PER_PAGE

    def sections(self, parts: Sequence[Part], nested: bool = False) -> Iterator[Section]:
        for part in collapse_unchanged(parts):
            if isinstance(part, str):
                yield Section(nested, part)
                continue
            tables = [self._table(block) for block in part.blocks]
            yield Section(nested, part_title(part), part, part_facts(part), tables)
            yield from self.sections(part.parts, nested=True)

    def _table(self, block: Block) -> Table:
        self._block_count += 1
        key = str(self._block_count)
        self._query["unfold"] = ",".join(sorted(self._unfolded ^ {key}))
        toggle = f"?{self._query.urlencode()}"
        items: Sequence[Line | Fold] = block.lines
        last = self._link(toggle, "Fold again")
        if key not in self._unfolded:
            items = list(folded(block.lines))
            limit = min(ROWS_PER_BLOCK, self._rows_left)
            items, cut = items[:limit], items[limit:]
            self._rows_left -= len(items)
            left = sum(item.count if isinstance(item, Fold) else 1 for item in cut)
            label = f"⋯ Show {counted(left, 'more line')}"
            last = self._link(toggle, label) if cut else SafeString()
        lines = side_by_side(items) if self.split else items
        rows = [self._row(item, toggle) for item in lines]
        notice = SECRET_CHANGED if block.secret_changed else ""
        return Table(block_title(block), notice, format_html_join("", "{}", zip([*rows, last])))

    def _row(self, item: Line | Fold | tuple[Line | None, Line | None], toggle: str) -> SafeString:
        if isinstance(item, Fold):
            return self._link(toggle, f"⋯ {counted(item.count, 'unchanged line')}")
        if isinstance(item, Line):
            cells = _number(item, item.old), _number(item, item.new), _code(item)
            return format_html("<tr>{}{}{}</tr>", *cells)
        old, new = item
        left, right = _number(old, old.old if old else None), _number(new, new.new if new else None)
        return format_html("<tr>{}{}{}{}</tr>", left, _code(old), right, _code(new))

    def _link(self, url: str, text: str) -> SafeString:
        row = '<tr class="fold"><td colspan="{}"><a data-nav href="{}">{}</a></td></tr>'
        return format_html(row, 4 if self.split else 3, url, text)


def _number(line: Line | None, number: int | None) -> SafeString:
    return format_html('<td class="n {}">{}</td>', line.op if line else "blank", number or "")


def _code(line: Line | None) -> SafeString:
    if line is None:
        return SafeString('<td class="blank"></td>')
    spans = (format_html("<mark>{}</mark>", s.text) if s.changed else s.text for s in line.spans)
    text = format_html_join("", "{}", zip(spans))
    return format_html('<td class="code {}" data-sign="{}">{}</td>', line.op, SIGNS[line.op], text)
