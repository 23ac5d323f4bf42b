"""Sends messages through Apprise. It is imported only if there are routes, as it takes 25 MB."""

import logging
import re
import threading
from functools import cache
from typing import TYPE_CHECKING, Any

from xpviz.core.objects.words import shortened

if TYPE_CHECKING:
    from apprise import AppriseAsset

    # Django's models are not yet loaded when URLs are checked.
    from xpviz.store.models.alerts import Message

# Apprise waits 4 s for an answer. A slower one would count as a failure, and be sent again.
READ_SECONDS = 20

_STATUS = re.compile(r"\berror=(\d{3})\b")
_WEBHOOKS = {"http": "json", "https": "jsons"}


class _Captured(threading.local):
    lines: list[str] | None = None


_captured = _Captured()


def url_error(url: str) -> str:
    """Why Apprise cannot use a URL, or an empty string. The reason never quotes the URL."""
    if _plugin(url) is not None:
        return ""
    from apprise.manager_plugins import NotificationManager

    scheme = url.partition("://")[0].lower()
    if scheme in _WEBHOOKS:
        return f"Apprise knows no service at this address; for a webhook use {_WEBHOOKS[scheme]}://"
    if "://" in url and scheme in NotificationManager():  # type: ignore[no-untyped-call]
        return f"Apprise cannot use this {scheme}:// URL; a part is missing or malformed"
    return "not a URL of a service that Apprise knows"


class Service:
    """Reuse one instance for a series of messages, so that it can respect the rate limit."""

    def __init__(self, url: str) -> None:
        self._plugin = _plugin(url)
        if not re.search(r"[?&;]rto=", url, re.IGNORECASE):
            self._plugin.socket_read_timeout = READ_SECONDS

    @property
    def timeout(self) -> float:
        """The seconds that one request may take."""
        return float(sum(self._plugin.request_timeout))

    def send(self, message: "Message") -> str:
        """Returns why it failed, without any credentials, or an empty string on success."""
        plugin = self._plugin
        if plugin.secure_protocol == "pagerduty":
            plugin.action, plugin.dedup = "map", f"xpviz-{message.key}"
            plugin.click = message.link if "://" in message.link else None
        body, format = self._body(message)
        lines: list[str] = []
        _captured.lines = lines
        try:
            if plugin.notify(
                title=message.title,
                body=body,
                notify_type=message.type,
                body_format=format,
                overflow="truncate",
            ):
                return ""
        except Exception as error:
            return f"{plugin.service_name} failed with {type(error).__name__}"
        finally:
            _captured.lines = None
        if status := _STATUS.search(" ".join(lines)):
            return f"{plugin.service_name} answered with status {status[1]}"
        return f"{plugin.service_name} could not be reached, or refused the message"

    def _body(self, message: "Message") -> tuple[str, str]:
        from apprise.conversion import text_to_markdown

        plugin = self._plugin
        limit = plugin.body_maxlen - (len(message.title) + 4 if plugin.title_maxlen <= 0 else 0)
        if plugin.resolve_format("text") != "markdown":
            return f"{_truncated(message, limit)}\n{message.link}", "text"
        # Apprise's own conversion would escape the link too, and join the lines.
        lines = map(text_to_markdown, _truncated(message, limit // 2).split("\n"))
        return "\n\n".join([*lines, f"[Open in xpviz]({message.link})"]), "markdown"


def _truncated(message: "Message", limit: int) -> str:
    """The text, shortened so that it and the link fit in `limit` characters."""
    return shortened(message.text, max(limit - len(message.link) - 1, 40))


def _plugin(url: str) -> Any:
    asset = _set_up()
    from apprise import Apprise

    try:
        return Apprise.instantiate(url, asset)
    except Exception:
        return None


@cache
def _set_up() -> "AppriseAsset":
    # These loggers quote URLs, which hold credentials. `send` reads the HTTP status from them.
    for name in ("apprise", "urllib3.connection", "urllib3.connectionpool"):
        logging.getLogger(name).addFilter(_capture)
    from apprise import AppriseAsset

    return AppriseAsset(app_id="xpviz", app_desc="xpviz", image_url_mask="", image_url_logo="")


def _capture(record: logging.LogRecord) -> bool:
    if _captured.lines is None:
        return record.name != "apprise"
    _captured.lines.append(record.getMessage())
    return False
