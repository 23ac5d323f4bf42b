"""A damaged database is named with the way to recover, and recovery keeps all that can be read."""

import sqlite3
from contextlib import closing

import pytest
from django.db import InternalError, connection
from psycopg.errors import DataCorrupted

from tests.server.drills.drill import Drill
from tests.sources.cluster.objects import BROKEN, id_of, managed
from tests.support.one_shot import xpviz
from xpviz.store.database import damage

NS = "damage"
PAGE = 4096


def spoil(file, table, filler=b"\xa5"):
    """Overwrite one page of rows, from the middle of a table."""
    with closing(sqlite3.connect(file, timeout=30)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (size,) = database.execute("PRAGMA page_size").fetchone()
        (root,) = database.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [table]
        ).fetchone()
    with file.open("r+b") as raw:
        page = root
        while (content := raw.seek((page - 1) * size) and raw.read(size))[0] == 5:
            cell = 12 + 2 * (int.from_bytes(content[3:5]) // 2)
            start = int.from_bytes(content[cell : cell + 2])
            page = int.from_bytes(content[start : start + 4])
        raw.seek((page - 1) * size)
        raw.write(filler * size)
    return int.from_bytes(content[3:5])


def test_damage_is_named_everywhere_and_recovered(server, tmp_path):
    queues = server.create_all([managed(f"q{n}", NS) for n in range(40)])
    file, kubeconfig = tmp_path / "xpviz.sqlite3", server.kubeconfig()
    haste = {"xpviz.store.database.damage.MIN_PAUSE": 0.2}
    haste["xpviz.store.database.damage.CHECK_SHARE"] = 1
    with Drill(server, NS, kubeconfig, tmp_path, haste) as drill:
        server.patch_status(queues[0], BROKEN)
        drill.until(lambda: drill.health(queues[0]) == "failing")
        timeline = drill.api("timeline")["items"]
        assert timeline
        with closing(sqlite3.connect(file)) as database:
            tables = set(damage.tables(database)) - {"django_migrations"}
            rows = sum(database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables)
        lost = spoil(file, "store_currenttree")

        drill.until(lambda: drill.served.get("/readyz")[0] == 503)
        for path in (
            "/readyz",
            "/c/test/",
            "/c/test/timeline",
            "/c/test/trees",
            "/api/v1/clusters/test",
        ):
            status, page = drill.served.get(path)
            assert (status in (200, 503), "database is damaged" in page) == (True, True), path
            assert "--recover" in page
            assert 'data-state="live"' not in page
        assert drill.served.get("/healthz")[0] == 200
        assert f"{file}: the database is damaged" in drill.served.log
        assert "Traceback" not in drill.served.log
        drill.served.stop()

        before = file.read_bytes()
        refused = xpviz("serve", "--kubeconfig", kubeconfig, "--data-dir", tmp_path, "--port", 0)
        assert (refused.returncode, file.read_bytes() == before) == (2, True)
        assert f"{file}: the database is damaged" in refused.stderr
        assert "--recover" in refused.stderr

        drill.start("--recover")
        assert f"Recovered {rows - lost:,} rows" in drill.served.log
        assert [
            kept.read_bytes() == before for kept in tmp_path.glob(f"damaged-*/{file.name}")
        ] == [True]
        drill.await_truth()
        assert drill.api("timeline")["items"] == timeline
        assert drill.api(f"trees/{id_of(queues[0])}?at={timeline[0]['at']}")["health"] == "failing"


def test_a_wiped_page_of_a_long_value_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(damage, "sqlite_file", lambda: tmp_path / "file")
    with closing(sqlite3.connect(damage.sqlite_file())) as database, database:
        database.execute("CREATE TABLE trees (data TEXT)")
        database.execute("INSERT INTO trees VALUES (?)", ["x" * 3 * PAGE])
    assert damage.check() == ""
    damage.sqlite_file().write_bytes(damage.sqlite_file().read_bytes()[:-PAGE] + bytes(PAGE))
    assert damage.check() == "a row of trees is garbled"


@pytest.mark.django_db
def test_postgresqls_word_for_damage_is_understood(client, monkeypatch):
    def fail(*_):
        raise InternalError from DataCorrupted("invalid page in block 3")

    monkeypatch.setattr(damage, "_found", damage._found)
    client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        response = client.get("/c/test/", headers={"Host": "localhost"})
    assert (response.status_code, "database is damaged" in response.text) == (503, True)
    assert "invalid page in block 3" in client.get("/readyz").text
