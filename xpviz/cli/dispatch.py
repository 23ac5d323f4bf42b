"""Runs the command that the arguments name, and returns its exit status.

Nothing slow is imported before the arguments are parsed, so `--help` and usage errors are quick.
Each command then imports only what it uses.
"""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module

from xpviz.cli.arguments import parse
from xpviz.errors import UserError

ERROR = 2
# Each command is the function of the same name in its module.
SERVERS = {
    "serve": "xpviz.server.serve",
    "web": "xpviz.server.roles",
    "watch": "xpviz.server.roles",
    "worker": "xpviz.server.roles",
    "mcp": "xpviz.server.mcp",
}
ONE_SHOT = {
    "trace": "xpviz.features.trees.command",
    "why": "xpviz.features.trees.command",
    "get": "xpviz.features.resources.command",
    "problems": "xpviz.features.problems.command",
    "timeline": "xpviz.features.history.command",
    "snapshot": "xpviz.features.snapshot.command",
    "revisions": "xpviz.features.compositions.command",
    "diff": "xpviz.features.compositions.command",
    "upgrade-check": "xpviz.features.upgrade.command",
    "impact": "xpviz.features.impact.command",
}


def dispatch(argv: Sequence[str] | None) -> int:
    options = parse(argv)
    postpone_garbage_collection()
    try:
        return _run_server(options) if options.command in SERVERS else _run_once(options)
    except UserError as error:
        from xpviz.config import logs
        from xpviz.core.redaction.readable import printable

        logs.say(f"xpviz: {printable(str(error))}", error=True)
        return ERROR
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. The flush at exit would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    finally:
        # Without this, Python searches every object for garbage as it exits.
        gc.freeze()


def postpone_garbage_collection() -> None:
    """Imports and lists make many objects and few cycles, so collecting would only take time."""
    gc.set_threshold(1_000_000, 20, 20)


def _run_once(options: Namespace) -> int:
    name, server = options.command, None
    if name == "completion":
        return int(import_module("xpviz.cli.completion").completion(options))
    if "server" in options and (options.server or os.environ.get("XPVIZ_SERVER")):
        server = import_module("xpviz.cli.server").server_of(options)
    watches = vars(options).get("watch")
    if server and name in (remote := import_module("xpviz.cli.remote")).SENT and not watches:
        return int(remote.run(options, server))
    if vars(options).get("at") and not server:
        raise UserError("--at needs --server, because only a running xpviz has history")
    if not (options.demo or options.file or server or name == "timeline"):
        _prepare_connection(options)
    load_configuration(options)
    module = import_module("xpviz.features.trees.watch" if watches else ONE_SHOT[name])
    gc.freeze()
    result = getattr(module, name.replace("-", "_"))(options)
    status: int = result if isinstance(result, int) else import_module("asyncio").run(result)
    sys.stdout.flush()
    return status


def _prepare_connection(options: Namespace) -> None:
    """Starts to load the credentials, so that an exec plugin runs while the command is imported."""
    from xpviz.sources.cluster.credentials import find_credential_source, import_aiohttp

    import_aiohttp()
    # With these options, the context is not known yet.
    if not (options.config or options.cluster or len(options.context) > 1):
        # The command reports the error, after it has checked its own arguments.
        with suppress(UserError):
            find_credential_source(options.kubeconfig, next(iter(options.context), None)).preload()


def _run_server(options: Namespace) -> int:
    with ExitStack() as starting:
        if options.command == "serve":
            import_module("xpviz.server.watcher_main").spawn_early(starting)
        import_module("xpviz.config.logs").set_up()
        load_configuration(options)
        command = getattr(import_module(SERVERS[options.command]), options.command)
        import_module("xpviz.server.listening").allow_many_connections()
        # uvicorn raises the signal again after it has shut down, and the clean-up must still run.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            command(options, stack)
    return 0


def load_configuration(options: Namespace) -> None:
    """Puts the `--config` file, or else the demo's, into effect for this process."""
    from xpviz.config import configuration

    demo = os.path.join(os.path.dirname(__file__), os.pardir, "sources", "demo", "config.yaml")
    if path := options.config or (options.demo and demo):
        from xpviz.config import file

        configuration.use(file.load(path))
    else:
        configuration.use(configuration.Configuration())
