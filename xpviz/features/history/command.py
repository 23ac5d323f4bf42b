"""`xpviz timeline`."""

from argparse import Namespace

from xpviz.cli import remote
from xpviz.cli.api import Api, open_api
from xpviz.cli.output import emit, harmless, harmless_json, screen, warn
from xpviz.cli.server import Server, server_of
from xpviz.core.objects.fields import text
from xpviz.errors import UserError


def timeline(options: Namespace) -> int:
    if not (server_of(options) or options.demo):
        raise UserError("only a running xpviz has a timeline: give --server URL, or try --demo")
    if len(options.namespace) > 1:
        raise UserError("timeline takes one namespace; give -n once")
    with open_api(options) as api:
        # The server's text output includes its own warnings about these.
        ignored = dict.fromkeys(("unreadable", "left_out") if options.output == "text" else ())
        for gap in remote.gaps_of({**api.state(), **ignored}) if isinstance(api, Server) else ():
            warn(gap)
        parameters = {
            "tree": _resolve(api, options.tree, options.namespace, "root"),
            "resource": _resolve(api, options.resource, options.namespace, "id"),
            # A target's tree may reach into other namespaces.
            "namespace": "" if options.tree or options.resource else "".join(options.namespace),
            "since": remote.moment_of(options.since, "--since"),
            "until": remote.moment_of(options.until, "--until"),
            "type": options.type,
            "q": options.search,
            "folded": options.folded or None,
            "limit": options.limit,
            "offset": options.offset,
        }
        if options.output == "text":
            reply = api.get("commands/timeline", width=screen().width, **parameters)
            return remote.finish(remote.answer_in(reply))
        if options.output == "json":
            emit(harmless_json(api.get("timeline", **parameters)))
        else:
            export = api.download("timeline", format=options.output, **parameters)
            emit(harmless(export.decode(errors="replace")))
    return 0


def _resolve(api: Api, target: str | None, namespaces: list[str], field: str) -> str:
    if not target:
        return ""
    return text(api.get("resolve", target=target, namespace=namespaces, deleted_too=True), field)
