"""The input files of `crossplane render`, as a download."""

import io
import re
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import HttpRequest, HttpResponse

from xpviz.features.snapshot.queries import stored_render_inputs
from xpviz.web.clusters import get_cluster
from xpviz.web.downloads import attachment
from xpviz.web.pages import parse_id, parse_moment


def render_zip(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, target, at = get_cluster(cluster), parse_id(id), parse_moment(request.GET.get("at"))
    inputs = stored_render_inputs(row, target, at)
    folder = re.sub(r"[^\w-]", "_", inputs.xr.id.name, flags=re.ASCII)[:100] + "-render"
    archive = io.BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for name, content in inputs.files.items():
            zipped.writestr(f"{folder}/{name}", content)
    return attachment(archive.getvalue(), "application/zip", f"{folder}.zip")
