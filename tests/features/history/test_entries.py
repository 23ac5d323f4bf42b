"""What goes on the timeline: edits, drift, replacements and deletions."""

import copy

import pytest

from tests.support.objects import condition, event, id_of, managed, obj, ready, unready, xr
from tests.support.recorder import START, Recorder
from xpviz.core.objects import names
from xpviz.core.objects.fields import format_time
from xpviz.store import models

pytestmark = pytest.mark.django_db

APP, DB = "App.example.org/team-a/shop", "Instance.rds.aws.m.upbound.io/team-a/db"


def play(*clusters, step=10):
    recorder = Recorder()
    for position, objects in enumerate(clusters):
        recorder.show(objects, position * step)


def entries(*types):
    rows = models.Change.objects.order_by("at", "pk")
    return list(rows.filter(type__in=types) if types else rows)


def summaries(*types):
    return [entry.summary for entry in entries(*types)]


def database(wanted="small", observed=None, id=DB, conditions=None, **metadata):
    status = {"atProvider": {"size": observed, "region": "eu"}} if observed else {}
    settings = {"size": wanted, "region": "eu"}
    return managed(id, conditions, for_provider=settings, status=status, metadata=metadata)


@pytest.mark.parametrize("field", ["revision", "resourceRef", "resourceRefs", "claimRef"])
def test_an_xr_may_have_a_field_of_its_own_that_is_named_like_crossplanes(field):
    play(*([xr(APP, spec={field: value})] for value in ("main", "v2")))
    assert [entry.data.paths for entry in entries()] == [[f"spec.{field}"]]


@pytest.mark.parametrize("id", [APP, "XApp.example.org/shop"])
def test_crossplanes_first_writes_to_an_xr_are_no_edits(id):
    legacy = id != APP
    bare, filled, pinned = (xr(id, legacy=legacy, spec={"size": 1}) for _ in range(3))
    for each, policy in ((filled, "Automatic"), (pinned, "Manual")):
        fields = each["spec"] if legacy else each["spec"]["crossplane"]
        fields |= {"compositionRef": {"name": "app"}, "compositionUpdatePolicy": policy}
        fields |= {"compositionRevisionRef": {"name": "app-1"}}
    play([bare], [filled], [pinned])
    assert [entry.at - START for entry in entries("spec")] == [20]


def test_a_providers_notes_are_no_edits_but_removing_its_pending_one_is():
    notes = ({}, {names.CREATE_PENDING: "2027-01-01T00:00:00Z"}, {"example.org/note": "a"})
    play(*([database(annotations=each)] for each in notes))
    assert [(e.at - START, e.summary) for e in entries("spec")] == [
        (20, "had its annotations edited")
    ]


def test_an_edit_outside_spec_is_an_edit():
    roles = [obj("Role.rbac.authorization.k8s.io/team-a/r", rules=[{"verbs": [v]}]) for v in "ab"]
    play(*([xr(APP, role), role] for role in roles))
    assert summaries() == ["had its rules edited"]


def test_the_diff_of_a_rewritten_template_is_cut():
    texts = ("".join(f"{word} {n}\n" for n in range(20_000)) for word in ("old", "new"))
    maps = [obj("ConfigMap/team-a/t", data={"template": text}) for text in texts]
    play(*([xr(APP, each), each] for each in maps))
    assert entries()[0].data.diff[-1] == "⋯ 39600 more lines"


def test_a_value_that_is_edited_for_ever_has_few_rows_and_a_true_count():
    play(*([database(f"size-{n}")] for n in range(101)), step=60)
    assert [entry.count for entry in entries("spec")] == [*[1] * 9, 60, 31]


def test_drift_and_its_correction():
    play(*([database("small", seen)] for seen in ("small", "large", "huge", "small")))
    assert [(e.summary, e.data.fields[0].observed) for e in entries()] == [
        ("was changed outside Crossplane", "large"),
        ("was changed outside Crossplane", "huge"),
        ("was set back to the wanted value", "huge"),
    ]
    assert entries()[0].data.paths == ["spec.forProvider.size"]


def test_drift_can_be_accepted_by_an_edit():
    play([database("small", "small")], [database("small", "large")], [database("large", "large")])
    assert summaries("drift")[1] == "had its spec changed to match the observed value"


@pytest.mark.parametrize(
    "states",
    [
        [("a1", "a1"), ("b2", "a1"), ("b2", "b2")],
        [("a1", "a1"), ("b2", "a1"), ("a1", "a1"), ("a1", "b2"), ("a1", "a1")],
        [("a1", None), ("a1", "b2")],
    ],
    ids=["an edit", "an edit that is undone while it is applied", "the first observation"],
)
def test_a_provider_that_is_catching_up_is_no_drift(states):
    play(*([database(*state)] for state in states))
    assert summaries("drift") == []


def test_going_back_to_an_earlier_value_outside_crossplane_is_drift():
    play(*([database(*s)] for s in [("a1", "a1"), ("b2", "a1"), ("b2", "b2"), ("b2", "a1")]))
    assert [entry.at - START for entry in entries("drift")] == [30]


def updated(about, count, first, last):
    made = event(about, "Successfully requested update", "UpdatedExternalResource")
    times = {
        "firstTimestamp": format_time(START + first),
        "lastTimestamp": format_time(START + last),
    }
    return made | {"type": "Normal", "count": count} | times


def test_a_lone_update_is_drift_where_no_values_are_reported():
    db = database()
    play([db], [db, updated(db, 1, 10, 10)])
    assert "changed outside Crossplane" in summaries("drift")[0]


def test_an_update_is_no_drift_after_an_edit_or_a_creation_or_in_a_loop():
    edited, loops = database("large"), database(id=f"{DB}-loops")
    new = database(id=f"{DB}-new", creationTimestamp=format_time(START + 15))
    events = [updated(edited, 1, 20, 20), updated(new, 1, 20, 20), updated(loops, 9, -99, 20)]
    play([database(), loops], [edited, loops], [edited, loops, new, *events])
    assert summaries("drift") == []


def composed(name, resource_name, born, policies=("*",), **settings):
    metadata = {
        "creationTimestamp": format_time(START + born),
        "finalizers": [names.MANAGED_FINALIZER],
        "annotations": {names.EXTERNAL_NAME: settings.pop("external", "orders")},
    }
    db = database(id=f"{DB}-{name}", **metadata, **settings)
    db["spec"]["managementPolicies"] = list(policies)
    return db, resource_name


def tree(*members):
    objects = copy.deepcopy([db for db, _ in members])
    root = xr(APP, *objects)
    for db, (_, resource_name) in zip(objects, members, strict=True):
        db["metadata"]["annotations"][names.RESOURCE_NAME] = resource_name
    return [root, *objects]


@pytest.mark.parametrize("between", ["both", "neither", "at once"])
def test_a_renamed_entry_replaces_its_resource(between):
    old, new = composed("a", "main", -500), composed("b", "primary", 10, wanted="large")
    middle = {"both": [tree(old, new)], "neither": [tree()], "at once": []}[between]
    play(tree(old), *middle, tree(new))
    (entry,) = entries("replaced")
    assert (entry.rid, entry.root, entry.data.was) == (f"{DB}-b", APP, f"{DB}-a")
    assert entry.data.destroyed
    assert "+    size: large" in entry.data.diff


def test_an_orphaned_resource_is_not_said_to_be_destroyed():
    old = composed("a", "main", -500, policies=["Observe", "Create", "Update"])
    play(tree(old), tree(composed("b", "primary", 10)))
    assert summaries("replaced") == ["replaced db-a, which was deleted"]


def test_another_resource_of_the_kind_is_no_replacement():
    old, sibling = composed("a", "main", -500), composed("c", "twin", -499, external="copy")
    other = composed("b", "audit", 10, wanted="large", external="audit")
    play(tree(old, sibling), tree(sibling, other))
    assert summaries("replaced") == []


def test_a_member_that_comes_back_under_its_name_was_replaced():
    old, new = database(), database("large", uid="another")
    root = xr(APP, old, new)
    play([root, old], [root], [root, new], step=5000)
    (entry,) = entries("replaced")
    assert entry.data.diff[-2:] == ["-    size: small", "+    size: large"]


def test_a_deletion_says_whether_the_external_resource_went():
    going = [condition("Synced"), condition("Ready", False, "Deleting")]
    db = database(conditions=going, deletionTimestamp=format_time(START))
    play([xr(APP, db), db], [xr(APP)])
    assert summaries("left") == ["was deleted, with its external resource"]


@pytest.mark.parametrize(
    "id",
    [
        "Composition.apiextensions.crossplane.io/app",
        "CompositionRevision.apiextensions.crossplane.io/app-1",
        "CompositeResourceDefinition.apiextensions.crossplane.io/apps.example.org",
        "Provider.pkg.crossplane.io/aws",
        "ProviderConfig.aws.m.upbound.io/team-a/default",
    ],
)
def test_the_deletion_of_what_trees_share_has_a_row(id):
    play([obj(id)], [])
    assert [(entry.rid, entry.summary) for entry in entries()] == [(id, "was deleted")]


def test_a_member_that_is_listed_before_it_is_seen_only_joins():
    db = database(conditions=unready())
    root = xr(APP, db, conditions=unready())
    other = database(id=f"{DB}-other")
    play([xr(APP, conditions=unready()), other], [root, other], [root, db, other])
    assert [(e.rid, e.type) for e in entries()] == [(str(id_of(db)), "joined")]


@pytest.mark.parametrize(
    "message",
    [
        'Operation cannot be fulfilled on instances "db": the object has been modified; try again',
        'cannot apply ProviderConfigUsage: providerconfigusages "17bd" already exists',
    ],
)
def test_a_race_is_a_warning_only_if_it_goes_on(message):
    db = database(conditions=ready())
    counts = [event(db, message) | {"count": count} for count in (1, 2, 9)]
    play([db], *([db, each] for each in counts))
    assert [entry.at - START for entry in entries("warning")] == [30]
