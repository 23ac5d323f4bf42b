"""An old workload that lacks a Pod is not stuck until it has lacked one for long."""

import pytest

from tests.core.world import World
from tests.support.objects import CREATED, NOW, condition, obj, xr
from xpviz.core.graph.reader import Thresholds
from xpviz.core.objects.fields import format_time
from xpviz.core.tree.causes import Category

ROOT = "App.example.org/a/shop"


def scaled(wanted, available):
    """Scaling does not touch the conditions of a Deployment whose rollout has ended."""
    done = condition("Progressing", True, "NewReplicaSetAvailable", lastUpdateTime=CREATED)
    web = obj(
        "Deployment.apps/a/web",
        spec={"replicas": wanted, "selector": {"matchLabels": {"app": "web"}}},
        status={"replicas": wanted, "updatedReplicas": wanted, "availableReplicas": available},
        conditions=[condition("Available"), done],
    )
    return xr(ROOT, web), web


def starting_pod(age):
    metadata = {"labels": {"app": "web"}, "creationTimestamp": format_time(NOW - age)}
    return obj("Pod/a/web-1", metadata=metadata, status={"phase": "Pending"})


def category(world):
    (cause,) = world.tree(ROOT).causes
    return cause.category


def test_one_that_is_seen_to_scale_up_has_the_whole_time_limit():
    world = World(*scaled(3, 3))
    world.put(*scaled(4, 3))
    assert category(world) is Category.IN_PROGRESS
    world.now += Thresholds().stuck + 1
    assert category(world) is Category.WORKLOAD
    world.put(*scaled(4, 4), *scaled(5, 4))
    assert category(world) is Category.IN_PROGRESS


@pytest.mark.parametrize(
    ("age", "expected"), [(20, Category.IN_PROGRESS), (7200, Category.WORKLOAD)]
)
def test_one_that_is_first_read_meanwhile_is_dated_by_its_pod(age, expected):
    assert category(World(*scaled(4, 3), starting_pod(age))) is expected


@pytest.mark.parametrize(
    ("age", "expected"), [(20, Category.IN_PROGRESS), (7200, Category.WORKLOAD)]
)
def test_one_whose_pods_are_not_seen_is_dated_by_its_last_edit(age, expected):
    root, web = scaled(4, 3)
    edit = {"manager": "hpa", "subresource": "scale", "time": format_time(NOW - age)}
    web["metadata"]["managedFields"] = [edit | {"fieldsV1": {"f:spec": {"f:replicas": {}}}}]
    assert category(World(root, web)) is expected


def test_a_later_edit_does_not_restart_the_time_limit():
    def edited(age):
        root, web = scaled(4, 3)
        edit = {"manager": "helm", "time": format_time(NOW - age), "fieldsV1": {"f:spec": {}}}
        web["metadata"] |= {"managedFields": [edit], "labels": {"age": str(age)}}
        return root, web

    world = World(*edited(7200))
    world.put(*edited(20))
    assert category(world) is Category.WORKLOAD
