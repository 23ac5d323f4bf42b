import gc
import weakref

import pytest

from xpviz.server import memory


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def frozen_again():
    yield
    gc.freeze()


def test_a_new_cycle_is_freed_at_once_and_a_frozen_one_later():
    old = Cycle()
    collector = memory.Collector(now=0)
    frozen, new = weakref.ref(old), weakref.ref(Cycle())
    del old

    collector.collect(now=memory.COLLECT_SECONDS)
    assert (bool(frozen()), bool(new())) == (True, False)

    collector.collect(now=memory.MIN_FREEZE_SECONDS)
    assert frozen() is None
