"""Template tags for a node outside the graph: in the table, the drawer and the lists."""

from functools import cache

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from xpviz.core.objects.words import duration
from xpviz.core.tree.tree import Node
from xpviz.render import labels
from xpviz.render.icons import icon_of
from xpviz.web.templatetags.xpviz import own_pill

register = template.Library()


@register.simple_tag
def icon(node: Node) -> SafeString:
    return _icon(node.health, icon_of(node).path)


@cache
def _icon(health: str, path: str) -> SafeString:
    svg = '<svg class="icon {}" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>'
    return format_html(svg, health, path)


@register.simple_tag
def status(node: Node) -> SafeString:
    """Plain text for a healthy node. Otherwise a pill, and the Synced and Ready conditions."""
    shown = labels.badges(node)
    if node.health.fine and not node.unassessed and all(badge.tone.fine for badge in shown):
        return format_html("<small>{}</small>", labels.healthy_line(shown))
    health_text = labels.health_badge(node.health, node.unassessed).text
    more = ", ".join(badge.text for badge in shown if badge.text.lower() != health_text)
    return format_html("{} <small>{}</small>", own_pill(node), more)


@register.filter
def facts(node: Node) -> str:
    return " · ".join(labels.fact_texts(node))


@register.filter
def age(node: Node, now: float) -> str:
    return duration(max(now - node.created, 0)) if node.created else ""
