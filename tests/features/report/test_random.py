"""Random histories, counted again second by second from the script that made them."""

import os
import random
from collections import Counter
from statistics import median

import pytest

from tests.features.report.scenes import app, by_name, report
from tests.support.recorder import START, Recorder
from xpviz.core.objects.fields import parse_time
from xpviz.features.report.logic.figures import Times
from xpviz.features.report.trend import trend
from xpviz.store.models import Cluster

SEEDS = range(3 * int(os.environ.get("MORE_SEEDS", "1")))
HEALTHS = {"ready": "healthy", "creating": "progressing", "failing": "failing"}


class Script:
    """`seconds` has the trees of each watched second. `firsts` has each tree's first Ready."""

    def __init__(self, chance):
        self.seconds, self.firsts, self.lives = {}, [], []
        self.now, self._trees, self._chance = 0, {}, chance
        recorder = Recorder()
        recorder.show([], 0)
        for _ in range(24):
            is_gap, later = chance.random() < 0.15, self.now + chance.randint(1, 12)
            if is_gap:
                recorder = Recorder()
            else:
                shown = {
                    at: (each["composition"], each["state"]) for at, each in self._trees.items()
                }
                self.seconds |= dict.fromkeys(range(self.now, later), shown)
            self.now = later
            for place in chance.sample(["a/one", "a/two", "b/one", "c/one"], 2):
                self._change(place, is_gap)
            recorder.show([app(place, **each) for place, each in self._trees.items()], later)

    def _change(self, place, is_gap):
        chance, tree = self._chance, self._trees.get(place)
        if tree is None:
            self._trees[place] = {"composition": "x", "state": "creating", "created": self.now}
        elif (dice := chance.random()) < 0.15:
            del self._trees[place]
        elif dice < 0.35:
            tree["composition"] = chance.choice("xyz")
        else:
            tree |= {"state": chance.choice(["ready", "failing"]), "changed": self.now}
            life = place, tree["created"]
            if tree["state"] == "ready" and life not in self.lives:
                self.lives.append(life)
                self.firsts.append((self.now, None if is_gap else self.now - tree["created"]))

    def spent(self, since, until, belongs=lambda place, composition: True):
        return Counter(
            HEALTHS[state]
            for second in range(since, until)
            for place, (composition, state) in self.seconds.get(second, {}).items()
            if belongs(place, composition)
        )

    def assert_averages(self, start, end, trees):
        since, until = round(start - START), round(end - START)
        watched, spent = len(self.seconds.keys() & range(since, until)), self.spent(since, until)
        for health in ("failing", "progressing"):
            assert trees.get(health, 0) * watched == pytest.approx(spent[health])


@pytest.mark.django_db
@pytest.mark.parametrize("seed", SEEDS)
def test_a_second_count_agrees(client, seed):
    chance = random.Random(seed)
    script = Script(chance)
    periods = [sorted(chance.sample(range(-20, script.now + 1), 2)) for _ in range(5)]
    for since, until in [(0, script.now), *periods]:
        found = report(client, since, until)
        assert Counter(found["total"]["seconds"]) == script.spent(since, until)
        assert found["watched_seconds"] == len(script.seconds.keys() & range(since, until))
        for group, names, belongs in (
            ("namespaces", "abc", lambda name: lambda place, _: place[0] == name),
            ("compositions", "xyz", lambda name: lambda _, composition: composition == name),
        ):
            rows = {name: Counter(row["seconds"]) for name, row in by_name(found[group]).items()}
            expected = {name: script.spent(since, until, belongs(name)) for name in names}
            assert rows == {name: spent for name, spent in expected.items() if spent}
        times = [seconds for at, seconds in script.firsts if since <= at < until and seconds]
        ready = found["total"]["time_to_ready"]
        assert (ready["count"], ready["median"]) == (len(times), median(times) if times else None)
        for step in found["steps"]:
            script.assert_averages(*map(parse_time, (step["start"], step["end"])), step["trees"])
    chart = trend(Cluster.objects.get())
    assert len(chart.steps) > 5
    for start, end, values in chart.steps:
        names = [series.name for series in chart.series]
        script.assert_averages(start, end, dict(zip(names, values, strict=True)))


def test_the_90th_percentile_is_the_first_time_that_nine_in_ten_do_not_exceed():
    chance = random.Random(0)
    for count in range(1, 120):
        times = [chance.randint(0, 500) for _ in range(count)]
        enough = (time for time in times if 10 * sum(t <= time for t in times) >= 9 * count)
        assert Times.of([*times, None]) == (count, median(times), min(enough), 1, 0)
