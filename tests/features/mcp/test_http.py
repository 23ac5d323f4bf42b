"""What /mcp refuses. tests/web/access walks every tool with limited rights."""

import pytest
from django.test import Client

from tests.features.mcp.test_tools import SHOP, broken_shop
from tests.support import mcp
from tests.support.apiserver import apiserver, rule  # noqa: F401
from tests.support.recorder import Recorder
from tests.web.access.conftest import behind_login  # noqa: F401
from xpviz.features.mcp.views import MAX_REQUEST_BYTES

pytestmark = pytest.mark.django_db

WHY = mcp.tool_call("why", {"target": "shop"})


@pytest.fixture
def client():
    Recorder().show(broken_shop(), 0)
    return Client(enforce_csrf_checks=True, headers={"Host": "localhost"})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "other.example.org"}, 400),
        ({"Accept": "text/html"}, 406),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    assert mcp.post(client, "/mcp", WHY, **headers).status_code == status


def test_only_a_post_of_json_within_the_limit_is_answered(client):
    assert client.get("/mcp").status_code == client.delete("/mcp").status_code == 405
    assert client.post("/mcp", WHY, "text/plain").status_code == 415
    assert mcp.post(client, "/mcp", "{").status_code == 400
    assert mcp.post(client, "/mcp", WHY + " " * MAX_REQUEST_BYTES).status_code == 413
    assert "There are problems, why" in mcp.post(client, "/mcp", mcp.tool_call("x", {})).text
    assert SHOP in mcp.post(client, "/c/test/mcp", WHY).text
    assert "absent" in mcp.post(client, "/c/absent/mcp", WHY).json()["detail"]


def test_a_token_has_its_own_rights_in_its_own_cluster(client, behind_login, apiserver):  # noqa: F811
    Recorder("other").show(broken_shop(), 0)
    token = apiserver.tokens[apiserver.user(rule("example.org"), namespace="team-a")]
    bearer = {"Authorization": f"Bearer {token}"}

    text, failed = mcp.answer_in(mcp.post(client, "/c/test/mcp", WHY, **bearer))

    assert not failed
    assert f"{SHOP} is failing" in text
    assert "hidden from you: 1" in text
    assert "BucketAlreadyExists" not in text
    elsewhere = mcp.tool_call("problems", {"cluster": "other"})
    assert mcp.answer_in(mcp.post(client, "/c/test/mcp", elsewhere, **bearer))[1]
    assert "/c/{cluster}/mcp" in mcp.post(client, "/mcp", WHY, **bearer).json()["detail"]
    assert mcp.post(client, "/c/test/mcp", WHY, Authorization="Bearer x").status_code == 401
