"""Runs a kubeconfig's exec plugin. The `kubernetes` library would hide its standard error."""

import atexit
import codecs
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import IO

from xpviz.config import logs
from xpviz.core.objects.fields import Manifest, mapping, mappings, text
from xpviz.errors import UserError

# Output is held back this long, so that a quick failure is shown once, in the error message.
HOLD_SECONDS = 0.5
MAX_QUOTE_LENGTH = 1000
_EXTENSION = "client.authentication.k8s.io/exec"
# From Linux's prctl.h.
_PR_SET_PDEATHSIG = 1

_running: set[subprocess.Popen[bytes]] = set()


@atexit.register
def end_plugins() -> None:
    """A plugin that still waits for a login must end when xpviz ends."""
    for process in list(_running):
        process.terminate()


def run_plugin(config: Manifest, cluster: Manifest, folder: str) -> Manifest:
    """Returns the status of the plugin's ExecCredential. `folder` holds the kubeconfig."""
    command, mode = text(config, "command"), text(config, "interactiveMode")
    failed = f"the exec plugin {command} failed"
    interactive = mode != "Never" and bool(sys.stdin) and sys.stdin.isatty()
    if mode == "Always" and not interactive:
        raise UserError(f"{failed}: it needs a terminal, as its interactiveMode is Always")
    env = os.environ | {each["name"]: str(each["value"]) for each in mappings(config, "env")}
    env["KUBERNETES_EXEC_INFO"] = _request(config, cluster, interactive)
    try:
        process = subprocess.Popen(
            [command, *map(str, config.get("args") or ())],
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=env,
            # Windows finds `.cmd` files only through its shell.
            shell=sys.platform == "win32",
            preexec_fn=_end_with_parent(),
        )
    except OSError as error:
        hint = " ".join(text(config, "installHint").split())
        raise UserError(f"{failed}: {error.strerror}. {hint}".strip()) from error
    assert process.stdout
    assert process.stderr
    _running.add(process)
    relay = _StderrRelay(process.stderr)
    with process.stdout:
        reply = process.stdout.read()
    status = process.wait()
    _running.discard(process)
    stderr = relay.finish(print_held=not status)
    if status:
        raise UserError(f"{failed}: {stderr or f'it exited with {status}'}")
    try:
        credential = mapping(json.loads(reply), "status")
    except ValueError:
        credential = {}
    has_certificate = text(credential, "clientCertificateData") and text(
        credential, "clientKeyData"
    )
    if not (text(credential, "token") or has_certificate):
        raise UserError(f"{failed}: it printed no ExecCredential with a token or a certificate")
    return credential


def _end_with_parent() -> Callable[[], object] | None:
    """Asks Linux to end the plugin if xpviz is killed, when `end_plugins` cannot run."""
    if sys.platform != "linux":
        return None
    import ctypes

    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM)


def _request(config: Manifest, cluster: Manifest, interactive: bool) -> str:
    spec: Manifest = {"interactive": interactive}
    if config.get("provideClusterInfo"):
        own = [each for each in mappings(cluster, "extensions") if each.get("name") == _EXTENSION]
        spec["cluster"] = cluster | ({"config": own[0].get("extension")} if own else {})
    request = {"apiVersion": text(config, "apiVersion"), "kind": "ExecCredential", "spec": spec}
    return json.dumps(request, default=str)


class _StderrRelay:
    """Passes on a plugin's standard error, where a login prints its address and its code."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._tail = self._held = ""
        self._holding = True
        self._lock = threading.Lock()
        self._timer = threading.Timer(HOLD_SECONDS, self._release)
        self._timer.daemon = True
        self._reader = threading.Thread(target=self._read, args=[stream], daemon=True)
        self._reader.start()

    def finish(self, print_held: bool) -> str:
        """Returns the end of the plugin's output, on one line."""
        # A browser that the plugin opened may keep the stream open.
        self._reader.join(HOLD_SECONDS / 2)
        self._timer.cancel()
        if print_held:
            self._release()
        return " ".join(self._tail.split())

    def _read(self, stream: IO[bytes]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with stream:
            # A prompt has no line break, so this does not read by lines.
            while chunk := os.read(stream.fileno(), 4096):
                output = decoder.decode(chunk)
                with self._lock:
                    self._tail = (self._tail + output)[-MAX_QUOTE_LENGTH:]
                    self._held += output
                if not self._holding:
                    self._release()
                elif self._timer.ident is None:
                    self._timer.start()

    def _release(self) -> None:
        with self._lock:
            output, self._held, self._holding = self._held, "", False
            if output:
                logs.forward(output)
