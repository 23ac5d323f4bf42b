"""The event loop of every process that has many connections."""

import asyncio
import sys
from typing import Any

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    # asyncio's own loop fills a 256 KB buffer for each TLS connection, and hundreds are idle.
    from uvloop import new_event_loop

__all__ = ["log_loop_error", "new_event_loop"]


def log_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """uvloop reports a harmless error if a request is cancelled as its TLS handshake ends."""
    error = context.get("exception")
    if not ("transport" in context and str(error).endswith("the handler is closed")):
        loop.default_exception_handler(context)
