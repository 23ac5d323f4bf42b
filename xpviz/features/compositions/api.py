from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest
from ninja import Field, Query, Router, Schema

from xpviz.core.objects import names
from xpviz.features.compositions import queries, schemas
from xpviz.features.compositions.effects import effects
from xpviz.features.compositions.logic.board import Board
from xpviz.features.compositions.logic.diff import compare
from xpviz.features.compositions.logic.naming import by_number
from xpviz.features.compositions.logic.suspect import find_suspect
from xpviz.features.compositions.queries import get_rollout
from xpviz.features.history import queries as history
from xpviz.features.history.logic.outcomes import MAX_NAMED
from xpviz.features.history.schemas import TreeOutcome
from xpviz.render.schemas import Id, Reply, Time, read
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Listing, Window

router = Router(by_alias=True)


class RevisionPair(Schema):
    from_: str = Field("", alias="from", description="By default, the revision that `to` replaced.")
    to: str = Field(description="A revision's name or number.")


class AffectedResources(Reply):
    kind: str = read("group_kind.kind")
    group: str = read("group_kind.group")
    summary: str
    resource_count: int
    resources: list[Id] = Field(description=f"The first {MAX_NAMED} of them.")


class MemberEffect(AffectedResources):
    destroyed_count: int = Field(description="How many had their external resource destroyed.")


class FieldExample(Reply):
    id: str
    old: Any
    new: Any


class FieldEffect(AffectedResources):
    path: str
    old: Any = Field(description="Null if the field was not set, or if `old_varies`.")
    new: Any = Field(description="Null if the field was removed, or if `new_varies`.")
    old_varies: bool
    new_varies: bool
    examples: list[FieldExample] = Field(description="A few of the values, if they vary.")


class RevisionEffects(Listing):
    items: list[FieldEffect]
    start: str = Field(serialization_alias="from")
    to: str
    summary: str
    xr_count: int = Field(description="The XRs that moved from `from` to `to`.")
    totalled_count: int = Field(description="How many of those XRs the totals include.")
    reverse_xr_count: int = Field(description="The XRs that moved from `to` to `from`.")
    last_move: Time | None
    ongoing: bool = Field(description="An XR moved recently, so more effects may follow.")
    joined: list[MemberEffect]
    deleted: list[MemberEffect]
    replaced: list[MemberEffect]
    destroyed_count: int = Field(description="Destroyed external resources, in total.")
    trees: list[TreeOutcome]
    other_edit_count: int = Field(description="Edits by somebody else, which are left out.")
    incomplete: list[str] = Field(description="What the totals leave out, and why.")


@router.get("/clusters/{cluster}/compositions", response=schemas.Compositions)
def list_compositions(
    request: HttpRequest, cluster: str, window: Query[Window], q: str = ""
) -> schemas.Compositions:
    """Compositions, those with failing XRs first. `q` searches the name and the composed kind."""
    row = get_cluster(cluster)
    found = queries.matching(queries.rollouts(row), q)
    shown = found[window.rows]
    times = history.times_to_ready(cluster, (rollout.name for rollout in shown), by="composition")
    items = [
        schemas.Composition.of(
            rollout,
            rollout.board,
            finding=find_suspect(rollout.board),
            time_to_ready=times.get(rollout.name),
        )
        for rollout in shown
    ]
    return schemas.Compositions.of(count=len(found), items=items)


@router.get("/clusters/{cluster}/compositions/{name}/revisions", response=schemas.Revisions)
def list_revisions(
    request: HttpRequest, cluster: str, name: str, window: Query[Window]
) -> schemas.Revisions:
    """Revisions with their XRs, highest number first. Deleted revisions are included."""
    board = get_rollout(get_cluster(cluster), name).board
    times = history.times_to_ready(cluster, [name], by="revision")
    return schemas.Revisions.of_board(board, window.rows, times)


@router.get("/clusters/{cluster}/compositions/{name}/diff", response=schemas.RevisionDiff)
def get_diff(
    request: HttpRequest, cluster: str, name: str, pair: Query[RevisionPair]
) -> schemas.RevisionDiff:
    """What changed from one revision to another."""
    row = get_cluster(cluster)
    board = get_rollout(row, name).board
    start, to = _revision_names(row, board, pair)
    old, new = (queries.revision_manifest(row, given) for given in (start, to))
    reply, newer = schemas.RevisionDiff.of(compare(old, new)), board.by_name[to]
    if newer.replaced(start) and newer.previous_number != reply.old.number:
        reply.old.former_number = newer.previous_number or None
    return reply


@router.get("/clusters/{cluster}/compositions/{name}/effects", response=RevisionEffects)
def get_effects(
    request: HttpRequest, cluster: str, name: str, pair: Query[RevisionPair], window: Query[Window]
) -> RevisionEffects:
    """What happened to the XRs that moved from one revision to another. `items` are fields."""
    row = get_cluster(cluster)
    start, to = _revision_names(row, get_rollout(row, name).board, pair)
    found = effects(row, name, start, to)
    items = found.fields[window.rows]
    return RevisionEffects.of(found, count=len(found.fields), items=items, start=start, to=to)


def _revision_names(row: Cluster, board: Board, pair: RevisionPair) -> tuple[str, str]:
    numbers = by_number([each.revision for each in board.rows])

    def resolve(given: str) -> str:
        name = numbers.get(given.removeprefix(f"{board.composition}@"), given)
        if name not in board.by_name:
            absent = f"Composition {board.composition} has no revision {given}."
            raise Http404(own_kinds.why_forbidden(row, names.REVISION) or absent)
        return name

    start, to = pair.from_ and resolve(pair.from_), resolve(pair.to)
    previous = board.by_name[to].previous
    if not (start := start or (previous.name if previous else "")):
        raise BadRequest(f"No revision comes before {to}. Name the one to compare it with.")
    return start, to
