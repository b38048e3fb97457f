"""Turns the path or URL that a user typed into a database engine, and into a name that is safe to print."""

import re
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from tracelens.credentials import is_secret_name
from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.masking import Masker
from tracelens.text import one_line

_EXPECTED = "write a SQLite file's path, or a URL such as postgresql://user@host/name"


def database_url(database: str) -> sql.URL:
    """Text that cannot be parsed is never echoed, as there is no telling which part of it is the password."""
    text = database.strip()
    if "://" not in text:
        if not text or (re.match(r"\w[\w+]+:|\w+=.* \w+=|.*:.*@", text) and not Path(text).exists()):
            raise TracelensError(f"the database is not given as a URL or a path; {_EXPECTED}")
        return sql.URL.create("sqlite", database=str(Path(text).expanduser()))
    try:
        url = sql.make_url(text)
    except (sql.exc.ArgumentError, ValueError):
        raise TracelensError(f"the database URL cannot be read; {_EXPECTED}") from None
    backend = url.get_backend_name().lower()
    # A URL is often copied from an application, along with the name of that application's driver.
    if backend == "sqlite":
        return url.set(drivername="sqlite", database=url.database and str(Path(url.database).expanduser()))
    if "@" in f"{url.host}{url.database}":
        raise TracelensError("the database URL has a second @; in a password or a user's name, write it as %40")
    return url.set(drivername="postgresql+psycopg") if backend in ("postgres", "postgresql") else url


def describe_database(database: str) -> str:
    try:
        url = database_url(database)
    except TracelensError:
        return "the database"
    if url.drivername == "sqlite":
        return url.database or ":memory:"
    place = {name: value for name, value in url.query.items() if name in ("host", "port", "dbname", "service")}
    return str(sql.URL.create(url.get_backend_name(), None, None, url.host, url.port, url.database, place))


def open_engine(database: str, **options: Any) -> sql.Engine:
    """Connects to nothing yet. The options are create_engine's."""
    url = database_url(database)
    postgres = url.get_backend_name() == "postgresql"
    if postgres and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": str(limits.CONNECT_SECONDS)})
    try:
        return sql.create_engine(url, **options)
    except ImportError as error:
        cure = "install tracelens with its postgres extra, tracelens[postgres]" if postgres else f"install {error.name}"
        raise TracelensError(f"{describe_database(database)}: its driver is missing; {cure}") from None
    except sql.exc.NoSuchModuleError:
        raise TracelensError(f"'{url.drivername}' is not a known kind of database; {_EXPECTED}") from None
    except (sql.exc.ArgumentError, ValueError) as error:
        raise TracelensError(f"{describe_database(database)}: {database_failure(error, database)}") from None


def database_failure(error: Exception, database: str) -> str:
    """The driver's own cause on one line, without the statement, its parameters or any credential."""
    cause = str(getattr(error, "orig", None) or error).strip() or type(error).__name__
    url = database_url(database)
    secrets = [url.password or "", *(str(value) for name, value in url.query.items() if is_secret_name(name))]
    return one_line(Masker(secrets).text(cause.splitlines()[0]), 240)
