"""The migration finds the same periods in old history as the watcher would have stored."""

from importlib import import_module

import pytest
from django.apps import apps

from tests.features.report.scenes import app, queue
from tests.support.objects import claim
from tests.support.recorder import START, Recorder
from xpviz.store.models import TreePeriod

pytestmark = pytest.mark.django_db

fill = import_module("xpviz.store.migrations.0023_fill_tree_periods").fill


def refilled(*columns):
    def stored():
        return list(TreePeriod.objects.order_by("root", "began").values_list("root", *columns))

    written = stored()
    TreePeriod.objects.all().delete()
    fill(apps, None)
    return written, stored()


def test_creations_deletions_and_changes_of_composition():
    def claimed(composition):
        composite = app("big", composition, legacy=True)
        return [claim("Site.example.org/a/big", composite), composite]

    old, recorder = queue("a/old"), Recorder()
    recorder.show([old, app("a/shop", "one"), *claimed("one")], 0)
    recorder.show([old, app("a/shop", "two"), *claimed("one"), queue("a/q", "creating", 9)], 10)
    recorder.show([app("a/shop", "two"), *claimed("two"), queue("a/q", "ready", 9, 19)], 20)
    recorder.show([old, app("a/shop", "two"), queue("a/q", "creating", 29)], 30)
    Recorder().show([old, app("a/shop", "two"), queue("a/q", "ready", 29, 35)], 40)
    written, found = refilled("composition", "began", "ended", "ready", "seconds", "deleted")
    assert len(written) == 8
    assert found == written


def test_time_outside_the_watched_namespaces_is_left_out():
    both = [queue("a/q"), queue("b/q")]
    for start, namespaces, objects in ((0, (), both), (20, ("a",), both[:1]), (40, (), both)):
        recorder = Recorder(namespaces=namespaces)
        recorder.show(objects, start)
        recorder.show(objects, start + 10)
    written, found = refilled("began", "ended")
    assert [row[1:] for row in written[1:]] == [(START, START + 20), (START + 40, None)]
    assert [row[1:] for row in found[1:]] == [(START, START + 20), (START + 30, None)]
