"""An address for every page and each of its looks, in the demo played as several clusters."""

APP = "App.platform.example.org/team-a/checkout"
DATABASE = "Database.platform.example.org/payments/ledger"
INSTANCE = "Instance.rds.aws.m.upbound.io/payments/ledger-673c61df0133"
TREE = f"tree/{APP}?node={APP}"

IN_CLUSTER = [
    "",
    "report",
    "ns/team-a",
    "trees?health=paused",
    f"tree/{APP}?view=waterfall",
    "problems",
    "incidents",
    "incidents/first",
    "timeline",
    "timeline?type=revision",
    "search?q=checkout",
    "resources?q=is:managed+engineVersion=*&count_by=region&sort=owner",
    f"{TREE}&deps=1",
    f"tree/{DATABASE}?node={INSTANCE}&tab=fields",
    "tree/App.platform.example.org/search/autocomplete?tab=source"
    "&node=ConfigMap/search/autocomplete-cache",
    f"{TREE}&tab=events",
    f"{TREE}&tab=yaml&view=table",
    f"{TREE}&tab=history",
    "tree/App.platform.example.org/team-a/absent",
    f"compare/{APP}",
    f"compare/{APP}?with=App.platform.example.org/payments/billing&with_cluster=prod-us",
    "compositions",
    f"compositions/database-aws?xr={DATABASE}",
    "compositions/app-aws?view=split",
    "xrds/apps.platform.example.org",
    f"delete-preview/{APP}",
    "upgrade-check",
    "operations",
    "operations/CronOperation.ops.crossplane.io/database-backup",
    f"operations/applying/{DATABASE}",
    "packages",
    "packages/dependencies",
    "packages/kinds",
    "packages/kinds/addons.eks.aws.m.upbound.io",
    "packages/configs",
    "packages/configs/ClusterProviderConfig.aws.m.upbound.io/default",
    "packages/Provider.pkg.crossplane.io/provider-aws-rds",
]
PAGES = [
    "/",
    "/problems",
    "/search?q=orders",
    "/resources?q=regoin=a",
    "/auth/signed-out",
    "/c/staging",
]
PAGES += [f"/c/prod-eu/{path}" for path in IN_CLUSTER]

# Downloads, redirects and a fragment. The API's docs are Swagger UI, whose markup is not ours.
NOT_PAGES = (
    "c/<cluster>/incidents/<id>/actions",
    "c/<cluster>/counts",
    "c/<cluster>/impact",
    "c/<cluster>/mcp",
    "mcp",
    "api/v1/",
    "c/<cluster>/export/",
    "auth/login",
    "auth/callback",
    "auth/logout",
)
