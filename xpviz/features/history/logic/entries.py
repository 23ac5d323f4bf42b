"""A timeline entry as it is read back."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from xpviz.core.health import BROKEN, Health
from xpviz.core.objects.fields import mappings, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.tree.changes import ChangeType

_CROSSPLANE_MANAGERS = ("apiextensions.crossplane.io/", "managed.crossplane.io/")


class DriftedField(NamedTuple):
    path: str
    wanted: str
    observed: str


class Gap(NamedTuple):
    """A period in which xpviz was not watching."""

    start: float
    end: float
    ongoing: bool = False


class Origin(NamedTuple):
    """Where the revision came from that an XR moved to."""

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
    data: dict[str, Any]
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
        """A time at which the tree has this object, and shows what the entry says."""
        if self.type == ChangeType.LEFT:
            return round(self.at - 0.001, 3)
        # An event's time is cut to whole seconds, so it can be before the object's first version.
        return self.at + 1 if self.type == ChangeType.WARNING else self.at

    @property
    def id(self) -> ResourceId:
        return ResourceId.parse(self.rid)

    @property
    def message(self) -> str:
        return text(self.data, "message")

    @property
    def writer(self) -> str:
        return text(self.data, "writer")

    @property
    def restored(self) -> str:
        """For a Composition's rollback, the number that the revision had before."""
        return self.summary.partition("rolled back: revision ")[2].partition(" ")[0]

    @property
    def routine(self) -> bool:
        return bool(self.data.get("routine"))

    @property
    def by_crossplane(self) -> bool:
        """Whether Crossplane or a provider made this edit."""
        known = self.manager == "crossplane" or self.manager.startswith(_CROSSPLANE_MANAGERS)
        return known or self.routine or self.writer.startswith("the provider")

    @property
    def corrects(self) -> bool:
        return bool(self.data.get("corrected"))

    @property
    def breaks(self) -> bool:
        """Whether the node started to fail here."""
        if self.type == ChangeType.JOINED:
            return self.health == Health.FAILING
        changed = self.type == ChangeType.HEALTH and self.data.get("from") not in BROKEN
        return changed and self.health in BROKEN

    @property
    def is_awaited(self) -> bool:
        """A parent lists a child before the child is seen. No entry says when it is."""
        waiting = self.health in (Health.MISSING, Health.PROGRESSING)
        return self.type == ChangeType.JOINED and waiting and self.rid != self.root

    @property
    def drifted(self) -> list[DriftedField]:
        return [
            DriftedField(text(each, "path"), *map(_shown, map(each.get, ("wanted", "observed"))))
            for each in mappings(self.data, "fields")
        ]


def _shown(value: Any) -> str:
    return value if value and isinstance(value, str) else orjson.dumps(value).decode()
