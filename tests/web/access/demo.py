"""The demo's objects, and the words that must be hidden from a viewer with given rights."""

import copy
import json
import re
import time
from collections import Counter
from functools import cache

from django.apps import apps

from tests.features.integrations.objects import report
from tests.support.mangling import demo_objects
from tests.support.objects import event, obj
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import format_time, mappings
from xpviz.core.objects.ids import ResourceId
from xpviz.store.models import Cluster, Incident, IncidentAction, IncidentMember

THEN = format_time(START)
_WORD = re.compile(r"[a-z0-9]+(?:[.-][a-z0-9]+)*")


@cache
def history():
    """Two states. In the earlier one, each object has a unique word in its spec and its error."""
    audited = next(m for m in demo_objects() if m["metadata"]["name"] == "checkout-1b47ac09a39e")
    result = {"policy": "report-word-0", "rule": "any", "result": "fail"}
    config = obj("ClusterProviderConfig.aws.m.upbound.io/other-account")
    now = [*demo_objects(), report(audited, result), config]
    before = copy.deepcopy(now)
    for number, manifest in enumerate(before):
        if "spec" in manifest:
            manifest["spec"]["earlier"] = f"spec-word-{number}"
        if manifest["metadata"]["name"] == "provider-aws-s3":
            manifest["spec"]["package"] += "-rc.1"
        for condition in mappings(manifest, "status", "conditions"):
            if condition["type"] == "Synced":
                condition.update(status="False", message=f"failed: status-word-{number}")
    return before, now


def words(text):
    return set(_WORD.findall(text))


def secrets(may_list, with_manifests):
    """Names and words that only objects outside `may_list(id)` hold.

    A listable object's manifest names others, so `with_manifests` leaves fewer.
    """
    hidden, known = set(), set()
    for manifest in (manifest for objects in history() for manifest in objects):
        id = ResourceId.of(manifest)
        if id.kind == "Event":
            continue
        if may_list(id):
            status = manifest.get("status", {})
            shown = manifest if with_manifests else [id, status, _choices(manifest)]
            known |= words(json.dumps(shown))
        else:
            marked = {word for word in words(json.dumps(manifest)) if "-word-" in word}
            # Names of one plain word, such as `default`, are in the pages' own text as well.
            hidden |= marked | ({id.name} if "-" in id.name else set())
    return hidden - known


def _choices(manifest):
    """An XR's node names the Composition and the revision that the XR itself names."""
    spec = manifest.get("spec", {})
    return [v for k, v in (spec | spec.get("crossplane", {})).items() if "omposition" in k]


_recorded = {}


def _name_incidents():
    """Their ids are random, so number them, the widest first. That one gets a note."""
    sizes = Counter(IncidentMember.objects.order_by("root").values_list("incident", flat=True))
    for number, (uid, _) in enumerate(sizes.most_common()):
        Incident.objects.filter(uid=uid).update(uid=number)
        IncidentMember.objects.filter(incident=uid).update(incident=number)
    trees = [*IncidentMember.objects.filter(incident=0).values_list("kind", "namespace")]
    about = {"cluster": "test", "incident": 0, "trees": trees, "sources": [], "unrestricted": True}
    IncidentAction.objects.create(uid="note", type="note", at=START, text="billing-db", **about)


def record(with_events=False):
    """Stores `history`. Playing it takes seconds, so later tests get a copy of the first rows."""
    if with_events in _recorded:
        for model, rows in _recorded[with_events].items():
            model._base_manager.bulk_create(rows)
        Cluster.objects.update(heartbeat=time.time())
        return
    recorder = Recorder()
    for step, objects in enumerate(history()):
        events = [event(each, "it failed") for each in objects[::10]] if with_events else []
        recorder.show([*objects, *events], step * 10)
    _name_incidents()
    models = apps.get_app_config("store").get_models()
    _recorded[with_events] = {model: list(model._base_manager.all()) for model in models}
