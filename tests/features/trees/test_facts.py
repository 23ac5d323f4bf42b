import orjson

from tests.support.objects import managed
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.store.models import Change, CurrentTree, NodeVersion

SERVER = "Server.sql.example.org/shop/orders"
URL = f"/api/v1/clusters/test/trees/{SERVER}"


def server(version):
    return managed(SERVER, status={"atProvider": {"version": version}})


def test_a_new_fact_is_not_on_the_timeline_and_the_past_keeps_the_old_one(client, recorder):
    recorder.show([server("15.1")], 0)
    recorder.show([server("15.2")], 10)
    assert client.get(URL).json()["nodes"][0]["facts"] == {"version": "15.2"}
    past = client.get(URL, {"at": format_time(START + 5)}).json()
    assert past["nodes"][0]["facts"] == {"version": "15.1"}
    assert not Change.objects.exists()


def test_a_node_that_was_stored_without_facts_gets_no_new_version(client, recorder):
    recorder.show([server("15.1")], 0)
    [version] = NodeVersion.objects.exclude(root="")
    old = {name: value for name, value in orjson.loads(version.data).items() if name != "facts"}
    NodeVersion.objects.filter(pk=version.pk).update(data=orjson.dumps(old).decode(), digest="old")
    CurrentTree.objects.update(digest="old-shape")
    Recorder().show([server("15.1")], 10)
    assert NodeVersion.objects.exclude(root="").count() == 1
    assert client.get(URL).json()["nodes"][0]["facts"] == {"version": "15.1"}
