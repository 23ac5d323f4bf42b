"""Filters and tags that every template has."""

import re
from datetime import UTC, datetime
from functools import cache, lru_cache

from django import template
from django.conf import settings
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from xpviz.config import variables
from xpviz.core.building.masking import is_hidden
from xpviz.core.health import Health, Status
from xpviz.core.health.signals import names_a_problem
from xpviz.core.objects import words
from xpviz.core.objects.caching import RECENT
from xpviz.core.objects.conditions import Condition
from xpviz.core.objects.fields import format_time
from xpviz.core.objects.ids import ResourceId
from xpviz.core.objects.names import CLUSTER_SCOPED_SLUG
from xpviz.core.tree.causes import Cause
from xpviz.core.tree.tree import Node
from xpviz.render import labels
from xpviz.render.diagrams import CLUSTER_SCOPED
from xpviz.store.queries.resources import Hit
from xpviz.store.queries.trees import StoredTree, Tally
from xpviz.web.links import (
    cluster_url,
    composition_url,
    namespace_slug,
    namespace_url,
    resource_url,
    tree_url,
)
from xpviz.web.pages import parse_id

register = template.Library()

register.filter("duration", words.duration)
register.filter("fine_duration", words.fine_duration)
register.filter("counted", words.counted)
register.filter("iso", format_time)
register.filter("role", labels.role_label)
register.filter("marks", labels.mark_labels)
register.filter("unassessed_line", labels.unassessed_line)
register.filter("unassessed_counts", labels.unassessed_counts)
register.filter("is_hidden", is_hidden)
register.filter("as_id", parse_id)
register.filter("namespace_slug", namespace_slug)
register.filter("cluster_url", cluster_url)
register.simple_tag(namespace_url)
register.simple_tag(tree_url)
register.simple_tag(composition_url)
register.simple_tag(resource_url)


@register.filter
def namespace_name(name: str) -> str:
    return CLUSTER_SCOPED if name in ("", CLUSTER_SCOPED_SLUG) else name


@register.filter
def name(id: ResourceId) -> str:
    if not is_hidden(id):
        return id.name
    return format_html(
        '<i class="muted" title="You may not list this kind">{}</i>', labels.shown_name(id)
    )


@register.filter
def kind_name(group_kind: str) -> str:
    return group_kind.partition(".")[0]


@register.filter
def kind_group(group_kind: str) -> str:
    return group_kind.partition(".")[2]


@register.filter
def with_code(sentence: str) -> SafeString:
    """Turns the backticks around commands and fields into <code> elements."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(sentence)))


@register.filter
def grouped(number: int) -> str:
    return f"{number:,}"


@register.filter
def summary(cause: Cause, now: float) -> str:
    return cause.summary(now)


@register.filter
def ago(moment: float | None, now: float) -> str:
    if not moment:
        return ""
    phrase = "just now" if now - moment < 5 else f"{words.duration(now - moment)} ago"
    return format_html(
        '<time datetime="{0}" title="{0}">{1}</time>', format_time(int(moment)), phrase
    )


@register.filter
def clock(moment: float) -> SafeString:
    """In UTC, until the page's script puts it in the reader's time zone."""
    shown = datetime.fromtimestamp(moment, UTC).strftime("%d %b, %H:%M:%S UTC")
    return format_html(
        '<time datetime="{0}" title="{0}" data-local>{1}</time>', format_time(int(moment)), shown
    )


@register.simple_tag
@lru_cache(maxsize=RECENT)
def pill(tone: str, text: str = "") -> SafeString:
    """A state with a word and a symbol, so that it does not depend on colour."""
    mark = labels.MARKS[Health(tone)]
    return format_html(
        '<span class="pill {}"><i aria-hidden="true">{}</i>{}</span>',
        tone,
        mark,
        text or tone.capitalize(),
    )


@register.simple_tag
def own_pill(of: Node | Status | Hit, text: str = "") -> SafeString:
    """One object's health."""
    badge = labels.health_badge(of.health or Health.UNKNOWN, of.unassessed)
    return pill(badge.tone, text or badge.text.capitalize())


@register.simple_tag
def state_pill(state: str) -> SafeString:
    """How current a cluster's data is."""
    if state == "live":
        return mark_safe('<span class="pill healthy"><i aria-hidden="true">●</i>Live</span>')
    tones = {"stale": Health.FAILING, "syncing": Health.PROGRESSING}
    return pill(tones.get(state, Health.UNKNOWN), state.capitalize())


@register.simple_tag
def health_pill(stored: StoredTree, now: float) -> SafeString:
    health = stored.tree.health
    if health is Health.HEALTHY or not stored.since:
        return pill(health)
    if not stored.since_exact and now - stored.since < 1:
        return pill(health)
    bound = "" if stored.since_exact else "at least "
    return pill(health, f"{health.capitalize()} for {bound}{words.duration(now - stored.since)}")


@register.simple_tag
def condition_pill(status: str | None, node: Node, type: str) -> SafeString:
    if not status:
        return format_html('<span class="muted" aria-label="{}">–</span>', "not reported")  # noqa: RUF001
    if status == "Unknown":
        return pill(Health.UNKNOWN, status)
    condition: Condition | None = next((c for c in node.conditions if c.type == type), None)
    if not node.health.fine and condition and node.message and condition.words == node.message:
        return pill(node.health, status)
    if names_a_problem(type):
        return pill(Health.PROGRESSING if status == "True" else Health.PRESENT, status)
    if status == "True":
        return pill(Health.HEALTHY, status)
    return pill(Health.PRESENT if node.health.fine else Health.PROGRESSING, status)


@register.simple_tag
def health_bar(tally: Tally, unknown: int = 0, described: str = "") -> SafeString:
    """Each health has a minimum width, so one failing tree among thousands is visible."""
    parts = tally.parts + [(Health.UNKNOWN, unknown)] * bool(unknown)
    weights = [(health, max(count / (tally.total + unknown), 0.012)) for health, count in parts]
    scale, left, segments = 100 / (sum(weight for _, weight in weights) or 1), 0.0, []
    for health, weight in weights:
        segments.append((health, f"{left:.2f}", f"{weight * scale:.2f}"))
        left += weight * scale
    described = described or ", ".join(f"{count} {health}" for health, count in parts) or "None"
    rects = format_html_join("", '<rect class="{}" x="{}%" width="{}%" height="100%"/>', segments)
    return format_html(
        '<svg class="bar" role="img" aria-label="{0}"><title>{0}</title>{1}</svg>', described, rects
    )


@register.simple_tag(takes_context=True)
def page_query(context: template.Context, parameter: str, number: int) -> str:
    query = context["request"].GET.copy()
    query[parameter or "page"] = str(number)
    return f"?{query.urlencode()}"


@register.simple_tag
def static(path: str) -> str:
    """Replaces Django's tag, whose storage backend takes 5% of a page's render time."""
    return f"{settings.STATIC_URL}{path}"


@register.simple_tag
def preloaded_modules() -> SafeString:
    """Without these links, the browser finds each script only when another imports it."""
    return _preloads(static("js/"))


@cache
def _preloads(folder: str) -> SafeString:
    files = sorted(variables.assets().glob("static/js/*.js"))
    modules = [(folder + file.name,) for file in files if file.name != "theme.js"]
    return format_html_join("", '<link rel="modulepreload" href="{}">', modules)
