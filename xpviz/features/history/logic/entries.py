"""Timeline entries as they are read from the store."""

from dataclasses import dataclass
from typing import NamedTuple

import orjson

from xpviz.core.health import BROKEN, Health
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.changes import ChangeData, ChangeType

_CROSSPLANE_MANAGERS = ("apiextensions.crossplane.io/", "managed.crossplane.io/")


class DriftedField(NamedTuple):
    path: str
    wanted: str
    observed: str

    def __str__(self) -> str:
        return f"{self.path}: wanted {self.wanted}, observed {self.observed}"


class Gap(NamedTuple):
    """A period in which xpviz was not watching."""

    start: float
    end: float
    ongoing: bool = False


class Origin(NamedTuple):
    """The change to a Composition that made the revision to which an XR moved."""

    editor: str = ""
    """Who edited the Composition."""
    restored: str = ""
    """If that was a rollback, the number that the revision had before."""


@dataclass(slots=True, eq=False)
class StoredEntry:
    """The fields are the columns of a `Change` row."""

    pk: int
    at: float
    type: str
    rid: str
    root: str
    namespace: str
    summary: str
    health: str
    composition: str
    unwatched: bool
    data: ChangeData
    manager: str
    count: int
    last: float | None

    @property
    def position(self) -> tuple[float, int]:
        return self.at, self.pk

    @property
    def ended(self) -> float:
        return self.last or self.at

    @property
    def visible_at(self) -> float:
        """A time at which the tree contains this object, in the state that the entry describes."""
        if self.type == ChangeType.LEFT:
            return round(self.at - 0.001, 3)
        # An event's time is truncated to seconds, so it can be before the object's first version.
        return self.at + 1 if self.type == ChangeType.WARNING else self.at

    @property
    def id(self) -> ResourceId:
        return ResourceId.parse(self.rid)

    @property
    def message(self) -> str:
        return self.data.message or ""

    @property
    def writer(self) -> str:
        return self.data.writer or ""

    @property
    def restored(self) -> str:
        """For a rollback, the revision's previous number. Only the summary records it."""
        return self.summary.partition("rolled back: revision ")[2].partition(" ")[0]

    @property
    def routine(self) -> bool:
        return bool(self.data.routine)

    @property
    def by_crossplane(self) -> bool:
        """Whether Crossplane or a provider made this edit."""
        known = self.manager == "crossplane" or self.manager.startswith(_CROSSPLANE_MANAGERS)
        return known or self.routine or self.writer.startswith("the provider")

    @property
    def corrects(self) -> bool:
        return bool(self.data.corrected)

    @property
    def is_removal(self) -> bool:
        return self.type == ChangeType.LEFT

    @property
    def is_settled(self) -> bool:
        """The node is healthy, or has left its tree."""
        return self.is_removal or bool(self.health and Health(self.health).fine)

    @property
    def was_broken(self) -> bool:
        """Whether the node was failing or missing before this entry."""
        return self.data.from_ in BROKEN

    @property
    def breaks(self) -> bool:
        """Whether the node started to fail here."""
        if self.type == ChangeType.JOINED:
            return self.health == Health.FAILING
        return self.type == ChangeType.HEALTH and self.health in BROKEN and not self.was_broken

    @property
    def is_expected_child(self) -> bool:
        """A child that its parent lists before xpviz sees it. Its later arrival has no entry."""
        waiting = self.health in (Health.MISSING, Health.PROGRESSING)
        return self.type == ChangeType.JOINED and waiting and self.rid != self.root

    @property
    def drifted(self) -> list[DriftedField]:
        return [
            DriftedField(each.path, _as_text(each.wanted), _as_text(each.observed))
            for each in self.data.fields or ()
        ]


def _as_text(value: object) -> str:
    return value if value and isinstance(value, str) else orjson.dumps(value).decode()
