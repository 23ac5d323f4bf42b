"""Setting up Django, and waiting for the database and Redis."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

import django
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from xpviz.config import logs, variables
from xpviz.config.backend_urls import DATABASE, REDIS
from xpviz.errors import UserError
from xpviz.store.database import damage, space

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
# The time for checking the SQLite file at start. `keep_checking` later checks all of it.
CHECK_SECONDS = 0.5
# Errors that waiting cannot fix. libpq gives no error code for a failed connection.
_PERMANENT_ERRORS = re.compile(
    r"authentication failed|no password supplied|does not exist|invalid \w+ value|no pg_hba"
    r"|certificate|does not support SSL"
)


def require_shared(role: str) -> None:
    needed = (DATABASE, REDIS, "XPVIZ_SECRET_KEY")
    if missing := [name for name in needed if not variables.text(name).strip()]:
        raise UserError(
            f"`xpviz {role}` shares PostgreSQL, Redis and a secret key with the other roles. "
            f"Set {', '.join(missing)}, or run everything with `xpviz serve`."
        )


def set_up_django(role: str) -> None:
    os.environ["XPVIZ_ROLE"] = role
    os.environ["DJANGO_SETTINGS_MODULE"] = "xpviz.config.settings"
    django.setup()


def on_postgresql() -> bool:
    return connection.vendor == "postgresql"


def are_remote() -> bool:
    return on_postgresql() or bool(settings.REDIS_URL)


def prepare(recover: bool = False) -> None:
    """Returns once the backends answer and the tables are up to date."""
    if on_postgresql():
        _wait_for("PostgreSQL", _migrate_postgresql)
    else:
        _prepare_sqlite(recover)
    if settings.REDIS_URL:
        _wait_for("Redis", _ping_redis)


def keep_checking(stack: ExitStack) -> None:
    if not on_postgresql():
        stack.callback((stopping := threading.Event()).set)
        threading.Thread(target=damage.keep_checking, args=[stopping], daemon=True).start()


def _prepare_sqlite(recover: bool) -> None:
    from xpviz.store.database.schema import migrate

    file = damage.sqlite_file()
    if sign := damage.check() if recover else damage.check(CHECK_SECONDS):
        if not recover:
            raise UserError(f"{file}: {damage.explain(sign)}.")
        from xpviz.store.database import recovery

        logs.say(f"{file} is damaged ({sign}). Recovering it.")
        logs.say(recovery.recover())
    try:
        migrate()
        space.vacuum(watching=False)
    except DatabaseError as error:
        raise UserError(f"{file}: {_describe(error)}") from error


def _describe(error: Exception) -> str:
    sign = damage.reported_by(error)
    return f"{damage.explain(sign)}." if sign else str(error).partition("\n")[0]


def _wait_for(name: str, attempt: Callable[[], str]) -> None:
    reported = ""
    while error := attempt():
        if error != reported:
            log.warning("Waiting for %s: %s", name, reported := error)
        time.sleep(RETRY_SECONDS)


def _migrate_postgresql() -> str:
    import psycopg
    from django.db.migrations.exceptions import MigrationSchemaMissing

    from xpviz.store.database.schema import migrate

    try:
        migrate()
    except (django.db.OperationalError, psycopg.OperationalError) as error:
        if not _PERMANENT_ERRORS.search(message := str(error).partition("\n")[0]):
            return message
        raise UserError(f"{DATABASE}: {message}") from error
    except (DatabaseError, MigrationSchemaMissing) as error:
        raise UserError(f"{DATABASE}: {_describe(error)}") from error
    finally:
        connection.close()
    return ""


def _ping_redis() -> str:
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=5, retry=None) as client:
            client.ping()
    except (redis.AuthenticationError, redis.ResponseError, TypeError, ValueError) as error:
        raise UserError(f"{REDIS}: {error}") from error
    except redis.RedisError as error:
        return str(error)
    return ""
