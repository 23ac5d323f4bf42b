import asyncio
import threading

import pytest
from asgiref.testing import ApplicationCommunicator
from django.db import OperationalError, connection
from django.db.backends.signals import connection_created

from xpviz.store.models import Cluster
from xpviz.web.serving.handler import ThreadReusingHandler


def failing(error):
    def execute(*_):
        raise error

    return connection.execute_wrapper(execute)


@pytest.mark.parametrize("mode", ["none", "oidc"])
def test_without_the_database_everything_says_so_and_retries(client, settings, caplog, mode):
    settings.AUTH = mode
    client.raise_request_exception = False
    client.cookies["xpviz_session"] = "a" * 32
    with failing(OperationalError("connection refused")):
        for path in ("/", "/c/test/", "/nothing", "/api/v1/clusters/test", "/readyz"):
            response = client.get(path)
            assert response.status_code == 503
            assert "database does not answer" in response.text
            assert path == "/readyz" or response["Refresh"] == "5"
        assert client.get("/healthz").status_code == 200
    assert "Traceback" not in caplog.text


def test_another_error_is_logged_and_not_shown(client, caplog):
    client.raise_request_exception = False
    with failing(KeyError("private")):
        response = client.get("/c/test/")
    assert (response.status_code, "private" in response.text) == (500, False)
    assert "KeyError: 'private'" in caplog.text


def test_a_web_replica_is_ready_while_a_cluster_syncs(client, settings):
    Cluster.objects.update(ready=False)
    assert client.get("/readyz").status_code == 503
    settings.ROLE = "web"
    assert client.get("/readyz").status_code == 200


def test_probes_share_one_thread_and_connection(transactional_db, settings):
    settings.ROLE = "web"
    pages, opened = ThreadReusingHandler(), []

    def note(**_):
        opened.append(threading.current_thread())

    async def probe():
        scope = {"type": "http", "method": "GET", "path": "/readyz", "headers": []}
        exchange = ApplicationCommunicator(pages, scope)
        await exchange.send_input({"type": "http.request"})
        return (await exchange.receive_output(30))["status"]

    connection_created.connect(note)
    assert [asyncio.run(probe()) for _ in range(3)] == [200] * 3
    assert len(opened) == 1


@pytest.mark.parametrize("path", ["/c/te%00st/", "/api/v1/clusters/test/trees?q=%00"])
def test_nul_never_reaches_the_database(client, django_assert_num_queries, path):
    with django_assert_num_queries(0):
        assert client.get(path).status_code == 400
