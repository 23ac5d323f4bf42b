"""The commands that pin an XR or unpin it, as text and run with kubectl."""

import os
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.features.compositions.builders import revision
from tests.features.compositions.test_board import STABLE, THREE, an_xr, board_of
from tests.support.apiserver import Refused, apiserver, program  # noqa: F401
from tests.support.server import eventually
from xpviz.core.graph.details import Composite
from xpviz.core.health import Health
from xpviz.core.objects import names
from xpviz.core.objects.ids import ResourceId
from xpviz.features.compositions.logic.pinning import pin_commands
from xpviz.features.compositions.logic.revision import read_revision


def offered(xr, claim=None, revisions=THREE, others=(), flags=""):
    detail = Composite((), claim, "db", {}, xr.revision, xr.selector, xr.policy, claim is None)
    moves = pin_commands(xr, detail, board_of(revisions, [xr, *others]), flags)
    return {move.title: move for move in moves}


def test_unpinning_says_where_the_selector_leads():
    move = offered(an_xr("a", "Manual", STABLE))[
        "Unpin it: it follows its selector, now revision 2"
    ]
    assert move.command == (
        "kubectl patch database.example.org/x -n team --type=merge -p "
        """'{"spec":{"crossplane":{"compositionUpdatePolicy":"Automatic"}}}'"""
    )


def test_an_xr_with_no_claim_is_moved_with_one_patch():
    assert offered(an_xr("c"))["Move it back to revision 2 and pin it there"].command == (
        """kubectl patch database.example.org/x -n team --type=merge -p '{"spec":{"crossplane":"""
        """{"compositionUpdatePolicy":"Manual","compositionRevisionRef":{"name":"b"}}}}'"""
    )


def test_a_claimed_xr_is_pinned_through_its_claim():
    claim = ResourceId("example.org", "Claim", "team", "mine; rm")
    assert offered(an_xr("c"), claim)["Pin it to revision 3, where it is"].command == (
        "kubectl patch 'claim.example.org/mine; rm' -n team --type=merge -p "
        """'{"spec":{"compositionUpdatePolicy":"Manual","compositionRevisionRef":{"name":"c"}}}'"""
    )


def test_every_step_names_the_cluster():
    claim = ResourceId("example.org", "Claim", "team", "mine")
    moves = offered(an_xr("b", selector=STABLE), claim, flags="--context 'a b'")
    steps = [step for move in moves.values() for step in move.command.split(" && ")]
    assert len(steps) == 7
    assert all(step.endswith(" --context 'a b'") for step in steps)


ROLLED_BACK = [
    read_revision(revision("a", 1)),
    replace(read_revision(revision("b", 4)), numbers=(2, 4)),
    read_revision(revision("bad", 3)),
]


def test_after_a_rollback_the_undone_revision_comes_last_and_with_a_warning():
    moves = offered(an_xr("b"), revisions=ROLLED_BACK)
    assert [(title, move.caution[:26]) for title, move in moves.items()] == [
        ("Pin it to revision 4, where it is", ""),
        ("Move it back to revision 1 and pin it there", ""),
        ("Move it back to revision 3 and pin it there", "Revision 3 was rolled back"),
    ]


def test_pinning_an_xr_that_still_runs_the_undone_revision_has_a_warning():
    moves = offered(an_xr("bad"), revisions=ROLLED_BACK)
    assert "was rolled back" in moves["Pin it to revision 3, where it is"].caution
    assert not moves["Move it to revision 4 and pin it there"].caution


def test_a_move_to_a_revision_on_which_xrs_fail_has_a_warning():
    others = [an_xr("c", health=Health.FAILING, name="y"), an_xr("c", name="z")]
    moves = offered(an_xr("a", "Manual"), others=others)
    assert moves["Move it to revision 3 and pin it there"].caution.endswith("1 of 2.")


def reconcile(claim, xr):
    """One pass of Crossplane 2.3's claim syncer and revision selection, over the two specs."""
    claim, before = dict(claim), xr
    wanted = {key: claim[key] for key in claim if key != "compositionRevisionRef"}
    manual = before["compositionUpdatePolicy"] == "Manual"
    wanted["compositionRevisionRef"] = (claim if manual else before)["compositionRevisionRef"]
    if "compositionRevisionSelector" in before:
        claim.setdefault("compositionRevisionSelector", before["compositionRevisionSelector"])
    if not manual:
        claim["compositionRevisionRef"] = before["compositionRevisionRef"]
    if wanted["compositionUpdatePolicy"] == "Automatic":
        labels = wanted.get("compositionRevisionSelector", {}).get("matchLabels", {})
        newest = [r.name for r in THREE if labels.items() <= r.labels.items()][-1]
        wanted["compositionRevisionRef"] = {"name": newest}
    return claim, wanted


def test_the_stand_in_undoes_a_single_patch_as_crossplane_does():
    xr = {"compositionUpdatePolicy": "Automatic", "compositionRevisionRef": {"name": "c"}}
    claim = {"compositionUpdatePolicy": "Manual", "compositionRevisionRef": {"name": "b"}}
    pinned_to_the_wrong_one = xr | {"compositionUpdatePolicy": "Manual"}
    assert reconcile(*reconcile(claim, xr)) == (pinned_to_the_wrong_one, pinned_to_the_wrong_one)


@contextmanager
def claim_controller(server, claim, xr):
    """Keeps a claim and its XR in step, and leaves them settled."""
    stop = threading.Event()

    def sync():
        held = server.get(claim), server.get(xr)
        if names.PAUSED in held[0]["metadata"].get("annotations", {}):
            return False
        specs = reconcile(*(each["spec"] for each in held))
        changed = [e | {"spec": s} for e, s in zip(held, specs, strict=True) if e["spec"] != s]
        with suppress(Refused):  # A conflict, which the next pass mends.
            for each in changed:
                server.request("PUT", server.path(each), each)
        return not changed

    def run():
        while not stop.wait(0.01):
            sync()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    eventually(sync)


@pytest.mark.parametrize(
    ("on", "policy", "selector", "title", "ends_on", "ends_as"),
    [
        ("c", "Automatic", None, "Move it back to revision 2 and pin it there", "b", "Manual"),
        ("c", "Automatic", None, "Pin it to revision 3, where it is", "c", "Manual"),
        ("a", "Manual", None, "Move it to revision 3 and pin it there", "c", "Manual"),
        ("a", "Manual", None, "Unpin it", "c", "Automatic"),
        ("b", "Automatic", STABLE, "Drop its selector", "c", "Automatic"),
    ],
)
def test_a_command_on_a_claim_does_what_its_label_says(
    apiserver,  # noqa: F811
    tmp_path,
    on,
    policy,
    selector,
    title,
    ends_on,
    ends_as,
):
    apiserver.install_crd("Cart.moves.test")
    apiserver.install_crd("XCart.moves.test", namespaced=False)
    name = "-".join(title.lower().split()[:3])
    spec = {"compositionUpdatePolicy": policy, "compositionRevisionRef": {"name": on}}
    spec |= {"compositionRevisionSelector": {"matchLabels": selector}} if selector else {}
    claim, xr = (
        apiserver.create({"apiVersion": "moves.test/v1", "kind": k, "metadata": m, "spec": spec})
        for k, m in (("Cart", {"name": name, "namespace": "moves"}), ("XCart", {"name": name}))
    )
    shown = replace(an_xr(on, policy, selector), id=ResourceId.of(xr))
    moves = offered(shown, ResourceId.of(claim), flags="--context test")
    (command,) = [move.command for move in moves.values() if move.title.startswith(title)]
    path = os.pathsep.join((str(Path(program("kubectl")).parent), os.environ["PATH"]))
    env = {"PATH": path, "HOME": str(tmp_path), "KUBECONFIG": str(apiserver.kubeconfig())}
    with claim_controller(apiserver, claim, xr):
        subprocess.run(["sh", "-c", command], env=env, check=True, timeout=180)
    for each in (claim, xr):
        spec = apiserver.get(each)["spec"]
        assert spec["compositionRevisionRef"] == {"name": ends_on}
        assert spec["compositionUpdatePolicy"] == ends_as
