from dataclasses import replace

import pytest

from tests.features.compositions.builders import revision, spec, step
from xpviz.core.health import Health
from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.board import build_board
from xpviz.features.compositions.logic.revision import read_revision
from xpviz.features.compositions.logic.selection import XR, RevisionResolver
from xpviz.features.compositions.logic.suspect import find_suspect

STABLE = {"channel": "stable"}
THREE = [
    read_revision(revision("a", 1, labels=STABLE)),
    read_revision(revision("b", 2, labels=STABLE)),
    read_revision(revision("c", 3, labels={"channel": "canary"})),
]


def an_xr(on, policy="Automatic", selector=None, health=Health.HEALTHY, name="x"):
    id = ResourceId("example.org", "Database", "team", name)
    return XR(id, id, health, on, policy, selector or {})


def board_of(revisions, xrs=()):
    revisions = [read_revision(r) if isinstance(r, dict) else r for r in revisions]
    return build_board("db", revisions, xrs, RevisionResolver(revisions, "db-uid"))


@pytest.mark.parametrize(
    ("on", "policy", "selector", "standing", "target"),
    [
        ("c", "Automatic", None, "current", "c"),
        ("c", "Automatic", {"channel": "canary"}, "current", "c"),
        ("b", "Automatic", None, "moving", "c"),
        ("b", "Automatic", STABLE, "held", "b"),
        ("a", "Automatic", STABLE, "moving", "b"),
        ("c", "Automatic", STABLE, "moving", "b"),
        ("b", "Automatic", {"channel": "none"}, "unmatched", None),
        ("b", "", STABLE, "moving", "c"),
        ("a", "Manual", STABLE, "pinned", "a"),
        ("c", "Manual", None, "pinned", "c"),
        ("", "Manual", STABLE, "moving", "c"),
        ("", "Automatic", None, "moving", "b"),
        ("z", "Manual", None, "gone", None),
        ("z", "Automatic", None, "gone", "c"),
        ("other-1", "Manual", None, "pinned", None),
        ("other-1", "Automatic", None, "moving", "c"),
    ],
)
def test_selection_rule(on, policy, selector, standing, target):
    resolver = RevisionResolver(THREE, "db-uid", default_selector=STABLE, foreign={"other-1"})
    resolved = resolver.resolve(an_xr(on, policy, selector))
    assert (resolved.standing, resolved.target and resolved.target.name) == (standing, target)


def test_a_revision_of_an_earlier_composition_of_that_name_is_never_selected():
    assert board_of([*THREE, revision("old", 9, uid="earlier")]).latest.name == "c"


def test_unreadable_revisions_are_not_called_gone():
    assert RevisionResolver([], readable=False).resolve(an_xr("a")).standing == "unknown"


def test_a_deleted_revision_keeps_its_row_and_its_xrs():
    board = board_of([*THREE[:2], replace(THREE[2], deleted=1.0)], [an_xr("c", "Manual")])
    assert board.latest.name == "b"
    assert board.by_name["c"].standings == {"gone": 1}
    assert board.behind == 1


def test_unused_leaves_out_the_latest_and_those_about_to_be_used():
    assert board_of(THREE).unused == {"a", "b"}
    assert board_of(THREE, [an_xr("a", selector=STABLE)]).unused == set()


@pytest.mark.parametrize(
    ("revisions", "rollbacks"),
    [
        ([revision("a", 1), revision("b", 2)], {}),
        ([revision("a", 3, born=1), revision("b", 2)], {"a": (1,)}),
        ([revision("a", 1), revision("b", 4, born=2), revision("c", 3)], {"b": (2,)}),
        # A → B → A → B leaves the order of age intact.
        (
            [revision("a", 3, born=1, generation=2), revision("b", 4, born=2, generation=2)],
            {"a": (), "b": ()},
        ),
        # Restored from a backup in another order.
        ([revision("a", 2, born=1), revision("b", 1, born=2)], {}),
        # Somebody pruned revision 2.
        ([revision("a", 1), revision("c", 3)], {}),
        ([replace(THREE[0], number=5, numbers=(1, 3, 5)), THREE[1]], {"a": (1, 3)}),
    ],
)
def test_rollbacks(revisions, rollbacks):
    rows = board_of(revisions).rows
    assert {row.revision.name: row.earlier_numbers for row in rows if row.rollback} == rollbacks
    assert [r.revision.number for r in rows] == sorted(r.revision.number for r in rows)[::-1]


@pytest.mark.parametrize(
    ("revisions", "replaced"),
    [
        ([revision("a", 1), revision("c", 3)], {"c": ("a", 1)}),
        # A bad 3 was rolled back, before xpviz watched or while it did.
        (
            [revision("a", 1), revision("b", 4, born=2), revision("c", 3)],
            {"c": ("b", 2), "b": ("c", 3)},
        ),
        (
            [replace(THREE[0], number=4, numbers=(1, 4)), *THREE[1:]],
            {"b": ("a", 1), "c": ("b", 2), "a": ("c", 3)},
        ),
        # Two rollbacks, whose first numbers cannot be told.
        (
            [revision("a", 4, born=1), revision("b", 5, born=2), revision("c", 3)],
            {"c": ("b", None), "a": ("c", 3), "b": ("a", 4)},
        ),
        # The revision between its two numbers was pruned.
        ([THREE[0], replace(THREE[1], number=4, numbers=(2, 4))], {"b": ("a", 1)}),
        ([revision("old", 1, uid="earlier"), revision("b", 2)], {}),
    ],
)
def test_a_revision_is_compared_with_the_one_that_it_replaced(revisions, replaced):
    rows = (row for row in board_of(revisions).rows if row.previous)
    assert {r.revision.name: (r.previous.name, r.previous_number) for r in rows} == replaced


def test_metadata_only():
    one, two = spec(step("one")), spec(step("two"))
    board = board_of([revision("a", 1, one), revision("b", 2, one, STABLE), revision("c", 3, two)])
    assert [row.revision.name for row in board.rows if row.metadata_only] == ["b"]


def fleet(**counts):
    """For each revision, how many XRs are failing, healthy and unknown."""
    healths = (Health.FAILING, Health.HEALTHY, Health.UNKNOWN)
    return [
        an_xr(on, "Manual", health=health, name=f"{on}-{health}-{n}")
        for on, sizes in counts.items()
        for health, size in zip(healths, sizes, strict=False)
        for n in range(size)
    ]


@pytest.mark.parametrize(
    ("counts", "summary"),
    [
        (
            {"c": (12, 2), "b": (0, 27)},
            "12 of the 14 XRs on revision 3 are failing; none of the 27 on revision 2 are.",
        ),
        (
            {"c": (2, 0), "b": (0, 1), "a": (0, 1)},
            "Both XRs on revision 3 are failing; none of the 2 on revisions 1 and 2 are.",
        ),
        (
            {"a": (30, 270), "c": (1, 299)},
            "30 of the 300 XRs on revision 1 are failing; 1 of the 300 on revision 3 is.",
        ),
        (
            {"c": (1, 0), "b": (0, 40)},
            "The one XR on revision 3 is failing; none of the 40 on revision 2 are.",
        ),
        (
            {"c": (5, 0, 2), "b": (0, 9, 4)},
            "All 5 readable XRs on revision 3 are failing; none of the 9 on revision 2 are.",
        ),
        ({"c": (14, 0)}, None),
        ({"c": (1, 0), "b": (0, 1)}, None),
        ({"c": (1, 13), "b": (0, 27)}, None),
        ({"c": (7, 7), "b": (12, 15)}, None),
        ({"c": (5, 0), "b": (0, 0, 20)}, None),
        ({"c": (0, 5), "b": (0, 5)}, None),
    ],
)
def test_finding(counts, summary):
    finding = find_suspect(board_of(THREE, fleet(**counts)))
    assert (finding and finding.summary) == summary


def test_the_baseline_is_the_nearest_good_revision():
    assert find_suspect(board_of(THREE, fleet(c=(5, 0), b=(0, 1), a=(0, 9)))).baseline.name == "b"
