"""The commands and their flags. For a quick `--help`, this imports only the standard library."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from xpviz import __version__

_TARGET = "a resource id (Kind.group/namespace/name), or TYPE/NAME or TYPE NAME as kubectl takes it"
_TIME = "an RFC 3339 time, or an age such as 10m"
# How often --wait asks again.
POLL_SECONDS = 1.0
# The same as `ChangeType`, which is slow to import.
CHANGE_TYPES = (
    *("health", "condition", "revision", "spec", "package", "warning"),
    *("joined", "left", "ready", "drift", "replaced"),
)


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    if "_ARGCOMPLETE" in os.environ:
        import_module("xpviz.cli.completion").complete(parser)
    given = _with_negations(sys.argv[1:] if argv is None else argv)
    options, rest = parser.parse_known_args(given)
    # argparse misses an optional positional argument after a flag, as in `app -n team-a shop`.
    if rest and getattr(options, "name", "") is None and not rest[0].startswith("-"):
        options.name = rest.pop(0)
    while rest and "manifests" in options and not rest[0].startswith("-"):
        options.manifests.append(rest.pop(0))
    while rest and options.command == "get" and not rest[0].startswith("-"):
        options.query.append(rest.pop(0))
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if getattr(options, "name", None) is not None:
        if "/" in options.target + options.name:
            parser.error("give the name once: TYPE/NAME, or TYPE NAME")
        options.target += f"/{options.name}"
    return options


def _with_negations(argv: Sequence[str]) -> list[str]:
    """argparse would read `get -namespace:a` as `-n amespace:a`, and `--sort -size` as flags."""
    given = list(argv)
    for at, word in enumerate(given) if given[:1] == ["get"] else ():
        if given[at - 1] == "--sort" and re.match(r"-[^-]", word):
            given[at] = f" {word}"
        elif re.match(r"-[A-Za-z][\w.\[\]/-]+(?:[:<>]|!?=)", word):
            given[at] = f"!{word[1:]}"
    return given


def build_parser() -> argparse.ArgumentParser:
    # kubectl runs `kubectl-xpviz` for `kubectl xpviz`.
    is_plugin = os.path.basename(sys.argv[0]).startswith("kubectl")
    parser = argparse.ArgumentParser(
        prog="kubectl xpviz" if is_plugin else "xpviz",
        description="A live, read-only view of Crossplane.",
    )
    parser.set_defaults(program=parser.prog)
    parser.add_argument("--version", action="version", version=f"xpviz {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, has_source: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument(
            "--config",
            metavar="FILE",
            default=_setting("CONFIG", ""),
            help="a YAML file with clusters, alerts, links, Argo CD and Flux URLs and health rules",
        )
        if has_source:
            _add_source(added)
        else:
            added.set_defaults(demo=False)
        return added

    serve = command("serve", "Serve the dashboard and the JSON API.")
    _add_pages(serve)
    serve.add_argument(
        "--data-dir", metavar="DIR", help="where the database and the secret key are kept"
    )
    serve.add_argument(
        "--recover",
        action="store_true",
        help="if the SQLite database is damaged, copy all that can be read into a new one",
    )

    trace = command("trace", "Print one tree, the trees of one TYPE, or all trees.")
    trace.add_argument("target", nargs="?", metavar="TARGET", help=_TARGET)
    trace.add_argument("name", nargs="?", metavar="NAME", help="the name, if TARGET is a TYPE")
    trace.add_argument(
        "-o", "--output", default="tree", choices=["tree", "wide", "json", "mermaid", "dot", "svg"]
    )
    trace.add_argument("-w", "--watch", action="store_true", help="keep running, and show changes")

    why = command("why", "Explain a tree's health. Exits 1 if it is not healthy.")
    why.add_argument("target", metavar="TARGET", help=f"{_TARGET}, or a claim's or an XR's name")
    why.add_argument("name", nargs="?", metavar="NAME", help="the name, if TARGET is a TYPE")
    why.add_argument(
        "-o",
        "--output",
        default="text",
        choices=["text", "wide", "json", "markdown"],
        help="text fits one screen, and wide leaves nothing out",
    )
    why.add_argument(
        "--wait", metavar="10m", help="wait until the tree is healthy, for at most this long"
    )

    for each in (trace, why):
        each.add_argument("--at", metavar="TIME", help=f"with --server, a past moment: {_TIME}")

    get = command("get", "List the resources that match a query.")
    _add_query(get)

    problems = command("problems", "List what is broken, grouped by cause, worst first.")
    problems.add_argument("-o", "--output", default="text", choices=["text", "json"])
    problems.add_argument("--category", help="only this category, such as provider-error")
    problems.add_argument("--limit", type=_count, metavar="N", help="default: 20, or 100 in JSON")

    timeline = command("timeline", "List what changed, newest first. Needs --server or --demo.")
    _add_timeline(timeline)

    revisions = command("revisions", "List a Composition's revisions, and the XRs on each.")
    revisions.add_argument("composition", metavar="COMPOSITION", help="the Composition's name")
    revisions.add_argument("-o", "--output", default="text", choices=["text", "json"])

    diff = command("diff", "Show what changed from one revision to another.")
    diff.add_argument(
        "old", metavar="REVISION", help="the old revision: its name, or COMPOSITION@NUMBER"
    )
    diff.add_argument("new", metavar="REVISION", help="the new revision, in the same form")
    diff.add_argument("-o", "--output", default="text", choices=["text", "json"])

    impact = command(
        "impact", "Predict what applying manifests would do. Exits 1 if it would or may do harm."
    )
    impact.add_argument(
        "manifests",
        nargs="+",
        metavar="FILE",
        help="Compositions, XRDs and packages: a file, a folder, or - for standard input",
    )
    impact.add_argument("-o", "--output", default="text", choices=["text", "json", "markdown"])
    _add_server(impact)

    upgrade = command("upgrade-check", "List what blocks Crossplane v2. Exits 1 if anything does.")
    upgrade.add_argument("-o", "--output", default="text", choices=["text", "json"])
    upgrade.add_argument(
        "--allow-incomplete",
        action="store_true",
        help="exit 0, not 2, if there are no blockers but something could not be read",
    )

    snapshot = command("snapshot", "Print the control plane as redacted YAML, which -f can read.")
    snapshot.add_argument("target", nargs="?", metavar="TARGET", help=f"with --render, {_TARGET}")
    snapshot.add_argument("name", nargs="?", metavar="NAME", help="the name, if TARGET is a TYPE")
    snapshot.add_argument(
        "--render", metavar="DIR", help="write TARGET's input files for `crossplane render` here"
    )
    snapshot.add_argument("--force", action="store_true", help="let --render replace files")

    for each in (trace, why, get, problems, timeline, revisions, diff, upgrade, snapshot):
        _add_server(each)

    summary = "Print a script that completes commands, flags and contexts in a shell."
    completion = commands.add_parser("completion", help=summary, description=summary)
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])

    _add_server(command("mcp", "Answer an AI assistant over MCP, on standard input and output."))

    _add_pages(command("web", "Split deployment: serve the pages from PostgreSQL."))
    _add_probes(command("watch", "Split deployment: watch clusters, or wait as a standby."))
    _add_probes(
        command("worker", "Split deployment: send alerts and prune history.", has_source=False)
    )
    return parser


def _add_query(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "query",
        nargs="*",
        metavar="QUERY",
        help="such as 'kind:Instance region=us-east-1 engineVersion<14 -is:paused', "
        "or a name, an ARN or an error code",
    )
    add(
        "-c",
        "--columns",
        action="append",
        default=[],
        metavar="FIELD,FIELD",
        help="default: the fields in the query",
    )
    add("-o", "--output", default="table", choices=["table", "json", "csv"])
    add("--sort", metavar="FIELD", help="-FIELD puts the largest first")
    add("--count-by", metavar="FIELD", help="count the values of a field, or of kind or owner")
    add("--limit", type=_count, metavar="N", help="default: all")
    add("--all-clusters", action="store_true", help="with --server, ask all of its clusters")


def _add_timeline(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", default="text", choices=["text", "json", "csv", "markdown"])
    add("--tree", metavar="TARGET", help="only the tree that this object is in")
    add("--resource", metavar="TARGET", help="only this object")
    add("--since", metavar="TIME", help=_TIME)
    add("--until", metavar="TIME", help="in the same form")
    add("--type", choices=CHANGE_TYPES, metavar="TYPE", help="one of %(choices)s")
    add("-q", "--search", metavar="WORDS", help="only changes that show all of these words")
    add("--folded", action="store_true", help="one row for each cause, as on the page")
    add("--limit", type=_count, metavar="N", help="default: 100; csv and markdown have all")
    add("--offset", type=_count, metavar="N", help="skip the N newest")


def _add_pages(parser: argparse.ArgumentParser) -> None:
    _add_address(parser, "8000", "default: %(default)s")
    parser.add_argument(
        "--auth",
        default=_setting("AUTH", ""),
        metavar="none|proxy|oidc",
        help="required unless --host is loopback; with `none`, anyone who can connect sees all",
    )


def _add_probes(parser: argparse.ArgumentParser) -> None:
    _add_address(parser, "0", "for /healthz and /readyz; default: any free port")


def _add_address(parser: argparse.ArgumentParser, port: str, port_help: str) -> None:
    host = _setting("HOST", "127.0.0.1")
    parser.add_argument("--host", default=host, help="default: %(default)s")
    parser.add_argument("--port", type=_port, default=_setting("PORT", port), help=port_help)


def _add_source(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "source", "Without these, xpviz uses the same kubeconfig as kubectl."
    )
    group.add_argument("--kubeconfig", metavar="FILE", help="use this kubeconfig file")
    group.add_argument(
        "--context", action="append", default=[], metavar="NAME", help="use this kubeconfig context"
    )
    group.add_argument(
        "--cluster",
        action="append",
        default=[],
        metavar="NAME",
        help="use only this cluster from --config; may be repeated",
    )
    group.add_argument(
        "-n",
        "--namespace",
        action="append",
        default=[],
        type=_namespace,
        metavar="NS",
        help="read only this namespace; may be repeated",
    )
    group.add_argument(
        "-f",
        "--file",
        action="append",
        default=[],
        metavar="FILE|DIR|-",
        help="read a dump, a folder or a .tar.gz instead of a cluster; may be repeated",
    )
    group.add_argument("--demo", action="store_true", help="use a scripted control plane")


def _add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        metavar="URL",
        help="ask a running xpviz (default: XPVIZ_SERVER); --cluster names one of its clusters, "
        "and XPVIZ_TOKEN holds a bearer token",
    )


def _setting(name: str, default: str) -> str:
    return os.environ.get(f"XPVIZ_{name}") or default


def _port(value: str) -> int:
    if not value.isdecimal() or int(value) > 65535:
        raise argparse.ArgumentTypeError(f"{value!r} is not a port from 0 to 65535")
    return int(value)


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) > 2**31:
        raise argparse.ArgumentTypeError(f"{value!r} is not a count such as 50")
    return int(value)


def _namespace(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", value):
        raise argparse.ArgumentTypeError(
            f"{value!r} is not a namespace's name; for several, repeat -n"
        )
    return value
