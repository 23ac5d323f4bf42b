"""Every route, with addresses that reach the demo's data. A new route must be added here."""

from tests.support.mcp import tool_call
from tests.web.access.demo import THEN
from xpviz.sources.demo.compositions import DATABASE_BAD

PAGE, API = "/c/test", "/api/v1/clusters/test"
OWN, OTHERS = (f"App.platform.example.org/{at}" for at in ("team-a/checkout", "payments/billing"))
MEMBER = "Database.platform.example.org/payments/billing-db"
MASKED = "SubnetGroup.rds.aws.m.upbound.io/team-a/checkout-db-0aed626e24f4"
PROVIDER = "Provider.pkg.crossplane.io/provider-aws-s3"
CRON = "CronOperation.ops.crossplane.io/database-backup"
CONFIG = "ClusterProviderConfig.aws.m.upbound.io/default"
APPLIED = "Database.platform.example.org/payments/ledger"
KIND = "buckets.s3.aws.m.upbound.io"
IDS = (OWN, OTHERS, MEMBER, MASKED, PROVIDER)
COMMANDS, TYPED = f"{API}/commands", ("billing", "app/billing", "checkout", "apq/x")
FORMATS = ("svg", "dot", "mermaid")
DRAWERS = ("status", "fields", "source", "events", "yaml", "history")
COMPARED = [
    *(f"{id}?at={THEN}&generated=1" for id in (OWN, OTHERS, MASKED)),
    f"{OWN}?with={OTHERS}",
    f"{OTHERS}?with={OWN}&with_cluster=test&with_at={THEN}",
]
NAMES = ("billing", "database/ledger", "app/biling", "db")
# Manifests that would remove every resource and break every XR.
HARMFUL = """
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app-aws}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1alpha1, kind: App}
  pipeline: [{step: ready, functionRef: {name: function-auto-ready}}]
---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: databases.platform.example.org}
spec:
  group: platform.example.org
  names: {kind: Database, plural: databases}
  versions: [{name: v9, served: true, referenceable: true}]
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: provider-aws-s3}
spec: {package: "example.org/other:v9.0.0"}
"""
# The arguments with which each MCP tool is called. A new tool must be added here.
TOOLS = {
    "problems": [{}],
    "why": [{"target": name} for name in (OWN, OTHERS, *NAMES)] + [{"target": OWN, "at": THEN}],
    "tree": [{"target": OWN}, {"target": OWN, "at": THEN}, {"target": MEMBER}],
    "resource": [{"target": id, "at": THEN} for id in (OWN, MEMBER, MASKED)],
    "query": [{"q": "db", "count_by": "root"}, {"q": "is:managed", "columns": "earlier"}],
    "timeline": [{}, {"target": OWN}, {"target": MASKED}, {"q": "word"}],
    "revisions": [{}, {"composition": "database-aws"}, {"composition": "database"}],
    "diff": [{"composition": "database-aws"}],
    "impact": [{"manifests": HARMFUL}],
    "delete_preview": [{"target": OWN}, {"target": MEMBER}],
}
QUERIES = [
    "limit=1000&columns=root,composition,provider,external-name&count_by=root&sort=owner",
    "q=db&format=csv",
    "q=is:managed+regoin=x",
    "q=kind:SubnetGrup+namespace:paymets",
]
INCIDENTS = range(4)
ACTIONS = {
    f"{route}/incidents/<id>/actions{rest}": [f"{base}/incidents/0/actions{known}"]
    for route, base in (("c/<cluster>", PAGE), ("api/v1/clusters/<cluster>", API))
    for rest, known in (("", ""), ("/<action>/undo", "/note/undo"))
}
SUGGESTED = [
    *(f"suggest=query&q={start}" for start in ("name:", "root:", "label:", "external-name=", "r")),
    "suggest=columns",
]

ROUTES = {
    "": ["/"],
    "problems": ["/problems"],
    "resources": [f"/resources?{each}" for each in (*QUERIES, *SUGGESTED)],
    "search": ["/search?q=db", "/search?q=db&suggest=1"],
    "c/<cluster>": [PAGE],
    "c/<cluster>/": [f"{PAGE}/"],
    "c/<cluster>/counts": [f"{PAGE}/counts"],
    "c/<cluster>/ns/<slug>": [f"{PAGE}/ns/{n}" for n in ("team-a", "payments", "_cluster")],
    "c/<cluster>/trees": [f"{PAGE}/trees", f"{PAGE}/trees?q=db"],
    "c/<cluster>/tree/<path:id>": [
        *(f"{PAGE}/tree/{id}?deps=1&range=30d&at={at}" for id in IDS for at in ("", THEN)),
        f"{PAGE}/tree/{OWN}?view=table",
        f"{PAGE}/tree/{OWN}?view=waterfall",
        *(f"{PAGE}/tree/{OWN}?node={id}&tab={tab}" for id in (OWN, MASKED) for tab in DRAWERS),
    ],
    "c/<cluster>/problems": [f"{PAGE}/problems"],
    "c/<cluster>/incidents": [f"{PAGE}/incidents"],
    "c/<cluster>/incidents/<id>": [f"{PAGE}/incidents/{id}" for id in INCIDENTS],
    "c/<cluster>/export/markdown/incident/<id>": [f"{PAGE}/export/markdown/incident/0"],
    "api/v1/clusters/<cluster>/incidents": [f"{API}/incidents"],
    "api/v1/clusters/<cluster>/incidents/<id>": [f"{API}/incidents/{id}" for id in INCIDENTS],
    **ACTIONS,
    "c/<cluster>/timeline": [
        *(f"{PAGE}/timeline{state}" for state in ("", "?view=all", "?q=word")),
        *(f"{PAGE}/timeline?tree={id}" for id in IDS),
    ],
    "c/<cluster>/export/<format>/timeline": [
        f"{PAGE}/export/{format}/timeline" for format in ("csv", "markdown")
    ],
    "c/<cluster>/report": [f"{PAGE}/report?since={THEN}"],
    "c/<cluster>/export/<format>/report": [
        f"{PAGE}/export/{format}/report?since={THEN}" for format in ("csv", "markdown")
    ],
    "c/<cluster>/compare/<path:id>": [f"{PAGE}/compare/{what}" for what in (OWN, *COMPARED)],
    "c/<cluster>/resources": [f"{PAGE}/resources?{each}" for each in (*QUERIES, *SUGGESTED)],
    "c/<cluster>/search": [f"{PAGE}/search?q=db", f"{PAGE}/search?q=db&suggest"],
    "c/<cluster>/compositions": [f"{PAGE}/compositions"],
    "c/<cluster>/compositions/<path:name>": [
        f"{PAGE}/compositions/database-aws{state}" for state in ("", "?view=table", f"?xr={MEMBER}")
    ],
    "c/<cluster>/xrds/<path:name>": [f"{PAGE}/xrds/databases.platform.example.org"],
    "c/<cluster>/delete-preview/<path:id>": [f"{PAGE}/delete-preview/{id}" for id in IDS],
    "c/<cluster>/upgrade-check": [f"{PAGE}/upgrade-check"],
    "c/<cluster>/impact": [f"{PAGE}/impact"],
    "c/<cluster>/operations": [f"{PAGE}/operations"],
    "c/<cluster>/operations/applying/<path:id>": [f"{PAGE}/operations/applying/{APPLIED}"],
    "c/<cluster>/operations/<path:id>": [f"{PAGE}/operations/{CRON}"],
    "c/<cluster>/packages": [f"{PAGE}/packages"],
    "c/<cluster>/packages/dependencies": [f"{PAGE}/packages/dependencies"],
    "c/<cluster>/packages/kinds": [f"{PAGE}/packages/kinds"],
    "c/<cluster>/packages/kinds/<path:name>": [
        f"{PAGE}/packages/kinds/buckets.s3.aws.m.upbound.io"
    ],
    "c/<cluster>/packages/configs": [f"{PAGE}/packages/configs"],
    "c/<cluster>/packages/configs/<path:id>": [f"{PAGE}/packages/configs/{CONFIG}"],
    "c/<cluster>/packages/<path:id>": [f"{PAGE}/packages/{PROVIDER}"],
    "c/<cluster>/export/<format>/ns/<slug>": [
        f"{PAGE}/export/{format}/ns/{name}" for format in FORMATS for name in ("team-a", "payments")
    ],
    "c/<cluster>/export/<format>/tree/<path:id>": [
        f"{PAGE}/export/{format}/tree/{id}"
        for format in (*FORMATS, "markdown")
        for id in (OWN, OTHERS)
    ],
    "c/<cluster>/export/render-inputs/<path:id>": [
        f"{PAGE}/export/render-inputs/{id}?at={at}" for id in IDS for at in ("", THEN)
    ],
    "mcp": [f"/mcp?case={name}-{n}" for name, cases in TOOLS.items() for n in range(len(cases))],
    "c/<cluster>/mcp": [f"{PAGE}/mcp?case=problems-0"],
    "api/v1/problems": ["/api/v1/problems"],
    "api/v1/search": ["/api/v1/search?q=a&limit=1000"],
    "api/v1/resources": [f"/api/v1/resources?{each}" for each in QUERIES],
    "api/v1/clusters": ["/api/v1/clusters"],
    "api/v1/clusters/<cluster>": [API],
    "api/v1/clusters/<cluster>/": [f"{API}/"],
    "api/v1/clusters/<cluster>/trees": [f"{API}/trees"],
    "api/v1/clusters/<cluster>/waterfall/<path:id>": [f"{API}/waterfall/{id}" for id in IDS],
    "api/v1/clusters/<cluster>/trees/<path:id>": [
        f"{API}/trees/{id}?at={at}" for id in IDS for at in ("", THEN)
    ],
    "api/v1/clusters/<cluster>/resources/<path:id>": [
        f"{API}/resources/{id}?at={at}" for id in IDS for at in ("", THEN)
    ],
    "api/v1/clusters/<cluster>/compare/<path:id>": [f"{API}/compare/{what}" for what in COMPARED],
    "api/v1/clusters/<cluster>/twins/<path:id>": [f"{API}/twins/{id}" for id in (OWN, MEMBER)],
    "api/v1/clusters/<cluster>/resources": [f"{API}/resources?{each}" for each in QUERIES],
    "api/v1/clusters/<cluster>/search": [f"{API}/search?q=a&limit=1000"],
    "api/v1/clusters/<cluster>/problems": [f"{API}/problems"],
    "api/v1/clusters/<cluster>/timeline": [f"{API}/timeline?limit=5000&folded={n}" for n in "01"],
    "api/v1/clusters/<cluster>/report": [f"{API}/report?since={THEN}"],
    "api/v1/clusters/<cluster>/compositions": [f"{API}/compositions"],
    "api/v1/clusters/<cluster>/compositions/<name>/revisions": [
        f"{API}/compositions/database-aws/revisions"
    ],
    "api/v1/clusters/<cluster>/compositions/<name>/diff": [
        f"{API}/compositions/app-aws/diff?from=app-aws-0ec8285&to=app-aws-55c692b"
    ],
    "api/v1/clusters/<cluster>/compositions/<name>/effects": [
        f"{API}/compositions/database-aws/effects?to={DATABASE_BAD['metadata']['name']}"
    ],
    "api/v1/clusters/<cluster>/operations": [f"{API}/operations"],
    "api/v1/clusters/<cluster>/operations/<path:id>": [f"{API}/operations/{CRON}"],
    "api/v1/clusters/<cluster>/runs": [f"{API}/runs"],
    "api/v1/clusters/<cluster>/packages": [f"{API}/packages"],
    "api/v1/clusters/<cluster>/packages/<kind>/<name>": [f"{API}/packages/{PROVIDER}"],
    "api/v1/clusters/<cluster>/packages/<kind>/<name>/trees": [f"{API}/packages/{PROVIDER}/trees"],
    "api/v1/clusters/<cluster>/packages/<kind>/<name>/upgrades": [
        f"{API}/packages/{PROVIDER}/upgrades"
    ],
    "api/v1/clusters/<cluster>/package-dependencies": [f"{API}/package-dependencies"],
    "api/v1/clusters/<cluster>/managed-kinds": [f"{API}/managed-kinds"],
    "api/v1/clusters/<cluster>/provider-configs": [f"{API}/provider-configs"],
    "api/v1/clusters/<cluster>/provider-configs/<path:id>/users": [
        f"{API}/provider-configs/{CONFIG}/users"
    ],
    "api/v1/clusters/<cluster>/delete-preview/<path:id>": [
        f"{API}/delete-preview/{id}" for id in IDS
    ],
    "api/v1/clusters/<cluster>/upgrade-check": [f"{API}/upgrade-check"],
    "api/v1/clusters/<cluster>/impact": [f"{API}/impact"],
    "api/v1/clusters/<cluster>/integrations": [f"{API}/integrations"],
    "api/v1/clusters/<cluster>/deliveries": [f"{API}/deliveries"],
    "api/v1/clusters/<cluster>/policy-results": [f"{API}/policy-results"],
    "api/v1/clusters/<cluster>/commands/why": [
        *(f"{COMMANDS}/why?target={id}&at={at}" for id in IDS for at in ("", THEN)),
        *(f"{COMMANDS}/why?target={OWN}&output={each}" for each in ("wide", "json", "markdown")),
        *(f"{COMMANDS}/why?target={typed}" for typed in TYPED),
    ],
    "api/v1/clusters/<cluster>/commands/trace": [
        f"{COMMANDS}/trace?{asked}&watch=1"
        for asked in ("output=wide", f"at={THEN}", "target=subnetgroups", f"target={OWN}")
    ],
    "api/v1/clusters/<cluster>/resolve": [
        f"{API}/resolve?target={typed}&deleted_too=1" for typed in (*TYPED, *NAMES, MASKED, MEMBER)
    ],
    "api/v1/clusters/<cluster>/commands/timeline": [f"{COMMANDS}/timeline?limit=5000"],
    "api/v1/clusters/<cluster>/commands/revisions": [
        f"{COMMANDS}/revisions?composition={name}" for name in ("database-aws", "database-aw")
    ],
    "api/v1/clusters/<cluster>/commands/diff": [f"{COMMANDS}/diff?old=app-aws@1&new=app-aws@2"],
    "api/v1/clusters/<cluster>/commands/upgrade-check": [f"{COMMANDS}/upgrade-check?output=json"],
    "api/v1/clusters/<cluster>/commands/snapshot": [f"{COMMANDS}/snapshot"],
    "api/v1/clusters/<cluster>/commands/render-inputs": [
        f"{COMMANDS}/render-inputs?target={id}" for id in (OWN, OTHERS)
    ],
    "api/v1/openapi.json": ["/api/v1/openapi.json"],
    "api/v1/docs": ["/api/v1/docs"],
}
# These routes take a POST.
BODIES = dict.fromkeys((f"{PAGE}/impact", f"{API}/impact"), HARMFUL) | {
    f"{prefix}/mcp?case={name}-{n}": tool_call(name, arguments)
    for prefix in ("", PAGE)
    for name, cases in TOOLS.items()
    for n, arguments in enumerate(cases)
}
# These describe xpviz itself, and name no object even to an administrator.
NAMELESS = {
    *ACTIONS,
    "api/v1/clusters",
    "api/v1/clusters/<cluster>",
    "api/v1/clusters/<cluster>/",
    "api/v1/clusters/<cluster>/integrations",
    "api/v1/openapi.json",
    "api/v1/docs",
}
# These are served with no rights at all, and the login's tests walk them. The last is a 404.
BEFORE_LOGIN = {"auth/login", "auth/callback", "auth/logout", "auth/signed-out", "api/v1/"}
