"""What `--server` does with replies that are refused, broken or hostile."""

import subprocess
import sys

import pytest

ESCAPES = "a\x1b]0;title\x07b\x9b2Jc\u202ed\re"


def printed(text="ok\n", **more):
    return 200, {"text": text, "styles": [], "status": 0} | more


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr("xpviz.cli.remote.POLL_SECONDS", 0)
    monkeypatch.setattr("xpviz.features.trees.watch.rest_after", lambda began: 0)


def test_why_loads_next_to_nothing_and_sends_the_token(stub):
    stub.replies = [printed(status=1)]
    program = (
        "import os, sys; before = set(sys.modules); os.environ['XPVIZ_TOKEN'] = 't0ken'\n"
        "from xpviz.cli.main import main; print(main(), *sys.modules.keys() - before)"
    )
    arguments = [sys.executable, "-c", program, "why", "app/a b", *stub.flags]
    text, status, *loaded = subprocess.run(arguments, capture_output=True, text=True).stdout.split()
    assert (text, status) == ("ok", "1")
    assert {name.partition(".")[0] for name in loaded} - sys.stdlib_module_names == {"xpviz"}
    assert not {"asyncio", "dataclasses", "xpviz.core.graph", "xpviz.config"}.intersection(loaded)
    assert "target=app%2Fa+b" in stub.requests[-1][0]
    assert {token for _, token in stub.requests} == {"Bearer t0ken"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((302, b"", ("Location", "/login?next=x")), "answered 302: It redirects to /login."),
        ((401, {"detail": "Sign in."}), "Sign in. XPVIZ_TOKEN holds"),
        ((404, {"detail": "There is no such page."}), "may be an older xpviz"),
        ((422, {"detail": [{"loc": ["query", "at"], "msg": "is bad"}]}), "at: is bad"),
        ((200, b"<html>"), "not a reply of xpviz's API"),
        ((200, {"items": []}), "did not answer as xpviz does"),
        (printed("", error="it is stale"), "it is stale"),
    ],
)
def test_a_bad_reply_exits_2_and_names_its_cause(command, stub, reply, message):
    stub.replies = [reply]
    status, out, err = command("why", "app/a", *stub.flags)
    assert (status, out, message in err) == (2, "", True)
    assert len(stub.requests) == 2


@pytest.mark.parametrize(
    ("arguments", "reply"),
    [
        (["why", "a"], printed(ESCAPES, warnings=[ESCAPES], error=ESCAPES)),
        (["why", "a"], printed(styles=[[0, 2, "link http://example.org"], "x", [0, 1]])),
        (["why", "a"], (500, {"detail": ESCAPES})),
        (["problems"], (200, {"count": 1, "items": [{"summary": ESCAPES, "trees": [ESCAPES]}]})),
        (["problems", "-o", "json"], (200, {ESCAPES: [ESCAPES]})),
        (["timeline", "-o", "csv"], (200, ESCAPES.encode())),
        (["snapshot"], (200, {"items": [{"kind": ESCAPES}]})),
    ],
)
def test_a_server_cannot_drive_the_terminal(command, stub, arguments, reply, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    stub.replies, stub.state = [reply], {"name": ESCAPES, "state": "stale"}
    shown = "".join(command(*arguments, *stub.flags)[1:])
    assert "␛]0;title" in shown
    assert not [part for part in ("\x1b]", "\x07", "\x9b", "\u202e", "\r") if part in shown]


@pytest.mark.parametrize(
    ("files", "line"),
    [({"../xr.yaml": ""}, "crossplane render"), ({"xr.yaml": ""}, "crossplane render; id")],
)
def test_render_inputs_stay_in_their_folder(command, stub, tmp_path, files, line):
    stub.replies = [(200, {"files": files, "command": line})]
    assert command("snapshot", "app/a", "--render", tmp_path / "in", *stub.flags)[:2] == (2, "")
    assert not list(tmp_path.iterdir())


def test_wait_outlasts_an_absent_target_and_an_outage(command, stub):
    failing = printed(status=1, waiting="it fails")
    stub.replies = [(404, {"detail": "no app"}), (503, b""), failing, failing, printed()]
    status, out, err = command("why", "app/a", "--wait", "1m", *stub.flags)
    assert (status, out) == (0, "ok\n")
    assert [line.rpartition(": ")[2][:8] for line in err.splitlines()] == [
        *("no app", "That is ", "it fails")
    ]


def test_a_watch_in_a_pipe_adds_only_changes_and_tells_of_an_outage(command, stub):
    def seen(**states):
        return printed("table\n", states=states)

    stub.replies = [
        seen(a="failing, request id: 111111", b="healthy"),
        seen(a="failing, request id: 222222", b="healthy"),
        *[(503, {"detail": "down"})] * 2,
        seen(a="healthy"),
        (401, {"detail": "The token has expired."}),
    ]
    status, out, err = command("trace", "--watch", *stub.flags)
    lines = [line.split("  ")[-2:] for line in out.splitlines()]
    assert lines == [["table"], ["a", "healthy"], ["b", "is gone"]]
    assert (err.count("down"), err.count("answers again"), status) == (1, 1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("why a --at 1h --demo", "--at needs --server"),
        ("why a --at noon --server http://127.0.0.1:1", "--at takes a time such as"),
        ("why a --at 1h --wait 1m --server http://127.0.0.1:1", "the past never changes"),
        ("trace --server ftp://localhost", "--server takes a URL"),
        ("trace --server http://127.0.0.1:1 --demo", "different sources"),
        ("trace --watch -f dump.yaml", "cannot follow a file"),
        ("trace --watch -o svg --demo", "prints tree, wide or json"),
        ("timeline -f dump.yaml", "only a running xpviz has a timeline"),
        ("problems --limit -1", "is not a count"),
    ],
)
def test_flags_that_do_not_fit_together_are_refused(command, arguments, message):
    status, out, err = command(*arguments.split())
    assert (status, out, message in err) == (2, "", True)
