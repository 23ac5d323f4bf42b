"""The pages of managed kinds."""

from collections.abc import Callable

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Schema

from xpviz.core.objects import names
from xpviz.core.objects.filtering import matches
from xpviz.features.packages.queries import managed as store
from xpviz.features.packages.queries.managed import ManagedKind
from xpviz.features.packages.queries.packages import inventory
from xpviz.features.packages.views.packages import ROWS_PER_PAGE, packages_page
from xpviz.features.resources import table
from xpviz.features.resources.links import State
from xpviz.features.resources.logic.query import quoted
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds
from xpviz.web.clusters import get_cluster
from xpviz.web.links import cluster_url
from xpviz.web.pages import paged

STATES: dict[str, Callable[[ManagedKind], bool]] = {
    "": lambda _: True,
    "active": lambda kind: kind.definition.active,
    "empty": lambda kind: kind.empty,
    "unused": lambda kind: kind.unused,
    "inactive": lambda kind: not kind.definition.active,
}


class KindFilter(Schema):
    state: str = Field("", description="active, empty, unused or inactive")
    provider: str = Field("", description="A Provider's name.")
    policy: str = Field("", description="An activation policy's name.")
    q: str = ""

    def narrowed(self, kinds: list[ManagedKind]) -> list[ManagedKind]:
        """Applies every filter except `state`, so that the page can count each state."""
        if self.state not in STATES:
            raise BadRequest(
                f"state must be active, empty, unused or inactive, not {self.state!r}."
            )
        return [
            kind
            for kind in kinds
            if self.provider in ("", kind.provider and kind.provider.name)
            and self.policy in ("", *(policy.id.name for policy, _ in kind.definition.matches))
            and matches(self.q, f"{kind.definition.id.name} {kind.definition.kind}")
        ]


def all_kinds(cluster: Cluster) -> list[ManagedKind]:
    return store.kinds(cluster, inventory(cluster).packages, store.policies(cluster))


def kinds(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    wanted = KindFilter(**{name: request.GET.get(name, "") for name in KindFilter.model_fields})
    unfiltered = all_kinds(row)
    found = wanted.narrowed(unfiltered)
    incomplete = store.partial_view(row) or next((kind.naming_doubt for kind in unfiltered), "")
    matched = [policy.id for kind in unfiltered for policy, _ in kind.definition.matches]
    context = {
        "tab": "kinds",
        "wanted": wanted,
        "text": wanted.q,
        "total": len(unfiltered),
        "states": [
            (state, sum(map(in_state, found)))
            for state, in_state in STATES.items()
            if not (incomplete and state == "unused")
        ],
        "row_page": paged(request, list(filter(STATES[wanted.state], found)), ROWS_PER_PAGE),
        "policies": [(policy, matched.count(policy.id)) for policy in store.policies(row)],
        "incomplete": incomplete,
        "kinds_incomplete": own_kinds.lack(row, names.MRD),
        "policies_incomplete": own_kinds.lack(row, names.ACTIVATION_POLICY),
        "absence": own_kinds.absence(row, names.MRD),
        "unread": own_kinds.unreadable(row, names.MRD, names.ACTIVATION_POLICY),
    }
    return packages_page(request, row, "kinds", context)


def kind(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    row = get_cluster(cluster)
    found = next((each for each in all_kinds(row) if each.definition.id.name == name), None)
    if found is None:
        message = f"{cluster} has no ManagedResourceDefinition {name}."
        raise Http404(own_kinds.refusal(row, names.MRD) or message)
    query = f"kind:{quoted(str(found.definition.kind))}"
    resources = table.context(request, State(f"{cluster_url(cluster)}resources", query), row)
    context = {"kind": found, "policies_incomplete": own_kinds.lack(row, names.ACTIVATION_POLICY)}
    return packages_page(request, row, "kind", resources | context)
