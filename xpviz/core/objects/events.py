from dataclasses import dataclass

from xpviz.core.objects.fields import Manifest, mapping, moment, number, text
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.words import without_volatile_parts

# The reasons of the events that a provider emits after each write to the external system.
CREATED, UPDATED = "CreatedExternalResource", "UpdatedExternalResource"


@dataclass(frozen=True, slots=True)
class Event:
    """A Kubernetes Event. `about` is its involved object."""

    about: ResourceId
    about_uid: str
    type: str
    reason: str
    message: str
    count: int
    first: float
    last: float

    @property
    def topic(self) -> tuple[str, str, str]:
        """A key that is the same for every repeat of one event."""
        return self.about_uid, self.reason, without_volatile_parts(self.message)


def is_event(manifest: Manifest) -> bool:
    return manifest.get("kind") == "Event" and (
        "involvedObject" in manifest or "regarding" in manifest
    )


def read_event(manifest: Manifest) -> Event:
    """Read an Event from either of its two APIs."""
    about = mapping(manifest, "involvedObject") or mapping(manifest, "regarding")
    created = moment(manifest, "eventTime") or moment(manifest, "metadata", "creationTimestamp")
    first = moment(manifest, "firstTimestamp") or moment(manifest, "deprecatedFirstTimestamp")
    last = (
        moment(manifest, "series", "lastObservedTime")
        or moment(manifest, "lastTimestamp")
        or moment(manifest, "deprecatedLastTimestamp")
    )
    count = number(manifest, "series", "count") or number(manifest, "count")
    return Event(
        about=ResourceId.referenced(about),
        about_uid=text(about, "uid"),
        type=text(manifest, "type") or "Normal",
        reason=text(manifest, "reason"),
        message=text(manifest, "message") or text(manifest, "note"),
        count=min(max(count or number(manifest, "deprecatedCount"), 1), 2**31 - 1),
        first=first or created or last or 0,
        last=last or first or created or 0,
    )
