"""A server's logging: text, or one JSON object per line."""

import logging
import logging.config
import sys
import threading
from typing import Any

from xpviz.config import variables
from xpviz.errors import UserError

log = logging.getLogger("xpviz")
_json_enabled = False


def as_json() -> bool:
    chosen = variables.text("XPVIZ_LOG_FORMAT", "text")
    if chosen.lower() not in ("text", "json"):
        raise UserError(f"XPVIZ_LOG_FORMAT: {chosen!r} is not text or json")
    return chosen.lower() == "json"


def configuration(level: str) -> dict[str, Any]:
    text = {"format": "%(asctime)s %(levelname)s %(message)s"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": {"()": _json_formatter} if as_json() else text},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        # Django would log every 503 as an error with no cause. `server_error` logs real errors.
        "loggers": {"xpviz": {"level": level}, "django.request": {"level": "CRITICAL"}},
    }


def set_up() -> None:
    """Configures logging before Django is loaded. Django later applies the same configuration."""
    global _json_enabled
    if as_json():
        # XPVIZ_LOG_LEVEL is read afterwards, so that an invalid value is reported as JSON too.
        logging.config.dictConfig(configuration("INFO"))
        logging.captureWarnings(True)
        sys.excepthook = lambda *error: log.critical("Stopped by an error", exc_info=error)
        sys.unraisablehook = lambda args: log.error("Ignored an error", exc_info=args.exc_value)
        threading.excepthook = _log_thread_error
        _json_enabled = True
    logging.config.dictConfig(configuration(variables.log_level()))


def say(message: str, error: bool = False) -> None:
    """Prints a line whatever the log level is."""
    if _json_enabled:
        level = logging.ERROR if error else logging.INFO
        log.handle(log.makeRecord(log.name, level, "", 0, message, (), None))
    else:
        print(message, file=sys.stderr)


def forward(output: str) -> None:
    """Prints another program's output, which may be part of a line."""
    if _json_enabled:
        say(output.strip())
    else:
        print(output, end="", file=sys.stderr, flush=True)


def _log_thread_error(args: threading.ExceptHookArgs) -> None:
    if args.exc_type is not SystemExit:
        name = args.thread.name if args.thread else "A thread"
        log.error("%s stopped by an error", name, exc_info=args.exc_value)


def _json_formatter() -> logging.Formatter:
    from pythonjsonlogger.json import JsonFormatter

    class Formatter(JsonFormatter):
        def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
            # Libraries attach requests and task arguments, which may hold credentials.
            kept = ("time", "level", "logger", "message", "traceback")
            return {key: log_data[key] for key in kept if log_data.get(key) is not None}

    names = {"levelname": "level", "name": "logger", "exc_info": "traceback"}
    return Formatter(["levelname", "name", "message"], rename_fields=names, timestamp="time")
