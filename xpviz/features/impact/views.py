"""The result that the paste box of a Composition's page shows."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.words import listed
from xpviz.core.redaction.readable import printable
from xpviz.errors import UserError
from xpviz.features.impact.queries import impacts_of
from xpviz.features.impact.sections import diff_lines, namespace_counts, sections, title
from xpviz.features.impact.texts import MAX_BYTES, read_manifests
from xpviz.web.clusters import get_cluster

_MAX_ROWS, _MAX_LINES = 100, 600
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "muted"}


# Viewers share a page's HTML, so it has no CSRF token. `guards` refuses cross-site requests.
@csrf_exempt
@require_POST
def impact(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    try:
        reply = impacts_of(row, read_body(request, "the pasted text")).document()
    except UserError as error:
        context = {"error": printable(str(error))}
        return HttpResponse(render_to_string("impact/result.html", context), status=400)
    result = {"items": map(_item_context, reply["items"]), "skipped": listed(reply["skipped"], 10)}
    return HttpResponse(render_to_string("impact/result.html", result | {"cluster": row}))


def read_body(request: HttpRequest, name: str) -> list[Manifest]:
    return read_manifests(request.read(MAX_BYTES + 1), name)


def _item_context(item: Manifest) -> Manifest:
    lines = list(diff_lines(item["changes"]))
    return item | {
        "title": title(item),
        "tone": "failing" if item["harmful"] else "deleting" if item["removed"] else "unknown",
        "namespaces": listed(namespace_counts(item), 20),
        "sections": [
            (heading, rows[:_MAX_ROWS], len(rows[_MAX_ROWS:])) for heading, rows in sections(item)
        ],
        "lines": [(_DIFF_CLASSES.get(line[0], ""), line) for line in lines[:_MAX_LINES]],
        "more_lines": len(lines[_MAX_LINES:]),
    }
