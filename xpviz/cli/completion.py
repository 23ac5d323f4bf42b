"""Shell completion. The shell calls the program at each Tab, and argcomplete reads the parser."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress

import argcomplete

from xpviz.cli.arguments import build_parser
from xpviz.errors import UserError

_PATHS = ("config", "data_dir", "file", "kubeconfig", "manifests", "render")


def completion(options: Namespace) -> int:
    programs = ["xpviz", "kubectl-xpviz"]
    print(argcomplete.shellcode(programs, use_defaults=False, shell=options.shell))
    return 0


def complete(parser: ArgumentParser) -> None:
    """Answers the shell, and exits."""
    _finder(parser)(parser, default_completer=_candidates)


def for_kubectl() -> None:
    """kubectl runs `kubectl_complete-xpviz` with the words so far, and reads one choice a line."""
    finder, line = _finder(build_parser()), " ".join(sys.argv[1:])
    # The finder returns whole lines, as readline wants them.
    start, count = line.rfind(" ") + 1, 0
    while found := finder.rl_complete(line, count):
        print(found[start:].strip() if found.startswith(line[:start]) else found.strip())
        count += 1
    # 4 tells the shell not to add the names of files.
    print(":4" if count else ":0")


def _finder(parser: ArgumentParser) -> argcomplete.CompletionFinder:
    return argcomplete.CompletionFinder(parser, default_completer=_candidates)


def _candidates(prefix: str, action: object, parsed_args: Namespace, **_: object) -> list[str]:
    name = getattr(action, "dest", "")
    if name in _PATHS:
        return list(argcomplete.FilesCompleter()(prefix))
    if name != "context":
        return []
    from xpviz.sources.cluster.kubeconfig import context_names

    paths = parsed_args.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    with suppress(UserError):
        return [name for name in context_names(paths) if name.isprintable()]
    return []
