"""Completion, the name that kubectl calls, and `trace --watch` on a terminal."""

import asyncio
import io
import os
import subprocess
import sys

import pytest
import yaml
from rich.console import Console

from xpviz.cli import watching
from xpviz.cli.arguments import CHANGE_TYPES
from xpviz.cli.completion import for_kubectl
from xpviz.core.tree.changes import ChangeType
from xpviz.render.printout import Printout


@pytest.fixture
def _contexts(tmp_path, monkeypatch):
    config = {"contexts": [{"name": name} for name in ("prod-eu", "prod-us", "staging")]}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))


@pytest.mark.usefixtures("_contexts")
def test_bash_completes_contexts(command, tmp_path):
    program = tmp_path / "xpviz"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m xpviz "$@"\n')
    program.chmod(0o755)
    ask = 'COMP_LINE="xpviz why --context prod" COMP_POINT=24 _python_argcomplete xpviz'
    script = f'{command("completion", "bash")[1]}\n{ask}; echo "${{COMPREPLY[@]}}"'
    env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=env)
    assert done.stdout.split() == ["prod-eu", "prod-us"]


@pytest.mark.usefixtures("_contexts")
@pytest.mark.parametrize(
    ("words", "choices"),
    [
        (["t"], "trace timeline"),
        (["trace", "--wa"], "--watch"),
        (["problems", "-o", ""], "text json"),
        (["problems", "--category", "cred"], "credentials"),
        (["why", "--context", "s"], "staging"),
    ],
)
def test_kubectl_gets_commands_flags_and_choices(words, choices, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["kubectl_complete-xpviz", *words])
    for_kubectl()
    assert capsys.readouterr().out.split() == [*choices.split(), ":4"]


def test_the_timeline_offers_every_type():
    assert list(CHANGE_TYPES) == list(ChangeType)


def test_help_and_hints_use_the_name_that_was_called(command, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", ["/usr/bin/kubectl-xpviz"])
    assert command("why", "--help")[1].startswith("usage: kubectl xpviz why")
    (tmp_path / "empty.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
    assert "`kubectl xpviz revisions a`" in command("diff", "a@1", "a@2", "-f", tmp_path)[2]


def test_a_terminal_is_redrawn_within_its_size_and_keeps_the_last_tree_in_an_outage(monkeypatch):
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, force_interactive=True, width=40, height=8)
    monkeypatch.setattr(watching, "Console", lambda **_: console)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    async def frames():
        yield watching.Frame(Printout("".join(f"row {n} {'x' * 90}\n" for n in range(30))))
        yield watching.Frame(notes=["it is down"])

    asyncio.run(watching.watch(frames(), is_table=True))
    last = screen.getvalue().rpartition("\x1b[2K")[2]
    assert len(last.splitlines()) <= 8
    assert all(part in last for part in ("it is down", "how it was at", "row 0", "27 more lines"))
