"""Drawing a scene. The page and the exported file share this markup and static/css/graph.css."""

from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import blake2b
from html import escape
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import quote

from xpviz.core.building.masking import is_hidden
from xpviz.core.graph.records import Wrapped
from xpviz.core.health.states import PRESENT
from xpviz.core.objects.conditions import Condition
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.objects.words import counted
from xpviz.core.tree.tree import Node
from xpviz.render.icons import icon_of
from xpviz.render.labels import (
    MARKS,
    Badge,
    MarkLabel,
    badges,
    fact_texts,
    health_badge,
    healthy_line,
    kind_label,
    mark_labels,
    role_label,
    shown_name,
    wrapped_badge,
)
from xpviz.render.layout import NODE_WIDTH
from xpviz.render.scene import Box, Curve, Scene
from xpviz.render.typesetting import BOLD, fitted, text_width

_BUTTON_ATTRIBUTES = 'role="button" tabindex="0"'
_PAD = 12
_INNER_WIDTH = NODE_WIDTH - 2 * _PAD
_HEAD_X = _PAD + 32
_HEAD_WIDTH = NODE_WIDTH - _PAD - _HEAD_X
_FLAG_WIDTH = 76


def draw(
    scene: Scene, scope: str = "", selected: ResourceId | None = None, link: str | None = None
) -> str:
    """The inside of an <svg>.

    Each node links to `link` followed by its id. With an empty `link`, nodes are buttons that
    select. With None, they are not interactive.
    """
    scope = scope or _element_id(scene.tree.root.id)
    # One element per line, since a live page is sent only the lines that have changed.
    curves = "\n".join(map(_curve, scene.curves))
    boxes = "\n".join(_box(scene, box, scope, selected, link) for box in scene.boxes)
    return f'<g class="edges" id="{scope}-edges">{curves}</g><g id="{scope}-nodes">{boxes}</g>'


def _curve(curve: Curve) -> str:
    title = f"<title>{escape(curve.title)}</title>" if curve.title else ""
    classes = f"{curve.health} {curve.style}"
    head = f'<path class="edge head {classes}" d="{curve.head}"/>' if curve.head else ""
    return f'<path class="edge {classes}" d="{curve.path}">{title}</path>{head}'


def _box(scene: Scene, box: Box, scope: str, selected: ResourceId | None, link: str | None) -> str:
    node = box.item.node
    if node is None:
        return _fold(box, scope, interactive=link == "")
    id, shared = escape(str(node.id)), _shared_parts(scene, node, box.height)
    element = f"{scope}-{_element_id(node.id)}"
    marks = (
        " outside" * box.outside
        + " unassessed" * bool(node.unassessed)
        + " masked" * is_hidden(node.id)
        + " culprit" * (node.id == scene.culprit)
        + " selected" * (node.id == selected)
    )
    attributes = (
        f'class="node {node.health}{marks}" id="{element}" '
        f'data-{"dependency" if box.outside else "id"}="{id}" data-health="{node.health}"'
    )
    if link == "":
        attributes += f' data-select="{id}" {_BUTTON_ATTRIBUTES}'
        if node.parents:
            attributes += f' data-parent="{scope}-{_element_id(node.parents[0])}"'
    content = "".join(_content(scene, node, shared))
    if link == "" and scene.crowded:
        # static/js/canvas.js turns this into elements when the node comes into view.
        markup = content.replace("&", "&amp;").replace("'", "&#39;")
        content = f"""<g class="deferred" id="{element}-labels" data-markup='{markup}'></g>"""
    shapes = [_card(box.height), content]
    if node.id == selected:
        shapes.insert(1, _rect("ring", -4.5, -4.5, NODE_WIDTH + 9, box.height + 9, 13))
    title = f"{node.id.group_kind} {shown_name(node.id)}, {shared.description}"
    drawn = _group(attributes, box.x, box.y, title, shapes)
    if link:
        return f'<a href="{escape(link + quote(str(node.id)))}" tabindex="-1">{drawn}</a>'
    return drawn + (_toggle(box, scope) if link == "" and box.item.has_children else "")


def _fold(box: Box, scope: str, interactive: bool) -> str:
    item = box.item
    tone, count, below = "", f"✓ {item.count}", item.kinds
    if item.unassessed:
        tone, count = " unassessed", f"? {item.unassessed} unassessed"
        if healthy := item.hidden - item.unassessed:
            below = f"and {healthy} healthy"
    attributes = f'class="fold{tone}" id="{scope}-{_element_id(box.owner)}-fold"'
    if interactive:
        attributes += f' data-unfold="{escape(str(box.owner))}" {_BUTTON_ATTRIBUTES}'
        attributes += f' data-parent="{scope}-{_element_id(box.owner)}"'
    shapes = [
        _card(box.height),
        _text("count", _PAD, 21, count),
        _text("name", _PAD, 38, fitted(below, 11.5, _INNER_WIDTH, keep_end=False)),
    ]
    return _group(attributes, box.x, box.y, f"{item.count}: {item.kinds}", shapes)


class _SharedParts(NamedTuple):
    """The parts of a box that do not include the node's name. Many nodes share them."""

    head: str
    status: str
    marks: str
    description: str


_SHOWN = (
    *("role", "health", "summary", "revision_number", "orphan", "health_rule", "unassessed"),
    *("differing", "policies", "facts"),
)
_shown_of = attrgetter(*_SHOWN)


def _shared_parts(scene: Scene, node: Node, height: int) -> _SharedParts:
    # If the cause is outside the tree, `culprit` is only the member that is nearest to it.
    blamed = node.id == scene.culprit == scene.tree.causes[0].resource
    states = tuple([(each.type, each.status, each.stale) for each in node.conditions])
    frame = kind_label(scene.tree, node.id), blamed, height
    return _cached_parts(*frame, node.id.group_kind, states, bool(node.wraps), _shown_of(node))


@lru_cache(maxsize=1024)
def _cached_parts(
    label: str,
    blamed: bool,
    height: int,
    kind: GroupKind,
    states: tuple[tuple[str, str, bool], ...],
    wraps: bool,
    fields: tuple[Any, ...],
) -> _SharedParts:
    """Draws a node that is built from the arguments alone, so the cache key is always complete."""
    id = kind.named("")
    node = Node(
        id,
        conditions=tuple(Condition(type, status, stale=stale) for type, status, stale in states),
        wraps=Wrapped(id, PRESENT) if wraps else None,
        **dict(zip(_SHOWN, fields, strict=True)),
    )
    shown, facts, marks = badges(node), fact_texts(node), mark_labels(node)
    health = f"{health_badge(node.health, node.unassessed).text}. {'  '.join(map(str, shown))}"
    # A card has room for only the start of a group, which is what most often differs.
    head = _head(icon_of(node).path, ".".join(label.split(".")[:2]), role_label(node), blamed)
    description = " · ".join([health, *facts, *(mark.meaning for mark in marks)])
    return _SharedParts(head, _status(shown, facts), _marks(marks, height), description)


def _content(scene: Scene, node: Node, shared: _SharedParts) -> Iterator[str]:
    yield shared.head
    elsewhere = node.id.namespace not in ("", scene.tree.root.id.namespace)
    name = f"{node.id.namespace}/{node.id.name}" if elsewhere else shown_name(node.id)
    yield _text("name", _HEAD_X, 39, fitted(name, 11.5, _HEAD_WIDTH))
    yield shared.status
    if node.wraps:
        tone = wrapped_badge(node.wraps).tone
        wraps = fitted(f"{MARKS[tone]} {node.wraps.id.label}", 11, _INNER_WIDTH)
        yield _text(f"wraps {tone}", _PAD, 79, wraps)
    if node.violations:
        yield _flag(len(node.violations))
    if node.resource_name:
        yield _tag(node.resource_name, _INNER_WIDTH - 12 - _FLAG_WIDTH * bool(node.violations))
    yield shared.marks


@cache
def _card(height: int) -> str:
    return _rect("card", 0, 0, NODE_WIDTH, height, 9)


def _head(icon: str, kind: str, label: str, blamed: bool) -> str:
    spare = _HEAD_WIDTH - 6 - text_width(kind, 13 * BOLD)
    choices = [f"{label} · root cause".lstrip(" ·"), "root cause"] if blamed else []
    role = next((each for each in choices if text_width(each, 10) <= spare), label)
    # If the kind is long, leave out a role that the kind already implies.
    role = "" if text_width(role, 10) > spare and role in ("MR", "Config", "Package") else role
    role = fitted(role, 10, max(spare, 62))
    kind = fitted(kind, 13 * BOLD, _HEAD_WIDTH - 6 * bool(role) - text_width(role, 10))
    return (
        f'<path class="icon" transform="translate({_PAD} 15)" d="{icon}"/>'
        + _text("kind", _HEAD_X, 23, kind)
        + _text("role", NODE_WIDTH - _PAD, 22.5, role)
    )


@lru_cache(maxsize=1024)
def _tag(name: str, room: int) -> str:
    name = fitted(name, 10.5, room)
    plate = _rect("tag", _PAD, -7, text_width(name, 10.5) + 10, 14, 4)
    return plate + _text("tag-name", _PAD + 5, 3.5, name)


def _flag(count: int) -> str:
    """The policy flag. It is kept away from the pills, because it does not affect health."""
    left, shown = NODE_WIDTH - _PAD - _FLAG_WIDTH + 2, count if count < 100 else "99+"
    return (
        f'<g class="flag"><rect x="{left}" y="-7" width="{_FLAG_WIDTH}" height="14" rx="4"/>'
        f'<text x="{left + _FLAG_WIDTH / 2}" y="3.5">⚑ {shown} policy</text></g>'
    )


def _marks(labels: list[MarkLabel], height: int) -> str:
    """Drawn on the card's lower edge, from the right. Marks do not affect health either."""
    right, drawn = float(NODE_WIDTH - _PAD + 2), ""
    for label in reversed(labels):
        width = text_width(label.text, 10.5) + 14
        right -= width
        drawn += f'<g class="mark {label.mark}">{_rect("plate", right, height - 5, width, 14, 4)}'
        drawn += f'<text x="{right + width / 2:.0f}" y="{height + 5.5}">{label.text}</text></g>'
        right -= 4
    return drawn


def _status(shown: list[Badge], facts: list[str]) -> str:
    """Plain text for healthy badges, a pill for each other badge, and as many facts as fit."""
    quiet = fitted(healthy_line(shown), 10, _INNER_WIDTH, keep_end=False)
    x = _PAD + text_width(quiet, 10) + 6 if quiet else _PAD - 2.0
    drawn, right = _text("quiet", _PAD, 59, quiet), NODE_WIDTH - _PAD
    unhealthy = [badge for badge in shown if not badge.tone.fine]
    texts = list(map(str, unhealthy))
    spare = right + 6 - x - sum(text_width(text, 10.5) + 16 for text in texts)
    for badge, text in zip(unhealthy, texts, strict=True):
        if spare < 0 and text is max(texts, key=len):
            text = fitted(text, 10.5, text_width(text, 10.5) + spare, keep_end=False)
        width = text_width(text, 10.5) + 12
        drawn += f'<g class="pill {badge.tone}">{_rect("plate", x, 47, width, 17, 8.5)}'
        drawn += f'<text x="{x + width / 2:.0f}" y="59.3">{escape(text)}</text></g>'
        x += width + 4
    kept: list[str] = []
    for fact in facts:
        if text_width(" · ".join([*kept, fact]), 10) <= right - x:
            kept.append(fact)
    return drawn + _text("values", right, 59, " · ".join(kept))


def _toggle(box: Box, scope: str) -> str:
    hidden = box.item.hidden
    label = f"Show {counted(hidden, 'node')} under" if hidden else "Collapse"
    sign, width = (f"+{hidden}", 16 + 7 * len(str(hidden))) if hidden else ("−", 16)  # noqa: RUF001
    tone = box.item.hidden_health if hidden else "idle"
    attributes = (
        f'class="toggle {tone}" id="{scope}-{_element_id(box.owner)}-toggle" {_BUTTON_ATTRIBUTES} '
        f'data-collapse="{escape(str(box.owner))}" aria-expanded="{"false" if hidden else "true"}"'
    )
    shapes = [_rect("plate", 0, 0, width, 16, 8), _text("sign", width / 2, 11.8, sign)]
    title = f"{label} {box.owner.label}"
    return _group(attributes, box.x + NODE_WIDTH - 8, box.middle - 8, title, shapes)


def _group(attributes: str, x: float, y: float, title: str, shapes: list[str]) -> str:
    inside = f"<title>{escape(title)}</title>{''.join(shapes)}"
    return f'<g {attributes} transform="translate({x} {y})">{inside}</g>'


def _rect(name: str, x: float, y: float, width: float, height: float, radius: float) -> str:
    size = f'width="{width:.0f}" height="{height}"'
    return f'<rect class="{name}" x="{x:.1f}" y="{y}" {size} rx="{radius}"/>'


def _text(name: str, x: float, y: float, content: str) -> str:
    return f'<text class="{name}" x="{x}" y="{y}">{escape(content)}</text>' if content else ""


@lru_cache(maxsize=256)
def _element_id(id: ResourceId) -> str:
    return "n" + blake2b(str(id).encode(), digest_size=5).hexdigest()
