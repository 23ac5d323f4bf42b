"""The pages under Packages: packages, dependencies, managed kinds and provider configs."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from ninja import Field, Schema

from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.filtering import matches
from xpviz.core.objects.ids import GroupKind, ResourceId
from xpviz.core.tree.tree import Tree
from xpviz.features.packages.logic.packages import InstalledPackage
from xpviz.features.packages.logic.upgrades import is_down
from xpviz.features.packages.queries import configs, managed, upgrades
from xpviz.features.packages.queries.configs import ProviderConfig
from xpviz.features.packages.queries.managed import ManagedKind
from xpviz.features.packages.queries.packages import Inventory, inventory
from xpviz.features.resources import table
from xpviz.features.resources.links import State
from xpviz.features.resources.logic.query import quoted
from xpviz.render import svg
from xpviz.render.outline import Folding
from xpviz.render.scene import Scene, scene
from xpviz.store import topics
from xpviz.store.models import Cluster
from xpviz.store.queries import own_kinds, resources
from xpviz.store.queries.trees import Tally
from xpviz.web.clusters import get_cluster
from xpviz.web.links import cluster_url
from xpviz.web.pages import page, paged, parse_id, window_of

ROWS_PER_PAGE = 50
TREES_PER_PAGE = 12
UPGRADES_PER_PAGE = 4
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

    def apply(self, kinds: list[ManagedKind]) -> list[ManagedKind]:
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


def packages(request: HttpRequest, cluster: str) -> HttpResponse:
    row, text = get_cluster(cluster), request.GET.get("q", "").strip()
    installed = inventory(row)
    row_page = paged(request, installed.matching(text), ROWS_PER_PAGE)
    rows = [
        (each, installed.tally(each), installed.why_incomplete(each), installed.named_by(each))
        for each in row_page
    ]
    context = {
        "tab": "packages",
        "text": text,
        "total": len(installed.packages),
        "lock": installed.lock,
        "row_page": row_page,
        "rows": rows,
        "revisions_hidden": own_kinds.unreadable(row, *names.PACKAGE_REVISIONS),
        "absence": own_kinds.why_absent(row, *names.PACKAGES),
        "unread": own_kinds.unreadable(row, *names.PACKAGES, *names.PACKAGE_REVISIONS),
    }
    return _page(request, row, "list", context)


def dependencies(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    lock = inventory(row).lock
    requirements = sorted(
        lock.requirements if lock else (), key=lambda r: (r.on.status.health.rank, r.of.id, r.on.id)
    )
    context = {
        "tab": "dependencies",
        "lock": lock,
        "row_page": paged(request, requirements, ROWS_PER_PAGE),
        "absence": own_kinds.why_absent(row, names.LOCK),
        "unread": own_kinds.unreadable(row, names.LOCK),
        "graphs": _draw_graphs(row, lock.trees() if lock else ()),
    }
    return _page(request, row, "dependencies", context)


def package(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row, package_id = get_cluster(cluster), parse_id(id)
    installed = inventory(row)
    lock = installed.lock
    if installed.find(package_id) is None and lock:
        # The graph links to the Lock and to missing packages too. They have no page of their own.
        linked = (end.id for each in lock.requirements for end in (each.of, each.on))
        if package_id.group_kind == names.LOCK or package_id in linked:
            return dependencies(request, cluster)
    found = get_package(installed, package_id)
    tree_page = paged(request, installed.trees(found), TREES_PER_PAGE)
    upgrade_page = paged(request, upgrades.upgrades(row, found), UPGRADES_PER_PAGE, "upgrades")
    tally, down = installed.tally(found), is_down(found.id, found.status)
    revision_kind = GroupKind(found.id.group, f"{found.id.kind}Revision")
    context = {
        "package": found,
        "tally": tally,
        "down": down,
        "bar": _healthy_as_unknown(tally) if down else tally,
        "opened": request.GET.getlist("open"),
        "upgrade_page": upgrade_page,
        "upgrade_results": upgrades.results(installed, found, list(upgrade_page)),
        "tree_page": tree_page,
        "trees": [(ResourceId.parse(tree.root), tree.health) for tree in tree_page],
        "needs": lock.needs(found.id) if lock else [],
        "needed_by": lock.needed_by(found.id) if lock else [],
        "why_no_lock": "" if lock else _why_no_lock(row),
        "incomplete": installed.why_incomplete(found),
        "named_by": installed.named_by(found),
        "revisions_refusal": own_kinds.why_forbidden(row, revision_kind),
        "installs": Counter(id.kind for id in found.installs).most_common(),
        "has_kinds": found.id.group_kind == names.PROVIDER and str(names.MRD) in row.own_kinds,
        "unread": own_kinds.unreadable(row, *names.PACKAGE_REVISIONS, names.LOCK),
        "graphs": _draw_graphs(row, [lock.tree(found.id)] if lock else ()),
    }
    return _page(request, row, "package", context)


def managed_kinds(request: HttpRequest, cluster: str) -> HttpResponse:
    row = get_cluster(cluster)
    wanted = KindFilter(**{name: request.GET.get(name, "") for name in KindFilter.model_fields})
    unfiltered = managed.kinds(row, inventory(row).packages)
    found = wanted.apply(unfiltered)
    incomplete = managed.why_counts_incomplete(row)
    if unfiltered and not incomplete:
        incomplete = unfiltered[0].named_by_incomplete
    matched = Counter(policy.id for kind in unfiltered for policy, _ in kind.definition.matches)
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
        "policies": [(policy, matched[policy.id]) for policy in managed.policies(row)],
        "incomplete": incomplete,
        "kinds_incomplete": own_kinds.why_incomplete(row, names.MRD),
        "policies_incomplete": own_kinds.why_incomplete(row, names.ACTIVATION_POLICY),
        "absence": own_kinds.why_absent(row, names.MRD),
        "unread": own_kinds.unreadable(row, names.MRD, names.ACTIVATION_POLICY),
    }
    return _page(request, row, "kinds", context)


def managed_kind(request: HttpRequest, cluster: str, name: str) -> HttpResponse:
    row = get_cluster(cluster)
    kinds = managed.kinds(row, inventory(row).packages)
    found = next((each for each in kinds if each.definition.id.name == name), None)
    if found is None:
        message = f"{cluster} has no ManagedResourceDefinition {name}."
        raise Http404(own_kinds.why_forbidden(row, names.MRD) or message)
    query = f"kind:{quoted(str(found.definition.kind))}"
    listing = table.context(request, State(f"{cluster_url(cluster)}resources", query), row)
    context = {
        "kind": found,
        "policies_incomplete": own_kinds.why_incomplete(row, names.ACTIVATION_POLICY),
    }
    return _page(request, row, "kind", listing | context)


def provider_configs(request: HttpRequest, cluster: str) -> HttpResponse:
    row, text = get_cluster(cluster), request.GET.get("q", "").strip()
    found = configs.all_configs(row)
    context = {
        "tab": "configs",
        "text": text,
        "total": len(found),
        "row_page": paged(request, configs.matching(found, text), ROWS_PER_PAGE),
        "incomplete": configs.why_users_incomplete(row),
    }
    return _page(request, row, "configs", context)


def provider_config(request: HttpRequest, cluster: str, id: str) -> HttpResponse:
    row = get_cluster(cluster)
    found = get_config(row, parse_id(id))
    users = configs.users(row, found)
    hit_page = paged(request, users, ROWS_PER_PAGE)
    context = {
        "config": found,
        "incomplete": configs.why_users_incomplete(row),
        "hit_page": hit_page,
        "hits": resources.hits(cluster, users[window_of(hit_page)]),
    }
    return _page(request, row, "config", context)


def get_config(cluster: Cluster, id: ResourceId) -> ProviderConfig:
    found = next((each for each in configs.all_configs(cluster) if each.id == id), None)
    if found is None:
        message = f"{cluster.name} has no provider config {id}, and nothing refers to it."
        if reason := configs.why_users_incomplete(cluster):
            message = f"{id} is not among the provider configs of {cluster.name}. {reason}"
        raise Http404(own_kinds.why_forbidden(cluster, id.group_kind, id.namespace) or message)
    return found


def get_package(installed: Inventory, id: ResourceId) -> InstalledPackage:
    found = installed.find(id)
    if found is None:
        why = own_kinds.why_absent(installed.cluster, *names.PACKAGES)
        message = f"{id} is not among the packages of {installed.cluster.name}. {why}".strip()
        raise Http404(own_kinds.why_forbidden(installed.cluster, id.group_kind) or message)
    return found


def _healthy_as_unknown(tally: Tally) -> Tally:
    """Nothing updates a tree's status while its package is down, so it may be stale."""
    counts = Counter(tally.counts)
    counts[Health.UNKNOWN] += counts.pop(Health.HEALTHY, 0)
    return Tally("", +counts)


def _why_no_lock(cluster: Cluster) -> str:
    why = own_kinds.why_absent(cluster, names.LOCK) or own_kinds.why_forbidden(cluster, names.LOCK)
    return why or "xpviz has not read a Lock."


def _draw_graphs(cluster: Cluster, trees: Iterable[Tree | None]) -> list[tuple[Scene, SafeString]]:
    link = reverse("packages", args=[cluster.name]) + "/"
    scenes = (scene(tree, Folding(fold_above=None)) for tree in trees if tree)
    return [(each, mark_safe(svg.draw(each, link=link))) for each in scenes]


def _page(
    request: HttpRequest, cluster: Cluster, template: str, context: dict[str, Any]
) -> HttpResponse:
    follow = [topics.PACKAGES, topics.TREES, topics.OPERATIONS, topics.COMPOSITIONS]
    template = f"packages/{template}.html"
    return page(request, cluster, template, context, section="packages", follow=follow)
