"""The table of XRs on the pages of a Composition and an XRD, and the counts that link to it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from xpviz.core.health import TREE_HEALTHS
from xpviz.core.objects.filtering import matches
from xpviz.features.compositions.logic.board import Board, XRGroup
from xpviz.features.compositions.logic.selection import ResolvedXR, Standing
from xpviz.features.compositions.logic.wording import STANDINGS, standing_sentence
from xpviz.store.queries.trees import Tally
from xpviz.web.pages import paged

XRS_PER_PAGE = 25
# No object's name can start with an underscore.
NO_REVISION = "_none"


@dataclass(frozen=True)
class XRCounts:
    """The counts of a group of XRs, in the forms that templates need."""

    group: XRGroup

    @property
    def tally(self) -> Tally:
        return Tally("", Counter(self.group.healths))

    @property
    def standings(self) -> list[tuple[Standing, int, str]]:
        return [(s, count, STANDINGS[s]) for s, count in self.group.standings.items()]


@dataclass(frozen=True)
class XRRow:
    resolved: ResolvedXR
    board: Board | None

    @property
    def number(self) -> int | None:
        row = self.board and self.board.by_name.get(self.resolved.xr.revision)
        return row.revision.number if row else None

    @property
    def sentence(self) -> str:
        return standing_sentence(self.resolved) if self.board else "No Composition selected"

    @property
    def on_latest(self) -> bool:
        latest = self.board.latest if self.board else None
        return latest is not None and latest.name == self.resolved.xr.revision


def xr_table(request: HttpRequest, rows: Iterable[XRRow]) -> dict[str, Any]:
    wanted = {name: request.GET.get(name, "").strip() for name in ("on", "health", "standing", "q")}

    def passes_filters(resolved: ResolvedXR) -> bool:
        xr, standing = resolved.xr, resolved.standing
        return (
            wanted["on"] in ("", xr.revision or NO_REVISION)
            and wanted["health"] in ("", xr.health)
            and wanted["standing"] in ("", standing, "behind" if standing.behind else "")
            and matches(wanted["q"], f"{xr.id.namespace}/{xr.id.name}")
        )

    rows = list(rows)
    matching = [row for row in rows if passes_filters(row.resolved)]
    return {
        "xr_page": paged(request, matching, XRS_PER_PAGE),
        "xr_total": len(rows),
        "wanted": wanted,
        "no_revision": NO_REVISION,
        "filtered": any(wanted.values()),
        "healths": TREE_HEALTHS,
        "standings": STANDINGS.items(),
    }
