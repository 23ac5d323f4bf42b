import asyncio
from copy import deepcopy

import pytest

from tests.support.one_shot import read
from xpviz.core.redaction import Redactor
from xpviz.features.impact.loaded import InMemoryControlPlane
from xpviz.features.impact.logic.inputs import select
from xpviz.features.impact.logic.prediction import predict
from xpviz.features.impact.schemas import Impacts


@pytest.fixture
def impact():
    """The first item of the reply for `given`, against a file that holds `objects`."""

    def ask(objects, *given):
        source = read(deepcopy(objects))
        plane = InMemoryControlPlane(source, asyncio.run(source.trees()), is_file=True)
        manifests, skipped = select(given, Redactor(b"test"))
        return Impacts.of_all(predict(plane, manifests, True), skipped).document()["items"][0]

    return ask
