import re

from django.utils.html import strip_tags

from tests.support.objects import failing, managed, xr

ROOT = "App.example.org/shop/till"
QUEUE = "Queue.sqs.aws.m.upbound.io/shop/jobs"


def cluster(size=1, conditions=None):
    queue = managed(QUEUE, conditions, for_provider={"size": size})
    return [xr(ROOT, queue), queue]


def answers(client):
    html = client.get(f"/c/test/tree/{ROOT}").text
    rows = re.findall(r'<div id="verdict-\w+"><dt>(\w+)</dt>(.*?)</div>', html, re.DOTALL)
    return {name: " ".join(strip_tags(answer).split()) for name, answer in rows}


def test_it_answers_in_the_order_that_people_ask(client, recorder):
    recorder.show(cluster(), 0)
    recorder.show(cluster(size=2), 100)
    recorder.show(cluster(2, failing("create failed: too large")), 140)
    said = answers(client)
    assert list(said) == ["Why", "Since", "Change", "Next"]
    assert "too large" in said["Why"]
    assert said["Change"].startswith("The trouble began 40 s after Queue jobs")
    assert "The trouble began" not in said["Next"]


def test_it_says_when_it_saw_no_change(client, recorder):
    recorder.show(cluster(), 0)
    recorder.show(cluster(conditions=failing()), 140)
    assert "saw no edit" in answers(client)["Since"]


def test_it_claims_nothing_about_the_time_before_it_watched(client, recorder):
    recorder.show(cluster(conditions=failing()), 0)
    since = answers(client)["Since"]
    assert "or earlier" in since
    assert "saw no edit" not in since
