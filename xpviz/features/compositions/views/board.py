"""The template context of the rollout board: cards for some revisions, and a list of the rest."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from xpviz.core.objects.filtering import matches
from xpviz.core.objects.selectors import label_text
from xpviz.features.compositions.logic.board import Board, RevisionRow
from xpviz.features.compositions.logic.wording import previous_title, row_notes, unlisted_title
from xpviz.features.compositions.views.xrs import XRCounts
from xpviz.features.history import queries as history
from xpviz.store.models import Cluster
from xpviz.web.pages import paged

# With more revisions than this, only the latest and those in use get a card.
MAX_REVISIONS_AS_CARDS = 5
CARDS_PER_PAGE, OTHERS_PER_PAGE = 6, 8
MAX_UNLISTED = 5
CHOICES_EITHER_SIDE = 15


@dataclass(frozen=True)
class Card:
    row: RevisionRow
    counts: XRCounts
    notes: list[str]
    unused: bool
    time_to_ready: tuple[float, int] | None

    @property
    def labels(self) -> list[tuple[str, str]]:
        """A list, because in a template a label named `items` would hide `dict.items`."""
        return list(self.row.revision.own_labels.items())


def board_context(
    request: HttpRequest, cluster: Cluster, board: Board, compared: tuple[str, str]
) -> dict[str, Any]:
    times = history.times_to_ready(cluster.name, [board.composition], by="revision")
    with_card = set(board.by_name) if len(board.rows) <= MAX_REVISIONS_AS_CARDS else board.active
    active = [row for row in board.rows if row.revision.name in with_card]
    idle = [row for row in board.rows if row.revision.name not in with_card]
    text = request.GET.get("find", "").strip()
    # The latest and the failing revisions must be on the first page.
    active.sort(key=lambda row: (not row.latest, -row.failing))
    card_page = paged(request, active, CARDS_PER_PAGE, "cards")
    other_page = paged(
        request, _search(board.rows, text) if text else idle, OTHERS_PER_PAGE, "others"
    )

    def card(row: RevisionRow) -> Card:
        name = row.revision.name
        notes = row_notes(row, cluster.now)
        return Card(row, XRCounts(row), notes, name in board.unused, times.get(name))

    # There can be thousands of revisions, so the menu has only nearby ones and those in use.
    positions = [0, *(i for i, row in enumerate(board.rows) if row.revision.name in compared)]
    choices = [
        row
        for i, row in enumerate(board.rows)
        if row.xrs or any(abs(i - position) <= CHOICES_EITHER_SIDE for position in positions)
    ]
    new = board.by_name.get(compared[1])
    unlisted = sorted(board.unlisted.items(), key=lambda item: -len(item[1].xrs))
    return {
        "card_page": card_page,
        "cards": [card(row) for row in sorted(card_page, key=lambda row: -row.revision.number)],
        "other_page": other_page,
        "others": [card(row) for row in other_page],
        "idle_count": len(idle),
        "unused_count": len(board.unused - with_card),
        "deleted_count": sum(not row.revision.live for row in idle),
        "find": text,
        "choices": choices,
        "old_title": previous_title(new) if new and new.replaced(compared[0]) else "",
        "unlisted_choices": [
            name for name in dict.fromkeys(compared) if name and name not in board.by_name
        ],
        "unlisted_groups": [
            (n, unlisted_title(n, group), XRCounts(group)) for n, group in unlisted[:MAX_UNLISTED]
        ],
        "more_unlisted": max(len(unlisted) - MAX_UNLISTED, 0),
    }


def _search(rows: tuple[RevisionRow, ...], text: str) -> list[RevisionRow]:
    """A number matches a revision's number, now or before a rollback. Words match any text."""
    numbered = [r for r in rows if text in map(str, (r.revision.number, *r.earlier_numbers))]
    return numbered or [row for row in rows if matches(text, _searchable_text(row))]


def _searchable_text(row: RevisionRow) -> str:
    revision = row.revision
    state = "" if revision.live else "deleted"
    return " ".join([revision.name, label_text(revision.own_labels), state, *row_notes(row)])
