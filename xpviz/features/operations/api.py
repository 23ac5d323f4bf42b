from django.http import HttpRequest
from ninja import Query, Router

from xpviz.core.objects import names
from xpviz.features.operations import queries, schemas
from xpviz.features.operations.logic.schedules import timing
from xpviz.features.operations.lookup import get_owner, load_details
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.pages import parse_id

router = Router(by_alias=True)


@router.get("/clusters/{cluster}/operations", response=schemas.Operations)
def list_operations(
    request: HttpRequest, cluster: str, window: Query[Window], q: str = ""
) -> schemas.Operations:
    """CronOperations, WatchOperations and Operations without a parent, problems first."""
    row = get_cluster(cluster)
    found = queries.owners(row, q)
    items = [
        schemas.OperationSummary.of(owner, timing(owner.trigger, row.now))
        for owner in found[window.rows]
    ]
    return schemas.Operations.of_kinds(row, names.OPERATIONS, count=len(found), items=items)


@router.get("/clusters/{cluster}/operations/{path:id}", response=schemas.OperationDetail)
def get_operation(
    request: HttpRequest, cluster: str, id: str, uid: str = ""
) -> schemas.OperationDetail:
    """A parent with its tree. The id of a run gives its parent, if it has one, and that run.

    `uid` selects among runs that had the same name.
    """
    row, wanted = get_cluster(cluster), parse_id(id)
    found = load_details(row, get_owner(row, wanted, uid), schemas.RUNS_IN_TREE, None, wanted, uid)
    edges = [
        edge._replace(type="applies" if edge.parent.group_kind == names.OPERATION else "starts")
        for edge in found.tree.edges
    ]
    tree = schemas.OperationTree.of(found.tree, edges=edges, now=row.now, cluster=cluster)
    return schemas.OperationDetail.of(found.owner, found.timing, tree=tree, run=found.focus)


@router.get("/clusters/{cluster}/runs", response=schemas.Runs)
def list_runs(
    request: HttpRequest, cluster: str, window: Query[Window], parent: str = "", applied: str = ""
) -> schemas.Runs:
    """Runs, newest first, including pruned ones. `parent` and `applied` are resource ids."""
    row = get_cluster(cluster)
    rows = queries.runs_that_applied(row, parse_id(applied)) if applied else queries.all_runs(row)
    if parent:
        rows = rows.filter(get_owner(row, parse_id(parent)).run_filter).exclude(parent="")
    return schemas.Runs.of(
        count=rows.count(),
        items=queries.runs(row, rows[window.rows]),
        incomplete=own_kinds.why_incomplete(row, names.OPERATION),
    )
