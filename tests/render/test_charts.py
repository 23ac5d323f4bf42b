from xml.etree import ElementTree

import pytest

from xpviz.render.charts import Chart, Series, Step, round_top, steps_between

FAILING, PAUSED = Series("failing", "failing"), Series("paused", "paused")


def drawn(chart):
    return ElementTree.fromstring(chart.html())


def areas(chart):
    paths = drawn(chart).iterfind("svg/svg/path")
    return {path.get("class").split()[1]: path.get("d") for path in paths}


def test_series_are_stacked_and_cut_to_the_period():
    steps = [Step(-50, 50, [1, 3]), Step(50, 500, [0, 2])]
    assert areas(Chart("c", "", 0, 100, [FAILING, PAUSED], steps)) == {
        "paused": "M0.0 100V0.0H500.0V100zM500.0 100V50.0H1000.0V100z",
        "failing": "M0.0 100V75.0H500.0V100z",
    }


def test_a_short_peak_among_many_points_is_kept():
    points = [(second, 40 if second == 7001 else 1) for second in range(20_000)]
    outline = areas(Chart("c", "", 0, 20_000, [FAILING], steps_between(points, 20_000)))["failing"]
    assert outline.count("M") <= 251
    assert outline.count("V0.0H") == 1


def test_unwatched_time_is_hatched_and_named():
    figure = drawn(Chart("c", "", 0, 100, [FAILING], [], unwatched=[(-5, 25), (200, 300)]))
    (gap,) = figure.iterfind("svg/rect[@fill='url(#c-hatch)']")
    assert (gap.get("x"), gap.get("width")) == ("0.00%", "25.00%")
    assert [key.text for key in figure.find("figcaption")] == ["failing", "not watched"]


def test_words_stay_text_and_an_empty_period_is_drawn():
    words = '"><script>&'
    figure = drawn(Chart("c", words, 5, 5, [Series(words, "accent")], [Step(0, 9, [1])]))
    assert figure.find("svg").get("aria-label") == figure.find("figcaption/span").text == words


@pytest.mark.parametrize(("highest", "top"), [(0, 2), (3, 4), (19, 20), (100, 100), (801, 1000)])
def test_the_axis_ends_at_a_round_number(highest, top):
    assert round_top(highest) == top
