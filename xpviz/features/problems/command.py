"""`xpviz problems`."""

import shlex
import time
from argparse import Namespace

from xpviz.cli.api import gaps_in, open_api
from xpviz.cli.output import emit, harmless_json, screen, warn
from xpviz.cli.remote import gaps_of
from xpviz.cli.server import Server
from xpviz.core.objects.fields import moment
from xpviz.render.printout import ONLY_VISIBLE


def problems(options: Namespace) -> int:
    is_text = options.output == "text"
    limit = 20 if is_text and options.limit is None else options.limit
    with open_api(options) as api:
        # Only a server must filter. Other sources have read just these namespaces.
        namespaces = options.namespace if isinstance(api, Server) else []
        state = api.state() if isinstance(api, Server) else api.get("")
        reply = api.get("problems", category=options.category, limit=limit, namespace=namespaces)
    gaps = gaps_of(state) if isinstance(api, Server) else gaps_in(state)
    if reply.get("limited"):
        gaps = [*gaps, ONLY_VISIBLE]
    for gap in gaps:
        warn(gap)
    if not is_text:
        emit(harmless_json(reply))
        return 0
    from xpviz.features.problems.terminal import problem_lines

    now = (state.get("source") == "file" and moment(state, "as_of")) or time.time()
    is_complete = not (gaps or options.namespace or options.category)
    why = _why_command(options)
    emit(problem_lines(harmless_json(reply), now, is_complete, why, screen().width))
    return 0


def _why_command(options: Namespace) -> str:
    """`xpviz why` with the same source flags. Without them, it would use the current context."""
    single = {
        "--server": options.server,
        "--kubeconfig": options.kubeconfig,
        "--config": options.config,
    }
    repeated = {"--context": options.context, "--cluster": options.cluster, "-f": options.file}
    pairs = [*single.items(), *((flag, each) for flag in repeated for each in repeated[flag])]
    flags = [part for pair in pairs if pair[1] for part in pair] + ["--demo"] * options.demo
    return f"{options.program} {shlex.join(['why', *flags])}"
