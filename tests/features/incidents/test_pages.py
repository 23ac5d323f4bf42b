"""The list, the page, the API and the post-mortem."""

import re
from itertools import cycle

import pytest

from tests.features.incidents.scene import API, BLUE, PAGE, PLACES, RED, act, buckets, latest, told
from tests.features.incidents.test_recording import shown
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time
from xpviz.sources.changes import Identified, Reachable
from xpviz.store import models, pruning, rewinding
from xpviz.store.codec import as_json
from xpviz.store.database.registration import clusters_named
from xpviz.store.rewriting import Redactors, rewrite
from xpviz.watcher.identity import Restart

EDIT = {"edited": ["blue/ledger"]}


@pytest.fixture
def spreading(db):
    return shown(
        (0, buckets()),
        (100, buckets(**EDIT)),
        (130, buckets("blue/ledger", **EDIT)),
        (400, buckets("blue/ledger", "blue/vault", "red/logs", **EDIT)),
    )


def at(seconds):
    return format_time(START + seconds)


def test_a_problem_has_its_incident_and_its_change_and_leads_there_once_it_has_cleared(
    client, spreading
):
    (problem,) = client.get("/api/v1/clusters/test/problems").json()["items"]
    assert (problem["incident"], problem["preceded_by"]["at"]) == (latest(), at(100))
    page = client.get("/c/test/problems").text
    assert "It began 30 s after Bucket ledger had its spec edited" in page
    assert f'href="{PAGE}/{latest()}"' in page
    assert f'href="{PAGE}/{latest()}"' in client.get("/problems").text
    assert f'href="{PAGE}/{latest()}"' in client.get(f"/c/test/tree/{BLUE}ledger").text
    spreading.show(buckets(), 1000)
    assert (
        f'href="{PAGE}/{latest()}"' in client.get(f"/c/test/problems?problem={problem['id']}").text
    )
    assert "No such problem" in client.get("/c/test/problems?problem=nonsense").text


def test_the_list_tells_brief_from_lasting_and_a_return_links_both_ways(client, spreading):
    shown((1000, buckets()), recorder=spreading)
    first = latest()
    shown((9000, buckets("red/maps")), (9020, buckets()), recorder=spreading)
    listing = client.get(API).json()
    fields = ("id", "began", "ended", "peak_tree_count", "brief")
    assert [tuple(map(item.get, fields)) for item in listing["items"]] == [
        (latest(), at(9000), at(9020), 1, True),
        (first, at(130), at(1000), 3, False),
    ]
    assert listing["items"][1]["preceded_by"]["type"] == "spec"
    for query, ids in (("state=lasting", [first]), (f"since={at(2000)}", [latest()])):
        assert [item["id"] for item in client.get(f"{API}?{query}").json()["items"]] == ids
    for query in ("state=brief", f"since={at(2000)}"):
        page = client.get(f"{PAGE}?{query}").text
        assert (first in page, latest() in page) == (False, True)
    report = client.get(f"/c/test/report?since={at(0)}&until={at(2000)}").text
    assert f'href="{PAGE}?since={at(0)}&amp;until={at(2000)}"' in report
    assert client.get(f"{PAGE}?state=nonsense").status_code == 400
    assert client.get(f"{PAGE}/nonsense").status_code == 404
    assert f"{PAGE}/{first}" in told(client)[0]
    assert f"{PAGE}/{latest()}" in told(client, first)[0]


def test_the_post_mortem_is_whole_and_pruning_changes_nothing(client, spreading):
    act(client, "note", text="# Title\n```\n<script>@all [a](b)")
    restarted = shown((600, buckets("blue/ledger", "red/logs", **EDIT)))
    shown((900, buckets("blue/ledger", "red/logs")), (920, buckets()), recorder=restarted)
    restarted.show([], 5000)
    before = told(client)
    for part in (
        f"- **Began:** {at(130)}\n- **Ended:** {at(920)}",
        "- **Peak reach:** 3 trees\n- **Owners:** blue-team (2) and red-team (1)",
        "It began 30 s after Bucket ledger had its spec edited.",
        "+    gigabytes: 9000",
        "It ended 20 s after Bucket ledger had its spec edited.",
        f"- {at(400)}: xpviz was not watching for 3 min",
        "````text\n# Title\n```\n<script>@all [a](b)\n````",
        f"/blue/vault | blue-team | {at(400)} | by {at(600)} |",
        f"As of {at(5000)}: <http://localhost{PAGE}/{latest()}>",
    ):
        assert part in before[2]
    assert "&lt;script&gt;@all" in before[0]
    pruning.prune(before=START + 6000)
    assert not models.Change.objects.exists()
    assert told(client)[1:] == before[1:]


@pytest.mark.parametrize(
    ("restarts", "lasted"),
    [((), "10 min"), ((100,), "at least 10 min"), ((700,), "at most 10 min")],
)
def test_a_length_says_which_way_an_unwatched_moment_bounds_it(client, restarts, lasted):
    recorder = shown((0, buckets()))
    for moment in ((100, buckets("red/logs")), (700, buckets())):
        recorder = shown(moment, recorder=None if moment[0] in restarts else recorder)
    page, _, postmortem = told(client)
    assert f"- **Lasted:** {lasted}\n" in postmortem
    assert all(f">{lasted}<" in text for text in (page, client.get(PAGE).text))


@pytest.mark.parametrize("lost", ["cluster", "kind"])
def test_a_post_mortem_does_not_call_open_what_cannot_be_seen(client, spreading, lost):
    assert "still open" in told(client)[2]
    spreading.show(buckets(*PLACES), 730, forbidden=["Bucket"] * (lost == "kind"))
    if lost == "cluster":
        spreading.watcher.receive(Reachable("unreachable"))
        spreading.watcher.turn()
    postmortem = told(client, models.Incident.objects.earliest("began").uid)[2]
    assert "- **Ended:** Not known." in postmortem
    assert "- **Lasted:** at most 10 min so far" in postmortem
    assert "Not yet" not in postmortem


@pytest.mark.parametrize(
    ("times", "between"),
    [
        ((10, 100, 130, 133), ["recovered for a time", "got the problem again"]),
        ((10, 100, 101, 102), [f"had the problem on and off until {at(101)}. It came back 1 time"]),
        (
            range(100, 2100, 100),
            [f"had the problem on and off until {at(1900)}. It came back 9 times"],
        ),
    ],
)
def test_the_timeline_folds_flapping_and_ends_with_the_end(client, times, between):
    states = cycle((buckets("red/logs"), buckets()))
    shown((0, buckets()), *zip(times, states, strict=False))
    rows = re.findall("Z: Bucket red/logs (.*)", told(client)[2])
    assert rows == ["got the problem", *between, "no longer had the problem"]


def test_a_tenant_is_told_nothing_of_other_trees(user, spreading):
    admin, red, blue = user("ada"), user("rhea", RED), user("bo", BLUE)
    act(admin, "acknowledge", text="for blue")
    act(admin, "note", text="the ledger did it")
    act(blue, "note", text="our vault")
    act(red, "note", text="only logs here")
    for text in (*told(red), red.get(PAGE).text, red.get(API).text):
        for word in ("blue", "ledger", "vault", "gigabytes", '"ada"', "ada ", "bo ", at(130)):
            assert word not in text
    own = red.get(f"{API}/{latest()}").json()
    assert (own["began"], own["peak_tree_count"], own["preceded_by"]) == (at(400), 1, None)
    assert [(each["user"], each["text"]) for each in own["actions"]] == [
        (None, ""),
        ("rhea", "only logs here"),
    ]
    assert all(word in told(admin)[0] for word in ("our vault", "only logs here", "ada ack"))
    outsider = user("oz", "Queue.example.org/")
    assert outsider.get(API).json()["count"] == 0
    assert outsider.get(f"{PAGE}/{latest()}").status_code == 404
    assert act(outsider, "note", text="hello").status_code == 404


def test_many_trees_take_one_page_of_rows(client):
    places = [f"team-{n % 40}/data-{n}" for n in range(210)]
    recorder = shown((0, buckets(places=places)))
    recorder.change(buckets(*places, places=places), 10)
    page, _, postmortem = told(client)
    assert client.get(API).json()["items"][0]["peak_tree_count"] == 210
    assert (page.count('id="member-'), "and 207 more got the problem" in page) == (25, True)
    assert "10 more trees" in postmortem


def test_a_replaced_clusters_incident_still_opens_for_an_administrator(user):
    recorder = Recorder()
    recorder.show(buckets(), 0, Identified("old"))
    recorder.show(buckets(*PLACES), 10)
    with pytest.raises(Restart):
        Recorder().show([], 20, Identified("new"))
    shown((20, []), (9000, []))
    pruning.prune(before=START + 8000)
    assert [cluster.name for cluster in clusters_named("test")] == ["test"]
    admin = user("ada")
    assert admin.get(API).json()["count"] == 0
    assert all("Another cluster has since taken this name" in text for text in told(admin))
    assert user("rhea", RED).get(f"{PAGE}/{latest()}").status_code == 404


def test_text_that_must_be_hidden_later_leaves_the_incident_too(client, spreading):
    act(client, "note", text="it has no room")

    def hide(text, about):
        return text.replace("room", "xxxx").replace("9000", "xxxx")

    rewrite("test", Redactors(hide, hide))
    assert not any("room" in text or "9000" in text for text in told(client))
    spreading.show(buckets(), 500)
    assert models.Incident.objects.get().ended == START + 500


def test_a_copied_change_may_have_other_keys(client, spreading):
    before = told(client)
    for row in models.IncidentMember.objects.exclude(changed=None):
        row.change = as_json(row.change)
        row.change["added_later"] = row.change.pop("manager")
        row.save()
    assert told(client) == before


def test_rewinding_moves_its_periods_too(db):
    shown((0, buckets()), (10, buckets("red/logs")))
    shown((7220, buckets("red/logs")), (7230, buckets()), (7240, buckets("red/logs")))
    rewinding.rewind("test", 7200)
    assert models.Incident.objects.get().gaps == ((START + 10, START + 20),)
    assert models.IncidentMember.objects.get().recoveries == ((START + 30, START + 40),)
