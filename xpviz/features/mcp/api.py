from django.http import HttpRequest
from ninja import Router

from xpviz.features.trees.targets import resolve
from xpviz.render.schemas import Id, Reply
from xpviz.web.clusters import get_cluster
from xpviz.web.pages import parse_moment

router = Router()


class Resolved(Reply):
    id: Id


@router.get("/clusters/{cluster}/resolve", response=Resolved)
def resolve_target(request: HttpRequest, cluster: str, target: str, at: str = "") -> Resolved:
    """The id for TYPE/NAME or a name. If several objects match, status 400 lists them."""
    return Resolved.of(id=resolve(get_cluster(cluster), target, at=parse_moment(at)))
