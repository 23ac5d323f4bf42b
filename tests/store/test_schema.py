"""The tables that an empty SQLite database gets, and their statistics."""

import sqlite3
from contextlib import closing

from tests.store.test_old_databases import run

CREATE = "from xpviz.store.database import schema; schema.migrate()"
MIGRATE = "from django.core.management import call_command; call_command('migrate', verbosity=0)"
# Column order and generated index names depend on the migrations' order, and do not matter.
QUESTIONS = (
    "SELECT app, name FROM django_migrations",
    "SELECT type, name FROM sqlite_master WHERE type != 'index'",
    """SELECT t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
       FROM sqlite_master t, pragma_table_info(t.name) c""",
    """SELECT t.name, k."from", k."table", k."to"
       FROM sqlite_master t, pragma_foreign_key_list(t.name) k""",
    """SELECT t.name, i."unique", i.partial, iif(instr(i.name, t.name), '', i.name),
         (SELECT group_concat(name) FROM pragma_index_info(i.name))
       FROM sqlite_master t, pragma_index_list(t.name) i""",
)


def schema_after(script, folder):
    folder.mkdir()
    run(script, {"XPVIZ_DATA_DIR": str(folder)})
    with closing(sqlite3.connect(folder / "xpviz.sqlite3")) as database:
        return [set(database.execute(question)) for question in QUESTIONS]


def test_the_models_and_the_migrations_give_the_same_schema(tmp_path):
    assert schema_after(CREATE, tmp_path / "a") == schema_after(MIGRATE, tmp_path / "b")


PLANS = """
from xpviz.store import models
from xpviz.store.database import damage, schema, space

def add(cluster):
    rows = (models.ResourceIndex(cluster=cluster, rid=str(n)) for n in range(1000))
    models.ResourceIndex.objects.bulk_create(rows)

def plan():
    query = "SELECT fields FROM store_resourceindex WHERE cluster = 'a' AND fields LIKE '%x%'"
    page.execute(query).fetchall()
    # sqlite3 would reuse the plan of a statement with the same text.
    print(page.execute(f"EXPLAIN QUERY PLAN {query} -- {next(turns)}").fetchone()[3].split()[0])

schema.migrate()
page, turns = damage.open_readonly(), iter(range(9))
add("a")
space.analyze(10, was_empty=True)
plan()
space.analyze(1000, was_empty=True)
plan()
for cluster in "bcdefghijk":
    add(cluster)
space.analyze(1000, was_empty=True)
plan()
"""


def test_an_open_connection_scans_the_index_table_only_while_that_is_quicker(tmp_path):
    assert run(PLANS, {"XPVIZ_DATA_DIR": str(tmp_path)}).split() == [b"SEARCH", b"SCAN", b"SEARCH"]
