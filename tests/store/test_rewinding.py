"""History that was stamped by a clock that ran ahead."""

import pytest

from tests.support.objects import failing, id_of, managed
from tests.support.recorder import START, Recorder
from xpviz.sources.changes import Identified, Reachable
from xpviz.store import models
from xpviz.store.queries import trees
from xpviz.watcher.identity import Restart

pytestmark = pytest.mark.django_db

GOOD, BAD = (managed("Bucket.example.org/a/logs", conditions) for conditions in (None, failing()))
CHECKED = Identified("uid", clock_checked=True)
AHEAD = 7200


def healths():
    rows = models.Change.objects.filter(type="health").order_by("at", "pk")
    return [(row.at - START, row.health) for row in rows]


@pytest.mark.parametrize("restarted", [False, True])
def test_only_what_followed_the_jump_moves_back(restarted):
    recorder = Recorder()
    recorder.show([GOOD], 0, CHECKED)
    recorder.show([BAD], 10)
    recorder.watcher.receive(Reachable("paused"))
    recorder.watcher.turn()
    recorder.show([BAD], AHEAD + 20)
    recorder.show([GOOD], AHEAD + 25)
    recorder.show([GOOD], AHEAD + 30)
    with pytest.raises(Restart):
        Recorder().show([GOOD], 30, CHECKED) if restarted else recorder.show([GOOD], 30)
    Recorder().show([BAD], 40, CHECKED)
    assert healths() == [(10, "failing"), (25, "healthy"), (40, "failing")]
    past = (trees.containing("test", id_of(GOOD), START + at) for at in (5, 15, 27, 40))
    assert [each.tree.health for each in past] == ["healthy", "failing", "healthy", "failing"]


def test_a_history_that_was_ahead_from_its_start_moves_as_a_whole():
    recorder = Recorder()
    recorder.show([GOOD], AHEAD)
    recorder.show([BAD], AHEAD + 10)
    recorder.show([BAD], AHEAD + 20)
    with pytest.raises(Restart):
        Recorder().show([BAD], 20, CHECKED)
    assert healths() == [(10, "failing")]
    assert models.CurrentTree.objects.get().since == START + 10


def test_a_clock_that_no_server_confirms_moves_nothing_and_keeps_the_order():
    Recorder().show([GOOD], AHEAD)
    Recorder().show([BAD], 0, Identified("uid"))
    assert healths() == [(AHEAD, "failing")]
