"""Shell completion. The shell calls the program at each Tab, and argcomplete reads the parser."""

import os
import sys
from argparse import Action, ArgumentParser, Namespace
from contextlib import suppress

import argcomplete
from argcomplete.completers import BaseCompleter

from xpviz.cli.arguments import build_parser
from xpviz.errors import UserError

_PATHS = ("config", "data_dir", "file", "kubeconfig", "manifests", "render")


def completion(options: Namespace) -> int:
    programs = ["xpviz", "kubectl-xpviz"]
    print(argcomplete.shellcode(programs, use_defaults=False, shell=options.shell))
    return 0


def complete(parser: ArgumentParser) -> None:
    """Answers the shell, and exits."""
    argcomplete.autocomplete(parser, default_completer=_Values())


def for_kubectl() -> None:
    """kubectl runs `kubectl_complete-xpviz` with the words so far, and reads one choice a line."""
    finder = argcomplete.CompletionFinder(build_parser(), default_completer=_Values())
    line = " ".join(sys.argv[1:])
    # The finder returns whole lines, as readline wants them.
    start, count = line.rfind(" ") + 1, 0
    while found := finder.rl_complete(line, count):
        print(found[start:].strip() if found.startswith(line[:start]) else found.strip())
        count += 1
    # 4 tells the shell not to add the names of files.
    print(":4" if count else ":0")


class _Values(BaseCompleter):
    """For the flags that have no `choices`."""

    def __call__(
        self, *, prefix: str, action: Action, parser: ArgumentParser, parsed_args: Namespace
    ) -> list[str]:
        if action.dest in _PATHS:
            return list(argcomplete.FilesCompleter()(prefix))
        if action.dest == "category":
            from xpviz.core.tree.causes import Category

            return [each.value for each in Category]
        if action.dest != "context":
            return []
        from xpviz.sources.cluster.kubeconfig import context_names

        paths = parsed_args.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
        with suppress(UserError):
            return [name for name in context_names(paths) if name.isprintable()]
        return []
