"""What 0.2.0 stored is redacted again, on both databases."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.core.redaction.leaky import LEAKED
from tests.support.paths import ROOT
from tests.support.postgres import Postgres

DUMP = (Path(__file__).parent / "fixtures/leaky-0.2.0.sql").read_text()

UPGRADE = """
import json, os
from tests.core.redaction.leaky import moment
from tests.support.recorder import Recorder
from xpviz.store import codec, models
from xpviz.store.database import redaction, schema

def timeline():
    rows = models.Change.objects.order_by("pk").values("type", "rid", "data")
    return [row | {"data": codec.as_json(row["data"])} for row in rows]

schema.migrate()
seen = {"outdated": redaction.outdated(), "upgraded": timeline()}
if folder := os.environ.get("FOLDER"):
    files = (open(entry, "rb").read() for entry in os.scandir(folder) if "sqlite" in entry.name)
    seen["files"] = b"".join(files).decode("latin-1")
recorder = Recorder()
recorder.show(moment(2), at=300)
seen["restarted"] = timeline()
seen["events"] = list(models.Event.objects.values_list("message", flat=True))
seen["problems"] = list(models.ProblemOccurrence.objects.values_list("problem", flat=True))
seen["alerted"] = list(models.Alert.objects.values_list("problem", flat=True))
recorder.show(moment(3), at=400)
seen["edited"] = timeline()
print(json.dumps(seen))
"""


def manage(script, **settings):
    command = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", script]
    env = os.environ | {"XPVIZ_SECRET_KEY": "test"} | settings
    return subprocess.check_output(command, cwd=ROOT, env=env, timeout=300)


def leaks_in(text):
    return [name for name, value in LEAKED.items() if value[:9] in text or value[-8:] in text]


def assert_nothing_else_changed(seen):
    assert seen["outdated"] == []
    assert len(seen["upgraded"]) == DUMP.count('INSERT INTO "store_change"')
    assert seen["restarted"] == seen["upgraded"]
    assert len(seen["events"]) == 1
    assert len(seen["alerted"]) == 2
    assert set(seen["alerted"]) <= set(seen["problems"])
    (edit,) = seen["edited"][len(seen["upgraded"]) :]
    assert [line for line in edit["data"]["diff"] if line[0] in "+-"] == [
        "-    size: 2",
        "+    size: 3",
    ]


def test_sqlite_loses_the_values_from_its_file_and_its_log(tmp_path):
    assert leaks_in(DUMP) == list(LEAKED)
    with closing(sqlite3.connect(tmp_path / "xpviz.sqlite3")) as old:
        # As 0.2.0 leaves it when it is killed: a log, and a pruned row in a free page.
        old.executescript(f"PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF; {DUMP}")
        old.executescript(
            "CREATE TABLE pruned AS SELECT manifest FROM store_resource; DROP TABLE pruned"
        )
        seen = json.loads(manage(UPGRADE, XPVIZ_DATA_DIR=str(tmp_path), FOLDER=str(tmp_path)))
    assert "too weak" in seen["files"]
    assert leaks_in(seen["files"]) == []
    assert_nothing_else_changed(seen)


@pytest.fixture
def released_postgresql():
    with Postgres() as postgres, closing(sqlite3.connect(":memory:")) as old:
        url = postgres.new_database()
        migrate = (
            "from django.core.management import call_command as c; c('migrate', 'store', '0004')"
        )
        manage(migrate, XPVIZ_DATABASE_URL=url)
        old.executescript(DUMP)
        with psycopg.connect(url, autocommit=True) as new:
            for table in set(re.findall(r'INSERT INTO "(store_\w+)"', DUMP)):
                rows = old.execute(f"SELECT * FROM {table}")
                columns = [f'"{column[0]}"' for column in rows.description]
                with new.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
                if '"id"' in columns:
                    new.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), 1000)")
            yield url, new


def test_postgresql_loses_them_from_its_tables_once_the_old_watcher_has_gone(released_postgresql):
    url, session = released_postgresql

    def files():
        session.execute("CHECKPOINT")
        read = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
        found = session.execute(f"{read} WHERE relname ~ '^(store_|pg_toast_\\d{{5}})'")
        return b"".join(row[0] for row in found).decode("latin-1")

    beside_a_watcher = """
from xpviz.store.database import locks, redaction, schema
assert (lease := locks.Lease("test")).take()
schema.migrate()
assert redaction.outdated() == ["test"]

from unittest.mock import Mock
from xpviz.watcher.election import LeaderElector
elector = LeaderElector("test", None, None, None)
elector.supervisor = Mock()
elector._watch(lease)
assert redaction.outdated() == []
"""
    assert leaks_in(files())
    seen = json.loads(manage(beside_a_watcher + UPGRADE, XPVIZ_DATABASE_URL=url))
    assert leaks_in(files()) == []
    assert_nothing_else_changed(seen)


def test_another_key_is_no_edit(tmp_path):
    script = """
import sys
from tests.core.redaction.leaky import moment
from tests.support import recorder
from xpviz.core.redaction import Redactor
from xpviz.store import models
from xpviz.store.database import schema
from django.conf import settings

for at, key in enumerate(("one", "another")):
    settings.SECRET_KEY = key
    recorder.Redactor = lambda _: Redactor(key.encode())
    schema.migrate()
    recorder.Recorder().show(moment(2), at)
    print(models.Change.objects.count(), models.Event.objects.count())
"""
    before, after = manage(script, XPVIZ_DATA_DIR=str(tmp_path)).splitlines()
    assert before == after
