"""Reading and checking environment variables, and the settings that every command shares."""

import ipaddress
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import durationpy

from xpviz.errors import UserError

if TYPE_CHECKING:
    from xpviz.core.graph.reader import Thresholds

_PUBLIC_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?)(?P<path>(/[\w~-][\w.~-]*)*)",
    re.ASCII | re.IGNORECASE,
)
# With one of these as the prefix, xpviz could not know whether the proxy had removed it.
_OWN_PATHS = ("/api/", "/auth/", "/c/", "/static/")


def text(name: str, default: str = "") -> str:
    """An empty variable counts as not set."""
    return os.environ.get(name) or default


def number(name: str, default: int, allowed: range, expected: str) -> int:
    value = text(name)
    if value and not (value.isdecimal() and int(value) in allowed):
        raise UserError(f"{name}: {value!r} is not {expected}")
    return int(value or default)


def parse_duration(value: str, name: str) -> float:
    """Seconds, from `90`, `90s`, `10m`, `1h30m` or `30d`."""
    with suppress(durationpy.DurationError):
        duration = durationpy.from_str(f"{value}s" if value.isdecimal() else value)
        if (seconds := float(duration.total_seconds())) >= 0:
            return seconds
    raise UserError(f"{name}: {value!r} is not a duration such as 90s, 10m or 1h30m")


def duration_setting(name: str, default: float) -> float:
    value = text(name)
    return parse_duration(value, name) if value else default


def list_setting(name: str) -> list[str]:
    """Values separated by commas."""
    return [item for part in text(name).split(",") if (item := part.strip())]


def switch_setting(name: str) -> bool:
    value = text(name)
    if value.lower() not in ("", "true", "false", "1", "0"):
        raise UserError(f"{name}: {value!r} is not true or false")
    return value.lower() in ("true", "1")


def choice_setting(name: str, choices: list[str]) -> str:
    """The first choice is the default."""
    value = text(name, choices[0])
    if value not in choices:
        raise UserError(f"{name}: {value!r} is not {', '.join(choices[:-1])} or {choices[-1]}")
    return value


def networks_setting(name: str) -> list[str]:
    """Addresses and CIDR ranges, separated by commas."""
    try:
        return [str(ipaddress.ip_network(item)) for item in list_setting(name)]
    except ValueError as error:
        raise UserError(f"{name}: {error}. Write addresses or ranges, as in 10.0.4.0/24") from error


def header_setting(name: str) -> str:
    value = text(name).strip()
    if not re.fullmatch(r"[A-Za-z0-9_-]*", value):
        raise UserError(f"{name}: {value!r} is not the name of one HTTP header")
    return value


def hosts_setting(name: str) -> list[str]:
    """Patterns as in Django's ALLOWED_HOSTS, separated by commas."""
    hosts = list_setting(name)
    for host in hosts:
        if not re.fullmatch(r"[a-z0-9.-]+|\[[0-9a-f:]+\]|\*", host.lower()):
            raise UserError(
                f"{name}: {host!r} is not a host name without scheme or port, "
                "as in xpviz.example.org, or .example.org for a whole domain"
            )
    return hosts


def owner_labels() -> list[str]:
    """The label keys that can name a root's owner. The first one present on a root is used."""
    keys = list_setting("XPVIZ_OWNER_LABEL") or ["owner", "team"]
    for key in keys:
        if not re.fullmatch(r"([a-z0-9.-]+/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", key, re.ASCII):
            raise UserError(
                f"XPVIZ_OWNER_LABEL: {key!r} is not a label's key, such as example.org/team"
            )
    return keys


def thresholds() -> "Thresholds":
    # Imported here, because it loads networkx.
    from xpviz.core.graph.reader import Thresholds

    defaults = Thresholds()
    return Thresholds(
        not_reconciled=duration_setting("XPVIZ_NOT_RECONCILED_AFTER", defaults.not_reconciled),
        stuck=duration_setting("XPVIZ_STUCK_AFTER", defaults.stuck),
        stuck_is_set=bool(text("XPVIZ_STUCK_AFTER")),
    )


def assets() -> Path:
    """The folder with static/ and templates/: a wheel carries them inside the package."""
    package = Path(__file__).resolve().parents[1]
    return package / "assets" if (package / "assets").is_dir() else package.parent


def data_dir() -> Path:
    """The data directory. If it is missing, it is created so that only its owner can read it."""
    from platformdirs import user_data_path

    path = Path(text("XPVIZ_DATA_DIR") or user_data_path("xpviz")).expanduser()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{path}: cannot create the data directory: {error.strerror}") from error
    return path


def secret_key() -> str:
    """Stored digests of redacted values depend on this key, so it must survive a restart."""
    if key := text("XPVIZ_SECRET_KEY"):
        return key
    path = data_dir() / "secret-key"
    try:
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text().strip()
    except OSError as error:
        raise UserError(f"{path}: cannot store the secret key: {error.strerror}") from error


def temporary_key() -> str:
    """A temporary key, for a command that stores nothing. It is never written to disk."""
    return text("XPVIZ_SECRET_KEY") or secrets.token_urlsafe(48)


def public_url() -> str:
    """The URL as a browser would write it, with no trailing slash. Empty if it is not set."""
    url = text("XPVIZ_PUBLIC_URL").rstrip("/")
    if not url:
        return ""
    if not (parts := _PUBLIC_URL.fullmatch(url)) or not _has_valid_port(url):
        raise UserError(
            f"XPVIZ_PUBLIC_URL: {url!r} is not a scheme, host and optional path, "
            "as in https://xpviz.example.org or https://example.org/xpviz"
        )
    scheme, path = parts["scheme"].lower(), parts["path"]
    if f"{path}/".startswith(_OWN_PATHS):
        raise UserError(f"XPVIZ_PUBLIC_URL: xpviz uses the path {path} itself. Choose another.")
    host = parts["host"].lower().removesuffix(":443" if scheme == "https" else ":80")
    return f"{scheme}://{host}{path}"


def _has_valid_port(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False


def log_level() -> str:
    level = text("XPVIZ_LOG_LEVEL", "info")
    if level.lower() not in ("debug", "info", "warning", "error"):
        raise UserError(f"XPVIZ_LOG_LEVEL: {level!r} is not debug, info, warning or error")
    return level.upper()
