"""The commands whose text a server writes, with the same code as a direct read.

Only a few small modules are imported here, which is what makes `why --server` quick.
"""

import re
import sys
import time
from argparse import Namespace
from typing import NamedTuple

from xpviz.cli.api import gaps_in
from xpviz.cli.arguments import POLL_SECONDS
from xpviz.cli.output import harmless, screen, show, warn
from xpviz.cli.server import Server, ServerError
from xpviz.core.objects.fields import (
    Manifest,
    format_time,
    number,
    parse_time,
    sequence,
    string_map,
    strings,
    text,
)
from xpviz.core.objects.words import listed
from xpviz.errors import UserError
from xpviz.render.printout import Printout

# For each command, the options that the server is given.
SENT = {
    "why": ("target", "namespace", "at", "program"),
    "trace": ("target", "namespace", "at", "watch"),
    "revisions": ("composition", "namespace", "program"),
    "diff": ("old", "new", "program"),
    "upgrade-check": ("namespace", "allow_incomplete"),
}
# Any other style could be a link, which is an escape sequence with the server's text in it.
_STYLE = re.compile(r"(?:(?:bold|dim|reverse|red|green|yellow|blue|magenta|cyan) ?){1,3}")


class Answer(NamedTuple):
    """`web.printed.Printed` describes the fields."""

    printout: Printout
    warnings: list[str]
    status: int
    error: str
    waiting: str
    states: dict[str, str]


def run(options: Namespace, server: Server) -> int:
    return finish(_wait(options, server) if vars(options).get("wait") else ask(options, server))


def finish(answer: Answer) -> int:
    for warning in answer.warnings:
        warn(warning)
    show(answer.printout)
    sys.stdout.flush()
    if answer.error:
        raise UserError(answer.error)
    return answer.status


def ask(options: Namespace, server: Server) -> Answer:
    sent = {name: getattr(options, name) for name in SENT[options.command]}
    sent |= screen()._asdict() if options.command == "why" else {}
    sent["at"] = moment_of(sent.get("at"), "--at")
    # The present state of the server says nothing about a past moment.
    gaps = [] if sent["at"] else gaps_of(server.state())
    get = server.get if options.command == "why" or sent.get("watch") else server.get_large
    try:
        answer = answer_in(get(f"commands/{options.command}", output=options.output, **sent))
    except ServerError as error:
        if error.status == 404 and gaps:
            # The object may exist after all.
            raise ServerError(f"{str(error).rstrip('.')}, but {'; '.join(gaps)}", 404) from error
        raise
    return answer._replace(warnings=[*gaps, *answer.warnings])


def answer_in(reply: Manifest) -> Answer:
    if not isinstance(reply.get("text"), str) or reply.get("status") not in (0, 1):
        raise UserError("the server did not answer as xpviz does")
    shown = harmless(reply["text"])
    styles = filter(_is_style, sequence(reply, "styles") if shown == reply["text"] else ())
    return Answer(
        Printout(shown, list(map(tuple, styles))),
        list(strings(reply, "warnings")),
        number(reply, "status"),
        text(reply, "error"),
        harmless(text(reply, "waiting")),
        {harmless(id): harmless(state) for id, state in string_map(reply, "states").items()},
    )


def gaps_of(state: Manifest) -> list[str]:
    """Why a server's answers may be out of date or incomplete."""
    only = [f"the server reads only {listed(n)}"] if (n := strings(state, "namespaces")) else []
    return [*gaps_in(state), *only]


def moment_of(given: str | None, flag: str) -> str:
    """An RFC 3339 time, from one or from a duration such as `10m`, which means that long ago."""
    if not given or parse_time(given):
        return given or ""
    from xpviz.config import variables

    try:
        return format_time(max(time.time() - variables.parse_duration(given, flag), 1)) or ""
    except (UserError, OverflowError):
        example = "a time such as 2026-01-31T09:30:00Z, or an age such as 10m"
        raise UserError(f"{flag} takes {example}, and not {given!r}") from None


def _is_style(entry: object) -> bool:
    match entry:
        case [int(), int(), str(style)]:
            return bool(_STYLE.fullmatch(style))
    return False


def _wait(options: Namespace, server: Server) -> Answer:
    from xpviz.config import variables

    if options.at:
        raise UserError("--wait cannot be used with --at: the past never changes")
    deadline = time.monotonic() + variables.parse_duration(options.wait, "--wait")
    # A wrong address, token or cluster fails now. After this, the server may only be restarting.
    server.state()
    printed = ""
    while True:
        last_round = time.monotonic() >= deadline
        try:
            answer = ask(options, server)
        except ServerError as error:
            if last_round or not (error.is_outage or error.status == 404):
                raise
            reason = harmless(str(error))
        else:
            if last_round or not answer.waiting:
                return answer
            reason = answer.waiting
        if reason != printed:
            print(f"Waiting: {(printed := reason)}", file=sys.stderr)
        time.sleep(max(0, min(POLL_SECONDS, deadline - time.monotonic())))
