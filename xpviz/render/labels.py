"""The words and marks that every rendering of a node shares."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xpviz.core.building.masking import is_hidden
from xpviz.core.fields.management import Mark
from xpviz.core.graph.records import Wrapped
from xpviz.core.health import Health
from xpviz.core.health.crossplane import WAITING
from xpviz.core.health.states import Unassessed
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.kinds import ROOT_ROLES, Role
from xpviz.core.objects.words import counted, listed
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Node, Tree

MARKS = {
    Health.FAILING: "✕",
    Health.MISSING: "∅",
    Health.DELETING: "−",  # noqa: RUF001
    Health.UNKNOWN: "?",
    Health.PROGRESSING: "◐",
    Health.PAUSED: "‖",
    Health.HEALTHY: "✓",
    Health.PRESENT: "•",
}
# Fill and outline, for formats that have no stylesheet.
COLOURS = {
    Health.FAILING: ("#fdecec", "#d43535"),
    Health.MISSING: ("#fdecec", "#d43535"),
    Health.DELETING: ("#f3ecfd", "#8250df"),
    Health.UNKNOWN: ("#eceff4", "#667085"),
    Health.PROGRESSING: ("#fdf3d9", "#c98a0b"),
    Health.PAUSED: ("#e6f0fd", "#2f6fd0"),
    Health.HEALTHY: ("#ffffff", "#98a2b3"),
    Health.PRESENT: ("#f5f6f9", "#98a2b3"),
}
_ROLES = {
    Role.CLAIM: "Claim",
    Role.XR: "XR",
    Role.MANAGED: "MR",
    Role.CONFIG: "Config",
    Role.PACKAGE: "Package",
}
_UNASSESSED = {Unassessed.NOT_UNDERSTOOD: "not understood", Unassessed.NOT_READ: "not read"}
_POLICIES = {
    Mark.PAUSED: "Reconciliation is paused.",
    Mark.OBSERVE_ONLY: "Crossplane reads the external resource, and never changes or deletes it.",
    Mark.ORPHAN_ON_DELETE: "Deleting this leaves the external resource in place.",
}


class MarkLabel(NamedTuple):
    mark: Mark
    text: str
    meaning: str


class Badge(NamedTuple):
    text: str
    tone: Health

    def __str__(self) -> str:
        return f"{MARKS[self.tone]} {self.text}"


def shown_name(id: ResourceId) -> str:
    return "Hidden" if is_hidden(id) else id.name


def kind_label(tree: Tree, id: ResourceId) -> str:
    return str(id.group_kind) if id.kind in tree.like_named_kinds else id.kind


def role_label(node: Node) -> str:
    revision = f"rev {node.revision_number}" if node.revision_number else ""
    parts = (
        _ROLES.get(node.role, ""),
        revision,
        "orphan" if node.orphan else "",
        "stale" if node.stale else "",
    )
    return " · ".join(filter(None, parts))


def health_badge(health: Health, unassessed: Unassessed | None) -> Badge:
    """An unassessed node shows the reason. `present` would suggest that it has no status."""
    if unassessed and health is Health.PRESENT:
        return Badge(_UNASSESSED[unassessed], Health.UNKNOWN)
    return Badge(health.value, health)


def wrapped_badge(inner: Wrapped) -> Badge:
    return health_badge(inner.status.health, inner.status.unassessed)


def badges(node: Node) -> list[Badge]:
    """One badge each for Synced and Ready if the node reports them, or else its summary."""
    overruled = node.health_rule and not node.health.fine and node.ready == "True"
    if node.role not in ROOT_ROLES or not node.conditions or overruled:
        text = _UNASSESSED[node.unassessed].capitalize() if node.unassessed else node.summary
        return [Badge(text, health_badge(node.health, node.unassessed).tone)]
    shown = []
    if node.health is Health.DELETING:
        shown.append(Badge("Deleting", node.health))
    if node.health is Health.PAUSED:
        shown.append(Badge("Paused", node.health))
    elif node.summary == WAITING:
        shown.append(Badge("Not synced: waiting", Health.PROGRESSING))
    elif node.synced:
        shown.append(_condition_badge("synced", node.synced, Health.FAILING))
    if node.health is Health.FAILING and node.synced != "False" and not node.wraps:
        shown.append(Badge("Failed", node.health))
    if node.health is not Health.DELETING or node.ready == "True":
        shown.append(_condition_badge("ready", node.ready or "False", Health.PROGRESSING))
    return shown


def mark_labels(node: Node) -> list[MarkLabel]:
    """The `paused` mark is left out if the node's health is already `paused`."""
    return [
        MarkLabel(mark, "≠ differs", _differing_line(node))
        if mark is Mark.DIFFERS
        else MarkLabel(mark, mark.value, _POLICIES[mark])
        for mark in node.marks
        if mark is not Mark.PAUSED or node.health is not Health.PAUSED
    ]


def _differing_line(node: Node) -> str:
    paths = [path.removeprefix("spec.forProvider.") for path in node.differing]
    return f"Differs from what is wanted in {listed(paths)}."


def status_line(node: Node) -> str:
    return "  ".join(map(str, badges(node)))


def healthy_line(shown: Iterable[Badge]) -> str:
    """The badges that need no attention, under one mark, as in "✓ Synced, Ready"."""
    fine = [badge for badge in shown if badge.tone.fine]
    return ", ".join([*map(str, fine[:1]), *(badge.text for badge in fine[1:])])


def fact_texts(node: Node) -> list[str]:
    """A number has no meaning alone, so it is shown with the fact's name."""
    return [
        f"{name} {value}" if value.replace(".", "").isdecimal() else value
        for name, value in node.facts
    ]


def unassessed_counts(tree: Tree) -> list[str]:
    """Phrases such as "2 not understood"."""
    return [f"{count:,} {text}" for why, text in _UNASSESSED.items() if (count := tree.count(why))]


def unassessed_line(tree: Tree) -> str:
    unclear, unread = tree.count(Unassessed.NOT_UNDERSTOOD), tree.count(Unassessed.NOT_READ)
    gaps = [
        *([f"does not understand the status of {counted(unclear, 'node')}"] if unclear else []),
        *([f"has not read {counted(unread, 'Secret')}"] if unread else []),
    ]
    them = "it" if unclear + unread == 1 else "them"
    return (
        f"xpviz {' and '.join(gaps)}. It uses what Crossplane reports about {them}." if gaps else ""
    )


def waiting_line(tree: Tree, cause: Cause) -> str:
    """Names the kinds that wait for a cause, as in "Database and App only wait for it"."""
    waiting = [
        tree.by_id[id]
        for id in reversed(cause.affected)
        if id not in (cause.resource, cause.seen_at)
    ]
    # Resources that fail with the same error share one cause. None of them waits for another.
    if cause.resource == cause.seen_at and (blamed := tree.by_id.get(cause.resource)):
        waiting = [n for n in waiting if (n.summary, n.role) != (blamed.summary, Role.MANAGED)]
    kinds = list(dict.fromkeys(node.id.kind for node in waiting))
    return f"{listed(kinds)} only {'waits' if len(kinds) == 1 else 'wait'} for it." if kinds else ""


def integration_notes(node: Node) -> Iterator[str]:
    for delivery in node.deliveries:
        yield f"Delivered by {delivery.tool} {delivery.by.label}: {delivery.status}."
    if policies := list(dict.fromkeys(violation.policy for violation in node.violations)):
        yield f"Does not pass {listed(policies)}."


def _condition_badge(word: str, status: str, when_false: Health) -> Badge:
    if status == "True":
        return Badge(word.capitalize(), Health.HEALTHY)
    return (
        Badge(f"Not {word}", when_false)
        if status == "False"
        else Badge(f"{word.capitalize()}?", Health.UNKNOWN)
    )
