"""Values that SQLite takes as they are, and PostgreSQL does not."""

import random

import pytest

from tests.support.mangling import _slots, demo_objects
from tests.support.objects import event, managed
from tests.support.recorder import Recorder
from xpviz.store.models import Event, Resource

pytestmark = pytest.mark.django_db

# An API server limits these itself.
BOUNDED = {"apiVersion", "kind", "type", "status"}


def lengthened(value):
    """Past the 2,700 bytes of an index row, even when compressed. Equal texts stay equal."""
    return value + random.Random(value).randbytes(1500).hex()


def test_text_too_long_for_an_index_is_stored():
    objects = demo_objects()
    for manifest in objects:
        identity = {key: manifest["metadata"].get(key) for key in ("name", "namespace")}
        for holder, key in [*_slots(manifest)]:
            if isinstance(holder[key], str) and key not in BOUNDED:
                holder[key] = lengthened(holder[key])
        manifest["metadata"] |= identity
    Recorder().show(objects, 0)
    assert Resource.objects.count() == len(objects)


def test_an_event_may_repeat_more_often_than_an_integer_holds():
    queue = managed("Queue.sqs.aws.m.upbound.io/a/q")
    Recorder().show([queue, event(queue, "it failed") | {"count": 2**40}], 0)
    assert Event.objects.get().count >= 2**31 - 1
