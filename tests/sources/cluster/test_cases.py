"""The diagnosis cases give the same answers from a real server as from their files."""

import json
import os

import pytest

from tests.sources.cluster.cases import install_kinds, loaded, read_objects
from tests.support.apiserver import ApiServer, require_servers
from tests.support.judge import expectation, misses
from tests.support.one_shot import xpviz
from tests.support.paths import SHARED

CASES = SHARED / "cases"
SAMPLE = ["01", "07", "11", "16", "21", "22", "27"]

pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="needs the folder ../shared/cases")


def folder(number):
    return next(CASES.glob(f"{number}-*"))


@pytest.fixture(scope="module")
def stage():
    require_servers()
    dumps = {number: read_objects(folder(number) / "dump.yaml") for number in SAMPLE}
    with ApiServer(audit=False) as server:
        install_kinds(server, dumps.values())
        yield server, dumps


@pytest.mark.parametrize("number", SAMPLE)
def test_why_gives_the_expected_answer(stage, number):
    server, dumps = stage
    expected = expectation(folder(number))
    # The server stamps everything as created now, so nothing has had time to be stuck.
    impatient = {"XPVIZ_NOT_RECONCILED_AFTER": "0s", "XPVIZ_STUCK_AFTER": "0s"}
    env = os.environ | ({} if "in-progress" in expected["category"] else impatient)
    with loaded(server, dumps[number]):
        source = ("--kubeconfig", server.kubeconfig())
        done = xpviz("why", expected["target"], "-o", "json", *source, env=env)
    assert done.returncode == (1 if expected["culprit"] else 0), done.stderr
    assert misses(json.loads(done.stdout), expected) == []
