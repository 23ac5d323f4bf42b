from tests.support.objects import failing, managed, unready, xr
from tests.support.one_shot import tree_of
from xpviz.render.labels import waiting_line
from xpviz.render.layout import positions

APP = "App.example.org/team-a/shop"


def test_many_branches_stand_side_by_side():
    shape = [(-1, 70)]
    for _ in range(40):
        shape += [(0, 70), *[(len(shape), 70)] * 10]
    xs, ys, _ = zip(*positions(tuple(shape)), strict=True)
    assert max(xs) > max(ys)
    assert len(set(zip(xs, ys, strict=True))) == len(shape)


def test_resources_that_fail_alike_are_not_said_to_wait_for_each_other():
    queues = [managed(f"Queue.sqs.aws.m.upbound.io/team-a/{name}", failing()) for name in "ab"]
    tree = tree_of([xr(APP, *queues, conditions=unready()), *queues], APP)
    assert waiting_line(tree, tree.causes[0]) == "App only waits for it."
