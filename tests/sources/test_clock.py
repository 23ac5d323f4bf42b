from types import SimpleNamespace

import pytest

from xpviz.sources import clock
from xpviz.sources.clock import CONFIRM_SECONDS, Clock

HOURS = 7200


class Machine:
    """The true time, and how far the machine's clock is ahead of it."""

    def __init__(self):
        self.true, self.ticks, self.error = 1_800_000_000.0, 0, 0

    def run(self, seconds, clock, server_error=0):
        """The clock's error in each second. A `server_error` of None means no replies."""
        errors = []
        for _ in range(seconds):
            self.true, self.ticks = self.true + 1, self.ticks + 1
            if server_error is not None:
                clock.compare(self.true + server_error)
            errors.append(round(clock.now() - self.true))
        return errors


@pytest.fixture
def machine(monkeypatch):
    made = Machine()
    fake = SimpleNamespace(time=lambda: made.true + made.error, monotonic=lambda: made.ticks)
    monkeypatch.setattr(clock, "time", fake)
    return made


@pytest.mark.parametrize("jump", [HOURS, -HOURS])
@pytest.mark.parametrize(("seconds", "server"), [(12, 0), (12, None), (300, 0)])
def test_a_jump_of_the_machines_clock_is_not_followed(machine, jump, seconds, server):
    errors = machine.run(3, own := Clock())
    for machine.error in (jump, 0):
        errors += machine.run(seconds, own, server)
    assert set(errors) == {0}


@pytest.mark.parametrize("error", [HOURS, -HOURS])
def test_a_clock_that_is_wrong_from_the_start_gives_way_to_the_servers(machine, error):
    machine.error = error
    assert set(machine.run(100, Clock())) == {0}


@pytest.mark.parametrize("error", [0, HOURS])
def test_a_sleep_is_followed_at_the_first_reply(machine, error):
    machine.error = error
    machine.run(3, own := Clock())
    machine.true += 8 * HOURS
    assert machine.run(1, own) == [0]


def test_without_a_server_a_lasting_jump_is_followed(machine):
    machine.run(3, own := Clock(), None)
    machine.true += HOURS
    errors = machine.run(CONFIRM_SECONDS + 2, own, None)
    assert (errors[0], errors[-1]) == (-HOURS, 0)


def test_a_short_jump_of_the_servers_clock_is_not_followed(machine):
    errors = machine.run(3, own := Clock())
    assert set(errors + machine.run(12, own, HOURS) + machine.run(3, own)) == {0}


@pytest.mark.parametrize(("jump", "during"), [(HOURS, HOURS), (-HOURS, 0)])
def test_a_jump_of_a_shared_clock_is_over_when_it_ends(machine, jump, during):
    machine.run(3, own := Clock())
    machine.error = jump
    assert set(machine.run(12, own, jump)) == {during}
    machine.error = 0
    assert machine.run(1, own) == [0]
