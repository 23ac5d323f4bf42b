"""A database that any release wrote opens whole. Each release leaves a dump in fixtures/."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.support.postgres import Postgres
from tests.support.recorder import START
from xpviz.core.objects.fields import format_time

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SHOP = "App.example.org/team-a/shop"
QUEUE = "Queue.sqs.aws.m.upbound.io/team-a/"
TREE = f"/api/v1/clusters/test/trees/{SHOP}"
PATHS = [TREE, f"{TREE}?at={format_time(START + 50)}", "/api/v1/clusters/test/incidents"]
READ = f"""
import json
from django.core.management import call_command
from django.test import Client
call_command("migrate", verbosity=0)
print(json.dumps([Client(headers={{"Host": "localhost"}}).get(path).json() for path in {PATHS}]))
"""

# Rows in the format of 0.2.0, of the sorts that its dump does not have.
MORE_ROWS = f"""
UPDATE store_finding SET sources = '{QUEUE} Provider.pkg.crossplane.io/';
UPDATE store_currenttree SET labels = '\ntier=web\nexample.org/team=\n';
INSERT INTO store_remark VALUES
  (1, 'test', 'delivery', '{SHOP}', 'team-a', 'flux', '{{"by":["flux.io","Release","cd","a"]}}'),
  (2, 'test', 'policy', '{SHOP}', 'team-a', 'no-root', '{{}}');
INSERT INTO store_mention VALUES
  (2, 'test', '{QUEUE}queue-0', 0, 'Secret/team-b/key', ''),
  (3, 'test', '{QUEUE}queue-0', 0, 'id arn:aws:iam::1:role/team/admin', '');
"""
READ_AS_VIEWERS = """
import json
from django.core.management import call_command
from tests.store.viewers import viewer_of
from xpviz.store import models
from xpviz.store.queries import problems, trees
from xpviz.store.visibility import visible

call_command("migrate", verbosity=0)
tables = "CurrentTree Verdict NodeVersion Change Placement TreeDependency ReferenceIndex"
tables += " DeliveryStatus PolicyResult"
seen = {"subjects": dict(models.ReferenceIndex.objects.values_list("subject", "subject_namespace"))}
seen["targets"] = sorted(models.TreeDependency.objects.values_list("target", flat=True))
seen["labels"] = models.CurrentTree.objects.get().labels
for name, scopes in VIEWERS.items():
    with viewer_of(scopes):
        seen[name] = {t: visible(getattr(models, t), "test").count() for t in tables.split()}
        seen[name]["problems"] = [group.title for group in problems.grouped("test")]
print(json.dumps(seen))
"""
ALERT = """
INSERT INTO store_alert VALUES (1, 'test', 'd', 'p', 'ops', 'k', 0, 'Full', 1, '[]', '', '[]', NULL,
  90, 0, 1);
"""
READ_RECOVERIES = """
import json
from django.core.management import call_command
from django.db import connection
from xpviz.store import models

call_command("migrate", "store", "0029", verbosity=0)
connection.cursor().execute("UPDATE store_incidentmember SET lulls = '[[10, 20.5]]'")
call_command("migrate", verbosity=0)
alert, member = models.Alert.objects.get(), models.IncidentMember.objects.get()
print(json.dumps([alert.longest_recovery, member.recoveries]))
"""
READ_UNPACKED = """
import json
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from xpviz.features.packages.queries import configs
from xpviz.store.models import Cluster, CurrentTree, Resource

call_command("migrate", "store", "0030", verbosity=0)
old = MigrationLoader(connection).project_state(("store", "0030_rename_recoveries")).apps
for name, former_name in (("test~1a", "test"), ("test~2b", "~")):
    old.get_model("store", "Cluster").objects.create(name=name, former_name=former_name)
call_command("migrate", verbosity=0)
cluster, added = Cluster.objects.get(), Resource.objects.filter(pk__gte=100).order_by("pk")
found = {"digests": CurrentTree.objects.values_list("digest", "shape").get(), "users": {}}
found["parents"] = list(added.values_list("parent_kind", "parent_namespace", "parent"))
former = Cluster.with_former.filter(former_name="test")
found["former"] = dict(former.values_list("name", "expired"))
for config in configs.all_configs(cluster):
    found["users"][str(config.id)] = [row.rid for row in configs.users(cluster, config)]
print(json.dumps(found))
"""


def run(script, environment):
    command = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", script]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, timeout=300)


def load_into_sqlite(dump, folder):
    with closing(sqlite3.connect(folder / "xpviz.sqlite3")) as database:
        database.executescript(dump)
    return {"XPVIZ_DATA_DIR": str(folder)}


def load_into_postgresql(dump, url):
    environment = {"XPVIZ_DATABASE_URL": url, "XPVIZ_SECRET_KEY": "test"}
    migrate = "from django.core.management import call_command as c; c('migrate', 'store', '0004')"
    run(migrate, environment)
    with closing(sqlite3.connect(":memory:")) as old, psycopg.connect(url) as new:
        old.executescript(dump)
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'store%'"
        for (table,) in old.execute(tables).fetchall():
            rows = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with new.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    return environment


@pytest.fixture(params=["sqlite", "postgresql"])
def load(request, tmp_path):
    """Loads a dump, and returns the variables that select its database."""
    if request.param == "sqlite":
        yield lambda dump: load_into_sqlite(dump, tmp_path)
    else:
        with Postgres() as postgres:
            yield lambda dump: load_into_postgresql(dump, postgres.new_database())


@pytest.mark.parametrize("dump", sorted(HERE.glob("fixtures/*.sql")), ids=lambda path: path.stem)
def test_its_present_and_its_past_open(dump, load):
    now, then, incidents = json.loads(run(READ, load(dump.read_text())))
    assert (now["health"], now["causes"][0]["evidence"]) == ("failing", "create failed: full")
    assert now["preceded_by"]["type"] == "revision"
    assert (then["health"], then["nodes"][0]["revision"]) == ("healthy", "app-1")
    (incident,) = incidents["items"]
    assert (incident["began"], incident["ended"]) == (now["since"], None)
    assert incident["preceded_by"] == now["preceded_by"]


def test_its_objects_can_be_queried_before_the_first_sync(load):
    script = READ.replace(str(PATHS), str(["/api/v1/clusters/test/resources?q=is:managed+full"]))
    (found,) = json.loads(run(script, load((HERE / "fixtures/0.2.0.sql").read_text())))
    assert [(item["root"], item["health"]) for item in found["items"]] == [(SHOP, "failing")]


def test_a_replaced_run_gets_its_name_back(load):
    id = "Operation.ops.crossplane.io/once"
    owner = {"kind": "CronOperation", "name": "job", "uid": "parent", "controller": True}
    rows = ""
    for pk, (suffix, uid) in enumerate([("~1a2b3c", "first"), ("", "second")], 100):
        metadata = {"name": f"once{suffix}", "uid": uid, "ownerReferences": [owner]}
        manifest = {"apiVersion": "ops.crossplane.io/v1", "kind": "Operation", "metadata": metadata}
        rows += f"""
        INSERT INTO store_resource (id, cluster, rid, "group", kind, namespace, name, uid, role,
          parent, numbers, search, digest, manifest) VALUES ({pk}, 'test', '{id}{suffix}',
          'ops.crossplane.io', 'Operation', '', 'once{suffix}', '{uid}', 'resource', '', '[]', '',
          '', '{json.dumps(manifest)}');
        INSERT INTO store_operationrun (id, cluster, name, uid, parent, started, health, error)
          VALUES ({pk}, 'test', 'once{suffix}', '{uid}', '', {pk}, 'failing', '');
        INSERT INTO store_applied (id, cluster, run, rid)
          VALUES ({pk}, 'test', 'once{suffix}', '{QUEUE}{uid}');
        """
    paths = [f"/api/v1/clusters/test/runs?applied={QUEUE}{uid}" for uid in ("first", "second")]
    script = READ.replace(str(PATHS), str(paths)) + (
        "from xpviz.store.models import OperationRun\n"
        "assert {run.parent_uid for run in OperationRun.objects.all()} == {'parent'}"
    )
    found = json.loads(run(script, load((HERE / "fixtures/0.2.0.sql").read_text() + rows)))
    runs = [(each["id"], each["uid"], each["replaced"]) for one in found for each in one["items"]]
    assert runs == [(id, "first", True), (id, "second", False)]


def test_renamed_columns_keep_their_values(load):
    database = load((HERE / "fixtures/0.2.0.sql").read_text() + ALERT)
    assert json.loads(run(READ_RECOVERIES, database)) == [90, [[10, 20.5]]]


def test_packed_values_become_columns(load):
    parents = {
        ("a", "ProviderConfig/a/own"): ["ProviderConfig", "a", "own"],
        ("a", "ClusterProviderConfig/x/y"): ["ClusterProviderConfig", "", "x%2Fy"],
        ("", "ProviderConfig/default"): ["ProviderConfig", "", "default"],
        ("a", "Truncated"): ["Truncated", "a", ""],
    }
    rows = "UPDATE store_currenttree SET digest = 'ab12-cd34';"
    for pk, (namespace, parent) in enumerate(parents, 100):
        rows += f"""
        INSERT INTO store_resource (id, cluster, rid, "group", kind, namespace, name, uid, role,
          parent, numbers, search, digest, manifest, deleted) VALUES ({pk}, 'test', 'Key.io/{pk}',
          'io', 'Key', '{namespace}', '{pk}', '', 'managed', '{parent}', '[]', '', '', '{{}}', 1);
        """
    found = json.loads(run(READ_UNPACKED, load((HERE / "fixtures/0.2.0.sql").read_text() + rows)))
    assert found["digests"] == ["ab12", "cd34"]
    assert found["former"] == {"test~1a": False, "test~2b": True}
    assert found["parents"] == list(parents.values())
    assert found["users"] == {"ClusterProviderConfig.aws.m.upbound.io/default": [f"{QUEUE}queue-0"]}


def test_access_is_right_before_the_first_sync(load):
    root = ["App.example.org/team-a/"]
    others = [QUEUE, "Release.flux.io/cd/", "Report.openreports.io/team-a/"]
    viewers = {
        "neighbour": ["App.example.org/team-b/"],
        "root only": root,
        "team": [*root, *others],
        "platform": [*root, *others, "Provider.pkg.crossplane.io/"],
    }
    database = load((HERE / "fixtures/0.2.0.sql").read_text() + MORE_ROWS)
    seen = json.loads(run(f"VIEWERS = {viewers}{READ_AS_VIEWERS}", database))

    assert not any(seen["neighbour"].values())
    tree = {"CurrentTree": 1, "Verdict": 2, "Placement": 1, "TreeDependency": 2}
    assert seen["root only"] == tree | {
        **{"NodeVersion": 2, "Change": 1, "ReferenceIndex": 0},
        **{"DeliveryStatus": 0, "PolicyResult": 0},
        "problems": ["The cause lies in a Queue that you may not list"],
    }
    assert seen["team"] == tree | {
        **{"NodeVersion": 4, "Change": 2, "ReferenceIndex": 2},
        **{"DeliveryStatus": 1, "PolicyResult": 1},
        "problems": ["The cause lies in a Provider that you may not list"],
    }
    assert seen["platform"] == seen["team"] | {"problems": ["AWS: create failed: full"]}
    assert seen["labels"] == {"tier": "web", "example.org/team": ""}
    assert seen["subjects"] == {
        "Secret/team-b/key": "team-b",
        "id arn:aws:iam::1:role/team/admin": "",
    }
    assert seen["targets"] == [
        "ClusterProviderConfig.aws.m.upbound.io/default",
        "Composition.apiextensions.crossplane.io/app",
    ]
