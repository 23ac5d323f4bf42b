"""The page of the delete preview."""

import math
import time

from django.http import HttpRequest, HttpResponse

from xpviz.core.objects.ids import ResourceId
from xpviz.features.deletion.logic.fates import Fate
from xpviz.features.deletion.logic.index import NAMESPACE
from xpviz.features.deletion.logic.preview import Preview
from xpviz.features.deletion.logic.protections import Effect
from xpviz.features.deletion.logic.summary import summary
from xpviz.features.deletion.queries import get_preview, knows_namespace
from xpviz.features.trees.lookup import whole_tree
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import trees
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import page, paged, parse_id

ROWS_PER_PAGE = 25
# The page of a large preview delays each update by its build time multiplied by this.
UPDATE_DELAY_FACTOR = 9
_SECTIONS = {
    Fate.DESTROYED: ("Destroyed", "failing", "The external resource is deleted."),
    Fate.UNKNOWN: ("Unknown", "unknown", "These may be deleted, with everything under them."),
    Fate.ORPHANED: ("Orphaned", "paused", "The external resource stays, and nothing manages it."),
    Fate.DELETED: ("Deleted", "deleting", "These are deleted from the cluster."),
    Fate.KEPT: ("Kept", "present", "The garbage collector does not delete these."),
    Fate.ABSENT: ("Already absent", "present", "There is nothing to delete."),
}
_EFFECTS = {
    Effect.BLOCKS: ("Blocked", "progressing"),
    Effect.MAY_BLOCK: ("May be blocked", "unknown"),
    Effect.NONE: ("Not protected", "failing"),
    Effect.DELAYS: ("Deleted in order", "present"),
    Effect.RELEASES: ("Released", "deleting"),
}
_RELATIONS = {
    "reference": "refers to",
    "input": "reads",
    "config": "connects through",
    "composition": "stops being reconciled without",
    "function": "stops being reconciled without",
    "mounts": "mounts",
    "wraps": "wraps, and would try to restore,",
    "composes": "would try to restore its deleted resources, such as",
    "namespace": "would lose what it manages in",
}


def get_root(cluster: Cluster, top: ResourceId) -> ResourceId:
    """The root of the tree that contains `top`. Raises Http404 if there is none."""
    # Namespaces are not watched. xpviz knows that one exists only from the objects in it.
    if top == NAMESPACE.named(top.name) and knows_namespace(cluster, top.name):
        found = trees.containing(cluster.name, top)
        return found.tree.root.id if found else top
    return whole_tree(cluster, top, None, unwatched_too=False).tree.root.id


def delete_preview(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, top, text = get_cluster(cluster), parse_id(id), request.GET.get("q", "").strip()
    started = time.monotonic()
    root, preview = get_root(row, top), get_preview(row, top)
    matching = preview.matching(text)
    sections = []
    for fate, (title, tone, description) in _SECTIONS.items():
        outcomes = [outcome for outcome in matching.outcomes if outcome.fate is fate]
        outcomes.sort(key=lambda outcome: (bool(outcome.held), outcome.possible != Fate.DESTROYED))
        if (count := preview.counts[fate]) or fate in (Fate.DESTROYED, Fate.ORPHANED):
            rows = paged(request, outcomes, ROWS_PER_PAGE, fate)
            held = sum(each.fate is fate and bool(each.held) for each in preview.outcomes)
            heading = {"title": title, "tone": tone, "description": description}
            sections.append({"fate": fate, "count": count, "held": held, "page": rows, **heading})
    usages = [(found, *_EFFECTS[found.effect]) for found in matching.protections]
    references = [(ref, _RELATIONS.get(ref.relation, "relies on")) for ref in matching.referrers]
    delay = math.ceil(UPDATE_DELAY_FACTOR * (time.monotonic() - started))
    context = {
        "text": text,
        "top": top,
        "root": root,
        "namespace": root.namespace,
        "preview": preview,
        "summary": summary(preview),
        "tone": _tone(preview),
        "incomplete": preview.partial or bool(preview.gaps or preview.counts[Fate.UNKNOWN]),
        "sections": sections,
        "update_delay": delay if preview.is_large else None,
        "usage_page": paged(request, usages, ROWS_PER_PAGE, "usages"),
        "reference_page": paged(request, references, ROWS_PER_PAGE, "references"),
    }
    follow = [topics.tree(root), topics.resource(top), topics.SPECS]
    return page(request, row, "deletion/deletion.html", context, follow=follow)


def _tone(preview: Preview) -> str:
    if preview.may_destroy:
        return "failing"
    if preview.held_count or preview.referrers:
        return "progressing"
    return "unknown" if preview.partial or preview.counts[Fate.UNKNOWN] else "present"
