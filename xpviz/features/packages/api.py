from django.http import HttpRequest
from ninja import Query, Router

from xpviz.core.objects import names
from xpviz.core.objects.ids import GroupKind
from xpviz.features.packages import schemas, views
from xpviz.features.packages.logic.lock import LOCK_ID, PackageDependency
from xpviz.features.packages.logic.packages import InstalledPackage
from xpviz.features.packages.queries import configs, managed, upgrades
from xpviz.features.packages.queries.packages import Inventory, inventory
from xpviz.features.packages.views import STATES, KindFilter
from xpviz.features.resources.schemas import Hits
from xpviz.store.queries import resources
from xpviz.web.clusters import get_cluster
from xpviz.web.listings import Window
from xpviz.web.pages import parse_id

router = Router()


@router.get("/clusters/{cluster}/packages", response=schemas.Packages)
def list_packages(
    request: HttpRequest, cluster: str, window: Query[Window], q: str = ""
) -> schemas.Packages:
    """Providers, Functions and Configurations, problems first."""
    row = get_cluster(cluster)
    installed = inventory(row)
    found = installed.matching(q)
    items = [_package(installed, package) for package in found[window.rows]]
    return schemas.Packages.of_kinds(row, names.PACKAGES, count=len(found), items=items)


@router.get("/clusters/{cluster}/packages/{kind}/{name}", response=schemas.Package)
def get_package(request: HttpRequest, cluster: str, kind: str, name: str) -> schemas.Package:
    """One package, by its own id or the id of one of its revisions."""
    return _package(*_find_package(cluster, kind, name))


@router.get("/clusters/{cluster}/packages/{kind}/{name}/trees", response=schemas.RelyingTrees)
def list_relying_trees(
    request: HttpRequest, cluster: str, kind: str, name: str, window: Query[Window]
) -> schemas.RelyingTrees:
    """The trees that rely on a package, problems first."""
    installed, package = _find_package(cluster, kind, name)
    rows = installed.trees(package)
    return schemas.RelyingTrees.of(
        count=rows.count(),
        items=list(rows.values("root", "health")[window.rows]),
        incomplete=installed.why_incomplete(package),
    )


@router.get("/clusters/{cluster}/packages/{kind}/{name}/upgrades", response=schemas.Upgrades)
def list_upgrades(
    request: HttpRequest, cluster: str, kind: str, name: str, window: Query[Window]
) -> schemas.Upgrades:
    """Each change of a package's image, newest first, with its effect on the trees."""
    installed, package = _find_package(cluster, kind, name)
    found = upgrades.upgrades(installed.cluster, package)
    results = upgrades.results(installed, package, found[window.rows])
    return schemas.Upgrades.of(
        count=len(found),
        items=[schemas.Upgrade.of(result, result.upgrade) for result in results],
        incomplete=installed.why_incomplete(package),
    )


@router.get("/clusters/{cluster}/package-dependencies", response=schemas.PackageRequirements)
def list_dependencies(
    request: HttpRequest, cluster: str, window: Query[Window]
) -> schemas.PackageRequirements:
    """The dependencies between packages, as the Lock records them."""
    row = get_cluster(cluster)
    lock = inventory(row).lock
    found = lock.requirements if lock else ()
    return schemas.PackageRequirements.of_kinds(
        row,
        [names.LOCK],
        count=len(found),
        items=list(map(_requirement, found[window.rows])),
        lock=lock and schemas.Assessed.of(lock, id=LOCK_ID),
    )


@router.get("/clusters/{cluster}/managed-kinds", response=schemas.ManagedKinds)
def list_managed_kinds(
    request: HttpRequest, cluster: str, window: Query[Window], wanted: Query[KindFilter]
) -> schemas.ManagedKinds:
    """ManagedResourceDefinitions, with the policies that activate them and what uses them."""
    row = get_cluster(cluster)
    matching = wanted.apply(managed.kinds(row, inventory(row).packages))
    found = list(filter(STATES[wanted.state], matching))
    items = [schemas.ManagedKind.of(kind, kind.definition) for kind in found[window.rows]]
    return schemas.ManagedKinds.of_kinds(row, [names.MRD], count=len(found), items=items)


@router.get("/clusters/{cluster}/provider-configs", response=schemas.ProviderConfigs)
def list_configs(
    request: HttpRequest, cluster: str, window: Query[Window], q: str = ""
) -> schemas.ProviderConfigs:
    """Provider configs, including those that a managed resource names but that do not exist."""
    row = get_cluster(cluster)
    found = configs.matching(configs.all_configs(row), q)
    return schemas.ProviderConfigs.of(
        count=len(found), items=found[window.rows], incomplete=configs.why_users_incomplete(row)
    )


@router.get("/clusters/{cluster}/provider-configs/{path:id}/users", response=Hits)
def list_config_users(request: HttpRequest, cluster: str, id: str, window: Query[Window]) -> Hits:
    """The managed resources that use a provider config."""
    row = get_cluster(cluster)
    rows = configs.users(row, views.get_config(row, parse_id(id)))
    return Hits.of(count=rows.count(), items=resources.hits(cluster, rows[window.rows]))


def _find_package(cluster: str, kind: str, name: str) -> tuple[Inventory, InstalledPackage]:
    installed = inventory(get_cluster(cluster))
    return installed, views.get_package(installed, GroupKind.parse(kind).named(name))


def _package(installed: Inventory, package: InstalledPackage) -> schemas.Package:
    lock, tally = installed.lock, installed.tally(package)
    return schemas.Package.of(
        package,
        depends_on=list(map(_requirement, lock.needs(package.id))) if lock else [],
        needed_by=[each.of.id for each in lock.needed_by(package.id)] if lock else [],
        tree_count=tally.total,
        tree_health_counts=dict(tally.parts),
        named_by=installed.named_by(package),
        incomplete=installed.why_incomplete(package),
    )


def _requirement(requirement: PackageDependency) -> schemas.PackageRequirement:
    return schemas.PackageRequirement.of(requirement, requirement.on)
