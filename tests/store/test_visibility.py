"""The access rules, compared with what each row's ids say."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.store.viewers import FixedPermissions, viewer_of
from tests.support.objects import managed
from tests.support.recorder import Recorder
from tests.web.access import demo
from xpviz.core.building.masking import scope_of
from xpviz.core.objects.ids import ResourceId
from xpviz.store import models
from xpviz.store.bulk import Table
from xpviz.store.queries import problems
from xpviz.store.visibility import select, visible

pytestmark = pytest.mark.django_db

ID_COLUMNS = {
    models.Applied: ["rid"],
    models.Change: ["root", "rid"],
    models.CurrentTree: ["root"],
    models.DeliveryStatus: ["rid", "deliverer"],
    models.Event: ["rid"],
    models.NodeVersion: ["root", "rid"],
    models.Placement: ["root", "rid"],
    models.ProblemOccurrence: ["root"],
    models.ReferenceIndex: ["holder"],
    models.Resource: ["rid"],
    models.ResourceIndex: ["rid"],
    models.TreeDependency: ["root"],
    models.TreePeriod: ["root"],
    models.Verdict: ["root"],
}


@pytest.fixture
def recorded_demo():
    demo.record(with_events=True)


def needed_scopes(row, whole_trees):
    ids = [getattr(row, column) for column in ID_COLUMNS[type(row)]]
    private = type(row) is models.Change and row.type in ("spec", "drift", "replaced", "warning")
    if whole_trees and ids[0] and not private:
        ids = ids[:1]
    return {scope_of(ResourceId.parse(id)) for id in ids if id}


@pytest.mark.parametrize("whole_trees", [False, True])
def test_a_viewer_gets_exactly_the_rows_whose_ids_they_may_list(recorded_demo, whole_trees):
    rows = {table: list(table.objects.all()) for table in ID_COLUMNS}
    assert [table for table in rows if not rows[table]] == []
    scopes = {s for table in rows for row in rows[table] for s in needed_scopes(row, False)}
    scopes |= {f"{scope.partition('/')[0]}/" for scope in scopes}
    for share in (0, 0.2, 0.4, 0.6, 1):
        rights = set(random.Random(share).sample(sorted(scopes), int(share * len(scopes))))
        allowed = FixedPermissions(rights, whole_trees).allowed(scopes)
        for table in rows:
            expected = {r.pk for r in rows[table] if needed_scopes(r, whole_trees) <= allowed}
            with viewer_of(rights, whole_trees):
                assert {row.pk for row in visible(table, "test")} == expected, table
                assert {pk for (pk,) in select(table, "test", "id")} == expected, table


@pytest.mark.parametrize("table", [models.Alert, models.QueuedMessage, models.ProblemSource])
def test_a_table_without_a_rule_cannot_be_read(table):
    with viewer_of([]):
        with pytest.raises(NotImplementedError):
            visible(table, "test")
        with pytest.raises(NotImplementedError):
            select(table, "test", "id")


def test_a_row_that_is_written_after_the_reviews_is_left_out():
    recorder, own = Recorder(), managed("Queue.example.org/a/own")
    recorder.show([own], 0)
    with viewer_of(["Queue.example.org/a/"]):
        rows = visible(models.Resource, "test")
    recorder.show([own, managed("Queue.example.org/b/other")], 1)
    assert [row.name for row in rows] == ["own"]


def test_rights_in_more_places_than_sqlite_allows_terms():
    places = [f"Kind{n}.example.org/team-{n}/" for n in range(1200)]
    rows = [{"run": "run", "rid": f"{place}name"} for place in places]
    with connection.cursor() as cursor:
        Table(models.Applied, "test", cursor).insert(rows)
    with viewer_of(places[1:]):
        assert visible(models.Applied, "test").count() == len(places) - 1


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's query plans")
@pytest.mark.parametrize(
    ("table", "filters", "key"),
    [
        (models.Resource, {"group": "example.org", "kind": "App"}, "kind="),
        (models.Resource, {"rid__in": ["App/a", "App/b"]}, "rid="),
        (models.Change, {"root": "App/a"}, "root="),
        (models.TreeDependency, {"target__in": ["App/a", "App/b"]}, "target="),
    ],
)
def test_finding_out_what_to_review_scans_no_table(table, filters, key):
    with viewer_of([]), CaptureQueriesContext(connection) as queries:
        visible(table, "test", **filters)
    (query,) = queries
    with connection.cursor() as cursor:
        assert key in str(cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall())


def test_a_cause_that_has_lost_its_sources_is_masked(recorded_demo):
    everywhere = {f"{kind}/" for kind in models.NodeVersion.objects.values_list("kind", flat=True)}

    def titles():
        with viewer_of(everywhere):
            return {
                problem.title for problem in problems.detailed("test", problems.grouped("test"), 1)
            }

    assert len(titles()) > 1
    models.ProblemSource.objects.all().delete()
    assert titles() == {"The cause lies in a resource that you may not list"}
