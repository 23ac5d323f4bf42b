"""The quicker parts still fit the product. Each part checks the answers that it times."""

import sys

import pytest

from benchmarks import control_plane
from benchmarks.fleets import Size
from benchmarks.load import load
from benchmarks.run import BASE
from benchmarks.stage import Effort, Stage
from tests.support.apiserver import ApiServer, require_servers
from tests.support.server import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


def test_on_a_tiny_fleet():
    require_servers()
    size = Size(trees=5, idle_kinds=1)
    with ApiServer(audit=False) as server:
        control_plane.build(server, size.trees, size.idle_kinds)
        stage = Stage(server, size, Effort(rounds=1, samples=1))
        try:
            for part in (
                "list",
                "trace",
                "help",
                "sync",
                "pages",
                "tenant",
            ):
                assert min(BASE[part](stage).values()) > 0
            with load(stage, pages=20) as achieved:
                seen = stage.xpviz.api("/timeline?limit=1")["count"]
                eventually(lambda: stage.xpviz.api("/timeline?limit=1")["count"] > seen)
        finally:
            stage.stop()
    assert achieved["pages"] == 20
    assert achieved["changes_per_second"] > 0
