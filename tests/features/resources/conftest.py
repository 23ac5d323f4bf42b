"""Three databases in two apps, a bucket of Crossplane v1, and an Operation."""

import pytest

from tests.support.objects import condition, failing, managed, obj, xr
from tests.support.recorder import Recorder
from xpviz.core.objects import names

RDS, RDS_V1 = "Instance.rds.aws.m.upbound.io", "Instance.rds.aws.upbound.io"
ARN = "arn:aws:rds:us-east-1:123456789012:db:Orders-7F3"
PASSWORD = "correct-horse-battery-staple"
QUOTA = "create failed: operation error RDS: CreateDBInstance, api error StorageQuotaExceeded: full"


def instance(id, version, observed=None, conditions=None, spec=None, **wanted):
    wanted = {"region": "us-east-1", "engineVersion": version} | wanted
    status = {"atProvider": wanted | (observed or {})}
    return managed(id, conditions, for_provider=wanted, status=status, spec=spec or {})


def app(id, team, *children, composition="app"):
    made = xr(id, *children, metadata={"labels": {"team": team, "example.org/tier": "Gold"}})
    made["spec"]["crossplane"]["compositionRef"] = {"name": composition}
    return made


def objects():
    orders = instance(
        f"{RDS}/shop/orders",
        "13.4",
        {"arn": ARN, "address": "orders.c9akciq32.us-east-1.rds.amazonaws.com"},
        storageGb=100,
        memory="2Gi",
        weighting=0.5,
        multiAz=True,
        securityGroupIds=["sg-0aa11", "sg-0bb22"],
        tags={"example.org/Cost Center": "R&D", "note": "100%_done", "formula": "=1+1"},
        password=PASSWORD,
    )
    orders["metadata"]["annotations"] = {names.EXTERNAL_NAME: "Orders-7F3"}
    carts = instance(
        f"{RDS}/shop/carts",
        "14.1",
        {"engineVersion": "13.10"},
        storageGb=20,
        memory="512Mi",
        weighting=0.25,
        multiAz=False,
        replicateSourceDb=ARN,
        tags={"note": "100xydone"},
    )
    ledger = instance(
        f"{RDS}/bank/ledger", "15", conditions=failing(QUOTA), region="EU-west-1", storageGb=1000
    )
    legacy = instance(f"{RDS_V1}/legacy", "13", spec={"deletionPolicy": "Orphan"})
    legacy["metadata"]["annotations"] = {"crossplane.io/paused": "true"}
    logs = managed(
        "Bucket.s3.aws.upbound.io/logs",
        spec={"managementPolicies": ["Observe"]},
        status={"atProvider": {"websiteUrl": "https://logs.example.org/a?b=c", "id": "bucketlogs"}},
    )
    logs["status"]["atProvider"] |= {
        "endpoint": "https://logs.blob.example.net:443/",
        "expiresAt": "2026-01-31T09:00:00Z",
        "capacity": 2.0,
    }
    run = obj(
        "Operation.ops.crossplane.io/rotate",
        conditions=[condition("Succeeded", False, "PipelineError", "no luck")],
    )
    store = app("App.example.org/shop/store", "retail", orders, carts)
    books = app("App.example.org/bank/books", "finance", ledger, composition="audited")
    return [store, books, orders, carts, ledger, legacy, logs, run]


@pytest.fixture
def recorded(db):
    recorder = Recorder()
    recorder.show(objects(), 0)
    return recorder
