from django.http import HttpRequest
from ninja import Field, Query, Router
from pydantic import ConfigDict

from xpviz.core.graph.policy import Violation
from xpviz.core.tree.delivery import GitOpsSync
from xpviz.features.integrations.context import why_results_incomplete
from xpviz.render.schemas import Delivery, Id, OrNull, PolicyResult, Reply
from xpviz.store import codec, models
from xpviz.store.models.cluster import Coverage
from xpviz.store.queries import integrations
from xpviz.web.clusters import get_cluster
from xpviz.web.links import namespace_named
from xpviz.web.listings import Window

router = Router()


class Integrations(Reply):
    model_config = ConfigDict(use_attribute_docstrings=True)

    count: int
    items: list[Coverage]


class DeliveredRoot(Delivery):
    root: Id


class Deliveries(Reply):
    count: int
    items: list[DeliveredRoot]


class ResourceResult(PolicyResult):
    resource: Id


class PolicyResults(Reply):
    # `incomplete` is left out when it is null.
    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    count: int
    items: list[ResourceResult]
    incomplete: OrNull[str] = Field(None, description="Why some results may be missing.")


@router.get("/clusters/{cluster}/integrations", response=Integrations)
def list_integrations(request: HttpRequest, cluster: str, window: Query[Window]) -> Integrations:
    """Whether each kind of Argo CD, Flux and the policy engines is installed and readable."""
    entries = get_cluster(cluster).integrations
    return Integrations.of(count=len(entries), items=entries[window.rows])


@router.get("/clusters/{cluster}/deliveries", response=Deliveries)
def list_deliveries(
    request: HttpRequest, cluster: str, window: Query[Window], namespace: str = "", q: str = ""
) -> Deliveries:
    """The roots that Argo CD or Flux applies. `q` searches root, tool, GitOps object and status."""
    scope = namespace_named(namespace) if namespace else None
    rows = integrations.matching(get_cluster(cluster).name, models.DeliveryStatus, scope, q)
    items = [
        DeliveredRoot.of(codec.decode(GitOpsSync, row.data), root=row.rid, cluster=cluster)
        for row in rows[window.rows]
    ]
    return Deliveries.of(count=rows.count(), items=items)


@router.get("/clusters/{cluster}/policy-results", response=PolicyResults, exclude_none=True)
def list_policy_results(
    request: HttpRequest, cluster: str, window: Query[Window], namespace: str = "", q: str = ""
) -> PolicyResults:
    """Results that did not pass. `q` searches resource, policy, rule, result and severity."""
    scope = namespace_named(namespace) if namespace else None
    incomplete = why_results_incomplete(get_cluster(cluster))
    rows = integrations.matching(cluster, models.PolicyResult, scope, q)
    items = [
        ResourceResult.of(codec.decode(Violation, row.data), resource=row.rid)
        for row in rows[window.rows]
    ]
    return PolicyResults.of(count=rows.count(), items=items, incomplete=incomplete)
