"""Connects to a database in one read-only transaction, and keeps the URL's secrets out of messages."""

import os
import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote
lazy import sqlite3

import sqlalchemy
from sqlalchemy import exc

from cmreport.config.secrets import ENVIRONMENT_REFERENCE
from cmreport.exceptions import CmreportError, ConfigKey, InfrastructureError
from cmreport.readers.database.dialects import DIALECTS, Dialect
from cmreport.utils.concurrency import get_worker_count

CONNECT_TIMEOUT_SECONDS = 10
_DRIVERS_WITH_CONNECT_TIMEOUT = ("psycopg", "psycopg2", "pymysql", "mysqldb", "mysqlconnector", "mariadbconnector")
_PACKAGES_BY_MODULE = {
    "MySQLdb": "mysqlclient",
    "mysql": "mysql-connector-python",
    "psycopg": '".[postgres]" (in the cmreport checkout)',
    "psycopg2": "psycopg2-binary",
    "duckdb_engine": "duckdb-engine",
}
# Connection lost, transaction rolled back, out of resources, lock not available, cancelled, system error.
_TRANSIENT_SQLSTATES = ("08", "40", "53", "55P03", "57", "58")
# Disk full, out of memory, shutdown, table full, lock timeout, deadlock, killed, statement timeout, client errors.
_TRANSIENT_MYSQL_ERRORS = {1021, 1037, 1038, 1053, 1114, 1205, 1213, 1317, 1927, 1969, 3024, *range(2000, 3000)}
_TRANSIENT_SQLITE_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_NOMEM")


class Database:
    """The database that the `sql` section at `key` names."""

    def __init__(self, url_template: str, directory: Path, key: ConfigKey) -> None:
        self.key, self._url_key = key, (*key, "url")
        self._directory, self._secrets = directory.absolute(), set[str]()
        self.url = self._parse_url(url_template)
        self.name = self.url.get_backend_name()
        self.dialect = DIALECTS.get(self.name, Dialect())
        self.path = self._resolve_path()

    def _parse_url(self, template: str) -> sqlalchemy.URL:
        try:
            url = sqlalchemy.make_url(ENVIRONMENT_REFERENCE.sub(self._read_environment, template))
        except exc.ArgumentError, ValueError:
            message = "url is not a SQLAlchemy URL, such as postgresql://user@host/name."
            raise CmreportError("url-invalid", message, key=self._url_key) from None
        parts = [url.password, url.username, url.host, url.port, url.database, *url.query.values()]
        self._secrets |= {str(part) for part in parts if part and str(part) not in template}
        if url.drivername not in ("postgres", "postgresql"):
            return url
        has_only_psycopg2 = find_spec("psycopg2") and not find_spec("psycopg")
        return url.set(drivername="postgresql+psycopg2" if has_only_psycopg2 else "postgresql+psycopg")

    def _read_environment(self, reference: re.Match[str]) -> str:
        name = reference[1]
        if not (value := os.environ.get(name)):
            message = t"the environment variable {name} is not set."
            raise CmreportError("environment-variable-unset", message, key=self._url_key)
        self._secrets.add(value)
        prefix, suffix = reference.string[: reference.start()], reference.string[reference.end() :]
        is_credential = "://" in prefix and ("@" in suffix or prefix.endswith("="))
        return quote(value, safe="") if is_credential else value

    def _resolve_path(self) -> Path | None:
        """Return the file of an embedded database, which its driver would otherwise create."""
        name = self.url.database or ""
        # DuckDB without a file queries Parquet and CSV files, or a service.
        if self.name != "sqlite" and (self.name != "duckdb" or re.match(r"$|:memory:|md:|motherduck:", name)):
            return None
        path = (self._directory / name.removeprefix("file:")).resolve()
        if not path.is_file():
            message = t"there is no database file {self._redact_secrets(name)}. Paths are relative to the config file."
            raise CmreportError("database-file-not-found", message, key=self._url_key)
        return path

    def connect(self) -> sqlalchemy.Connection:
        try:
            connection = self._create_engine().connect()
            for statement in self.dialect.transaction_statements:
                connection.exec_driver_sql(statement)
        except ImportError as error:
            raise self._make_driver_error(error.name or self.url.get_driver_name()) from None
        except (exc.ArgumentError, TypeError, ValueError) as error:  # drivers reject a URL's options as arguments
            if isinstance(error, exc.NoSuchModuleError) and self.name == "duckdb":
                raise self._make_driver_error("duckdb_engine") from None
            message = t"SQLAlchemy cannot use this URL: {self._describe_cause(error)}"
            raise CmreportError("url-invalid", message, key=self._url_key) from None
        except (exc.SQLAlchemyError, OSError) as error:
            message = t"cannot connect to the database: {self._describe_cause(error)}"
            raise InfrastructureError("database-unreachable", message, key=self._url_key) from None
        return connection

    def _create_engine(self) -> sqlalchemy.Engine:
        create_engine, driver = (
            partial(sqlalchemy.create_engine, poolclass=sqlalchemy.NullPool),
            self.url.get_driver_name(),
        )
        timeout = int(str(self.url.query.get("connect_timeout", CONNECT_TIMEOUT_SECONDS)))
        if self.path and self.name == "sqlite":
            return create_engine(self.url, creator=partial(_open_sqlite, self.path))
        if self.name == "duckdb":
            url = self.url.set(database=str(self.path)) if self.path else self.url
            engine = create_engine(url, connect_args={"read_only": bool(self.path)})
            statement = "SET file_search_path = ?"  # for the files that a query names
            sqlalchemy.event.listen(
                engine, "connect", lambda connection, _: connection.execute(statement, [str(self._directory)])
            )
            return engine
        if driver == "pg8000":
            url = self.url.difference_update_query(["connect_timeout"])
            engine = create_engine(url, connect_args={"timeout": timeout})
            # pg8000 applies its only timeout to every query too, and has no public way to clear it.
            sqlalchemy.event.listen(engine, "connect", lambda connection, _: connection._usock.settimeout(None))
            return engine
        has_timeout = self.name in ("postgresql", "mysql", "mariadb") and driver in _DRIVERS_WITH_CONNECT_TIMEOUT
        return create_engine(self.url, connect_args={"connect_timeout": timeout} if has_timeout else {})

    def _make_driver_error(self, module: str) -> InfrastructureError:
        package = _PACKAGES_BY_MODULE.get(module, module)
        message = t"the driver for {self.name} is not installed. Run: pip install {package}"
        return InfrastructureError("driver-not-installed", message)

    def convert_query_error(self, error: exc.SQLAlchemyError) -> CmreportError:
        """Return an InfrastructureError where a retry may succeed, else a CmreportError."""
        cause = self._describe_cause(error)
        if isinstance(error, exc.DBAPIError) and (error.connection_invalidated or self._is_transient_error(error)):
            return InfrastructureError("database-failed", t"the database failed: {cause}", key=self.key)
        return CmreportError("query-rejected", t"the database rejected the query: {cause}", key=self.key)

    def _is_transient_error(self, error: exc.DBAPIError) -> bool:
        detail = next(iter(getattr(error.orig, "args", ())), None)
        match self.name, detail:
            case "sqlite", _:
                return getattr(error.orig, "sqlite_errorname", "").startswith(_TRANSIENT_SQLITE_ERRORS)
            case "mysql" | "mariadb", int():  # its drivers raise OperationalError for an unknown column too
                return detail in _TRANSIENT_MYSQL_ERRORS
            case "postgresql", {"C": str(sqlstate)}:  # pg8000 raises ProgrammingError for every error of the server
                return sqlstate.startswith(_TRANSIENT_SQLSTATES)
        return isinstance(error, exc.OperationalError | exc.InterfaceError)

    def _describe_cause(self, error: Exception) -> str:
        match cause := getattr(error, "orig", None) or error:
            case Exception(args=[{"M": str(message)}]):  # pg8000's fields of a server error
                return self._redact_secrets(message)
        return self._redact_secrets(str(cause).strip().partition("\n")[0])

    def _redact_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text


def _open_sqlite(path: Path) -> Any:
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
    connection.execute(f"PRAGMA threads = {get_worker_count()}")  # GROUP BY sorts, on one thread by default
    return connection
