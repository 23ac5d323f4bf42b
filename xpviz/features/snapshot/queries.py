"""The input files of `crossplane render`, from the store."""

from django.http import Http404

from xpviz.core.building.masking import is_hidden
from xpviz.core.compositions.requirements import Requirement
from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import ResourceId
from xpviz.errors import UserError
from xpviz.features.snapshot.logic.render_inputs import RenderInputs, render_inputs, xr_for
from xpviz.features.trees.fields import stored_at
from xpviz.features.trees.lookup import whole_tree
from xpviz.store.models import Cluster, Resource
from xpviz.store.queries import own_kinds, resources
from xpviz.store.visibility import may_list, visible


def stored_render_inputs(row: Cluster, target: ResourceId, at: float | None) -> RenderInputs:
    cluster = row.name
    whole = whole_tree(row, target, at, deleted_too=True)
    if not may_list(cluster, names.REVISION):
        raise Http404("These files hold a CompositionRevision, which you may not list.")
    inexact: list[str] = []

    def read(id: ResourceId) -> Manifest | None:
        if id.group_kind == names.REVISION:
            return resources.manifest(cluster, id)
        manifest, exact = stored_at(row, id, at, deleted_too=bool(whole.ended))
        if manifest and not exact:
            inexact.append(id.label)
        return manifest

    def select(requirement: Requirement) -> tuple[list[Manifest], bool]:
        kind, namespace = requirement.kind, requirement.namespace
        assert kind
        filters = {"namespace": namespace} if namespace else {}
        rows = visible(Resource, cluster, group=kind.group, kind=kind.kind, **filters)
        ids = map(ResourceId.parse, rows.order_by("rid").values_list("rid", flat=True))
        watched = kind.group in names.CROSSPLANE_GROUPS and not own_kinds.why_incomplete(row, kind)
        complete = watched and may_list(cluster, kind, namespace)
        return list(filter(None, map(read, ids))), complete

    try:
        xr = xr_for(whole.tree, target)
        if is_hidden(xr.id) or not may_list(cluster, xr.id.group_kind, xr.id.namespace):
            raise Http404(f"These files hold an XR of kind {xr.id.kind}, which you may not list.")
        inputs = render_inputs(whole.tree, xr, read, select)
    except UserError as error:
        raise Http404(f"There are no files for crossplane render: {error}.") from error
    if inexact:
        inputs.files["README.txt"] += (
            "- These were stored before the chosen time, and may have changed since: "
            f"{', '.join(dict.fromkeys(inexact))}.\n"
        )
    return inputs
