from django.http import HttpRequest, HttpResponse

from xpviz.core.deletion.fates import Fate
from xpviz.core.health import Health
from xpviz.store import topics
from xpviz.store.reading.deletion import deletion_of
from xpviz.web.clusters import get_cluster
from xpviz.web.lookup import whole_tree
from xpviz.web.pages import page, paged, parse_id

ROWS_PER_PAGE = 25
_SECTIONS = {
    Fate.UNKNOWN: ("Unknown", "unknown", "These may be destroyed, with anything under them."),
    Fate.DESTROYED: ("Destroyed", "failing", "The provider deletes the external resource."),
    Fate.ORPHANED: ("Orphaned", "paused", "The external resource stays, with nothing managing it."),
    Fate.DELETED: ("Deleted", "deleting", "These go from the cluster."),
    Fate.KEPT: ("Kept", "present", "The garbage collector leaves these."),
    Fate.ABSENT: ("Already absent", "present", "There is nothing to delete."),
}
_RELATIONS = {
    "reference": "refers to",
    "input": "reads",
    "config": "connects through",
    "namespace": "would be deleted along with",
}


def delete_preview(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, top, text = get_cluster(cluster), parse_id(id), request.GET.get("q", "").strip()
    whole = whole_tree(row, top, None).tree
    deletion = deletion_of(row, whole, top)
    shown, counts = deletion.matching(text), deletion.preview.counts
    sections = []
    for fate, (title, tone, meaning) in _SECTIONS.items():
        outcomes = [outcome for outcome in shown.preview.outcomes if outcome.fate is fate]
        if counts[fate] or fate in (Fate.DESTROYED, Fate.ORPHANED):
            rows = paged(request, outcomes, ROWS_PER_PAGE, fate)
            heading = {"title": title, "tone": tone, "meaning": meaning}
            sections.append({"fate": fate, "count": counts[fate], "page": rows, **heading})
    references = [(found, _RELATIONS.get(found.relation, "relies on")) for found in shown.referrers]
    context = {
        "text": text,
        "top": top,
        "root": whole.root.id,
        "namespace": whole.root.id.namespace,
        "deletion": deletion,
        "preview": deletion.preview,
        "under_way": whole.by_id[top].health is Health.DELETING,
        "sections": sections,
        "usage_page": paged(request, shown.preview.protections, ROWS_PER_PAGE, "usages"),
        "reference_page": paged(request, references, ROWS_PER_PAGE, "references"),
    }
    follow = [topics.tree(whole.root.id), topics.resource(top), topics.SPECS]
    return page(request, row, "foresight/deletion.html", context, follow=follow)
