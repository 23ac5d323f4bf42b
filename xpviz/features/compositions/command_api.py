"""`xpviz revisions --server` and `xpviz diff --server`."""

from typing import Annotated, Literal

from django.http import HttpRequest
from ninja import Query, Router

from xpviz.core.objects import names
from xpviz.core.objects.fields import Manifest
from xpviz.core.objects.ids import GroupKind
from xpviz.errors import UserError
from xpviz.features.compositions import queries
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.naming import not_found, revision_name, without_kind
from xpviz.features.compositions.terminal import board_output, diff_output
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.printed import TAGS, Printed, Program, as_http_errors

router = Router(tags=TAGS)


@router.get("/clusters/{cluster}/commands/revisions", response=Printed)
def print_revisions(
    request: HttpRequest,
    cluster: str,
    composition: str,
    namespace: Annotated[list[str], Query(default_factory=list)],
    output: Literal["text", "json"] = "text",
    program: Program = "xpviz",
) -> Printed:
    """What `xpviz revisions` prints."""
    row = get_cluster(cluster)
    with as_http_errors():
        name = without_kind(composition)
        _raise_if_unreadable(row, names.REVISION)
        if not (found := queries.rollouts(row, name, namespace)):
            raise _absent(row, names.COMPOSITION, name)
    return Printed.of_output(board_output(found[0].board, row.now, output, program))


@router.get("/clusters/{cluster}/commands/diff", response=Printed)
def print_diff(
    request: HttpRequest,
    cluster: str,
    old: str,
    new: str,
    output: Literal["text", "json"] = "text",
    program: Program = "xpviz",
) -> Printed:
    """What `xpviz diff` prints. `old` and `new` are names, or COMPOSITION@NUMBER."""
    row = get_cluster(cluster)
    with as_http_errors():
        _raise_if_unreadable(row, names.REVISION)
        found = compare(*(_revision(row, given, program) for given in (old, new)))
    return Printed.of_output(diff_output(found, output))


def _revision(row: Cluster, given: str, program: str) -> Manifest:
    name, at, number = without_kind(given).partition("@")
    if at:
        rollout = queries.rollout(row, name)
        own = [each.revision for each in rollout.board.rows] if rollout else []
        name = revision_name(name, number, own, program)
    if manifest := queries.revision_manifest(row, name):
        return manifest
    raise _absent(row, names.REVISION, name)


def _absent(row: Cluster, kind: GroupKind, name: str) -> UserError:
    _raise_if_unreadable(row, kind)
    known = own_kinds.rows_of(row, kind).values_list("name", flat=True)
    return not_found(row.name, kind.kind, name, known)


def _raise_if_unreadable(row: Cluster, kind: GroupKind) -> None:
    if reasons := own_kinds.unreadable(row, kind):
        raise UserError(reasons[0])
