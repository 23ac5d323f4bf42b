"""Timeline entries, made by comparing an object's state before and after a change."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from xpviz.core.health import Health
from xpviz.core.objects.conditions import find
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import Role
from xpviz.core.objects.words import shortened, without_volatile_parts
from xpviz.core.redaction.known_secrets import equal_ignoring_masks
from xpviz.core.tree.tree import Node

MAX_MESSAGE_LENGTH = 600

_BEFORE_CREATION = (Health.MISSING, Health.PROGRESSING)
_AFTER_CREATION = (Health.PROGRESSING, Health.PRESENT)


class ChangeType(StrEnum):
    HEALTH = "health"
    CONDITION = "condition"
    REVISION = "revision"
    SPEC = "spec"
    PACKAGE = "package"
    WARNING = "warning"
    JOINED = "joined"
    LEFT = "left"
    READY = "ready"
    DRIFT = "drift"
    REPLACED = "replaced"


@dataclass(frozen=True, slots=True)
class FieldValues:
    path: str
    wanted: object
    observed: object


@dataclass(frozen=True, slots=True)
class ChangeData:
    """The details of an entry. Those that are set are stored, and are the API's `details`."""

    # `from` is a keyword. pydantic reads this setting, and need not be imported for it.
    __pydantic_config__: ClassVar = {"alias_generator": lambda name: name.removesuffix("_")}

    from_: str | None = None
    """The revision, package image or health before the change."""
    to: str | None = None
    """The revision or package image after it."""
    message: str | None = None
    retries: bool | None = None
    """The entry counts the retries of one error."""
    writer: str | None = None
    paths: list[str] | None = None
    diff: list[str] | None = None
    routine: bool | None = None
    """The edit is part of every creation or upgrade."""
    fields: list[FieldValues] | None = None
    corrected: bool | None = None
    """The drift has ended."""
    inferred: bool | None = None
    """The provider reports no values, so an update was the only sign of drift."""
    was: str | None = None
    """The id of the replaced object, if it had another name."""
    destroyed: bool | None = None
    """The external resource was deleted too."""
    revision: str | None = None
    seconds: int | float | None = None
    """The time from creation to Ready."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One entry of the timeline."""

    type: ChangeType
    resource: ResourceId
    summary: str
    """The rest of a sentence that starts with the resource's name."""
    health: Health | None = None
    composition: str = ""
    data: ChangeData = ChangeData()
    manager: str = ""
    count: int = 1
    last: float | None = None
    """The time of the last repeat."""


def node_changes(old: Node | None, new: Node | None, survives: bool = False) -> Iterator[Entry]:
    """`survives` is True if the object still exists, in this tree or in another."""
    if new is None:
        if old:
            yield _removal(old, survives)
        return
    if old is None:
        summary = "joined the tree" if new.parents else "was orphaned" if new.orphan else "appeared"
        yield Entry(ChangeType.JOINED, new.id, summary, new.health)
        return
    if old.revision and new.revision and old.revision != new.revision:
        before, after = (node.revision_number or node.revision for node in (old, new))
        data = ChangeData(from_=old.revision, to=new.revision)
        summary = f"moved from revision {before} to {after}"
        yield Entry(ChangeType.REVISION, new.id, summary, composition=new.composition, data=data)
    # A parent lists a child a moment before the child is seen.
    if not old.uid and new.uid and new.health in _AFTER_CREATION and old.health in _BEFORE_CREATION:
        return
    if old.health is not new.health:
        data = ChangeData(
            from_=old.health.value, message=shortened(new.message, MAX_MESSAGE_LENGTH)
        )
        summary = f"went from {old.health} to {new.health}"
        yield Entry(ChangeType.HEALTH, new.id, summary, new.health, data=data)
    else:
        yield from _condition_changes(old, new)


def _removal(node: Node, survives: bool) -> Entry:
    if survives:
        summary = "left the tree" if node.parents else "became part of another tree"
        return Entry(ChangeType.LEFT, node.id, summary)
    # A provider gives this reason once it has asked the external system to delete.
    deleting = find(node.conditions, "Ready").reason == "Deleting"
    if node.role is Role.MANAGED and deleting and not node.policies:
        summary = "was deleted, with its external resource"
        return Entry(ChangeType.LEFT, node.id, summary, data=ChangeData(destroyed=True))
    deleted = not node.parents or node.health is Health.DELETING
    return Entry(ChangeType.LEFT, node.id, "was deleted" if deleted else "left the tree")


def _condition_changes(old: Node, new: Node) -> Iterator[Entry]:
    known: dict[tuple[str, str, str], list[str]] = {}
    for c in old.conditions:
        known.setdefault((c.type, c.status, c.reason), []).append(without_volatile_parts(c.message))
    for condition in new.conditions:
        state = condition.type, condition.status, condition.reason
        message = without_volatile_parts(condition.message)
        if not any(equal_ignoring_masks(before, message) for before in known.get(state, ())):
            reason = f" ({condition.reason})" if condition.reason else ""
            data = ChangeData(message=shortened(condition.message, MAX_MESSAGE_LENGTH))
            summary = f"reports {condition.type}={condition.status}{reason}"
            yield Entry(ChangeType.CONDITION, new.id, summary, new.health, data=data)
