import pytest

from xpviz.config import variables
from xpviz.errors import UserError
from xpviz.store.queries.owners import owner_in


def test_the_first_configured_label_names_the_owner(settings):
    assert owner_in({"team": "shop", "owner": "payments"}) == "payments"
    labels = {"team": "shop", "example.org/squad": "red"}
    assert (owner_in(labels), owner_in({})) == ("shop", "")
    settings.OWNER_LABELS = ["example.org/squad"]
    assert owner_in(labels) == "red"


def test_a_selector_is_not_a_key(monkeypatch):
    monkeypatch.setenv("XPVIZ_OWNER_LABEL", "team=shop")
    with pytest.raises(UserError, match="not a label's key"):
        variables.owner_labels()
