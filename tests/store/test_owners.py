import pytest

from tests.store.viewers import viewer_of
from tests.support.objects import managed
from tests.support.recorder import Recorder
from xpviz.config import variables
from xpviz.errors import UserError
from xpviz.store.queries.owners import owners

LABELS = {
    "Queue.example.org/a/both": {"owner": "payments", "team": "shop"},
    "Queue.example.org/b/team": {"team": "shop", "example.org/squad": "red"},
    "Queue.example.org/b/none": {},
}
BOTH, TEAM, _ = LABELS


def test_the_first_label_that_a_visible_root_has_or_had_names_its_owner(db, settings):
    recorder = Recorder()
    recorder.show([managed(id, metadata={"labels": labels}) for id, labels in LABELS.items()], 0)
    assert owners("test", LABELS) == {BOTH: "payments", TEAM: "shop"}
    with viewer_of(["Queue.example.org/b/"]):
        assert owners("test", LABELS) == {TEAM: "shop"}
    recorder.show([], 1)
    settings.OWNER_LABELS = ["example.org/squad"]
    assert owners("test", LABELS) == {TEAM: "red"}


def test_a_selector_is_not_a_key(monkeypatch):
    monkeypatch.setenv("XPVIZ_OWNER_LABEL", "team=shop")
    with pytest.raises(UserError, match="not a label's key"):
        variables.owner_labels()
