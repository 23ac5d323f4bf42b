"""The typed JSON columns."""

import orjson
import pytest
from django.db import connection

from xpviz.core.graph.queries import Gap
from xpviz.core.tree.changes import ChangeData, FieldValues
from xpviz.store.models import Change, Cluster, IncidentAction, IncidentMember, QueuedMessage
from xpviz.store.models.cluster import LeftOut, Progress, Unreadable
from xpviz.store.models.fields import as_column, decoder


@pytest.mark.parametrize(
    ("model", "column", "text"),
    [
        (Cluster, "progress", "{}"),
        (Cluster, "progress", '{"listed":0,"kinds":0,"objects":0}'),
        (Cluster, "upgrade_gaps", '[["Cannot read",["Bucket"],""]]'),
        (Change, "data", '{"from":"healthy","message":""}'),
        (Change, "data", '{"paths":[],"fields":[],"inferred":true}'),
        (Change, "data", '{"revision":"","seconds":5}'),
        (IncidentMember, "remedy", "{}"),
        (IncidentMember, "recoveries", "[[1.5,2.0]]"),
    ],
)
def test_a_value_is_written_as_it_was_read(model, column, text):
    assert orjson.dumps(as_column(decoder(model, column)(text))).decode() == text


def test_a_required_field_is_stored_even_if_it_is_null(db):
    entry = Unreadable("Bucket", None, False, "no", None)
    Cluster.objects.create(name="a", unreadable=(entry,), upgrade_gaps=(Gap("no", ["Bucket"]),))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT unreadable FROM {Cluster._meta.db_table}")
        (stored,) = orjson.loads(cursor.fetchone()[0])
    assert (stored["namespace"], stored["rbac"]) == (None, None)
    for row in (Cluster.objects.get(), Cluster.objects.named("a")):
        assert (row.unreadable, row.progress) == ((entry,), Progress())
        assert row.upgrade_gaps[0].kinds == ["Bucket"]
    drift = ChangeData(fields=[FieldValues("size", None, 1)])
    assert as_column(drift) == {"fields": [{"path": "size", "wanted": None, "observed": 1}]}


def test_a_message_of_0_2_0_is_not_a_repeat():
    text = '{"type":"failure","key":"k","title":"t","text":"","link":""}'
    assert decoder(QueuedMessage, "message")(text).repeats is False


def test_only_the_invalid_parts_of_a_value_are_ignored():
    left_out, data = decoder(Cluster, "left_out"), decoder(Change, "data")
    assert left_out('[{"file":"a"},{"file":"b","reason":""}]') == (LeftOut("b", ""),)
    assert data('{"from":3,"to":"b","added_later":1}') == ChangeData(to="b")
    assert data("null") == data("{") == ChangeData()


def test_no_part_is_ignored_if_access_depends_on_it():
    with pytest.raises(ValueError, match="validation error"):
        decoder(IncidentAction, "trees")('[["Bucket"]]')
