"""The URLs of PostgreSQL and Redis. Errors never quote a URL, because it may hold a password."""

import re
from typing import Any
from urllib.parse import urlsplit

from xpviz.config import variables
from xpviz.errors import UserError

DATABASE, REDIS = "XPVIZ_DATABASE_URL", "XPVIZ_REDIS_URL"

# With these, a lost host is noticed within seconds. The URL can override them.
_DEFAULT_PARAMETERS = {
    "application_name": "xpviz",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_ENCODING_HINT = "Percent-encode any @ / ? # % or space in the password"


def database_parameters() -> dict[str, Any]:
    """libpq's parameters; empty for SQLite."""
    url = _checked(DATABASE, "postgres(ql)?", "postgres://user:password@host:5432/database")
    if not url:
        return {}
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        given = conninfo_to_dict(url)
    except ProgrammingError as error:
        unknown = re.search(r'invalid URI query parameter: "(\w+)"', str(error))
        cause = (
            f"PostgreSQL has no parameter {unknown[1]}"
            if unknown
            else f"not valid. {_ENCODING_HINT}"
        )
        raise UserError(f"{DATABASE}: {cause}") from None
    if not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise UserError(f"{DATABASE}: its port is not a number")
    if not given.get("dbname"):
        raise UserError(f"{DATABASE}: it names no database; add one, as in postgres://host/xpviz")
    return _DEFAULT_PARAMETERS | given


def redis_url() -> str:
    """Empty if there is no Redis."""
    url = _checked(REDIS, "rediss?", "redis://:password@host:6379/0, or rediss:// for TLS")
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and re.fullmatch(r"/?\d*", parts.path)
    except ValueError:
        valid = False
    if not valid:
        raise UserError(f"{REDIS}: expected a host, with an optional port and database number")
    if parts.scheme == "rediss" and "ssl_cert_reqs=" not in parts.query:
        # Without this, Celery accepts any certificate.
        return f"{url}{'&' if parts.query else '?'}ssl_cert_reqs=required"
    return url


def _checked(name: str, scheme: str, example: str) -> str:
    url = variables.text(name).strip()
    if url and not re.match(f"{scheme}://", url):
        raise UserError(f"{name}: expected a URL such as {example}")
    # Part of an unescaped password would be read as the host, and appear in connection errors.
    if re.search(r"[@/?#].*@", url.partition("://")[2]):
        raise UserError(f"{name}: it has an unexpected @. {_ENCODING_HINT}")
    return url
