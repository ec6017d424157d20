"""Opens an MLflow store, and turns its failures into short errors, soon."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from pipeline.job import without_password
from pipeline.portable.errors import TrackingError
from pipeline.startup import environment

_SQLITE = "sqlite:///"
_DATABASES = ("postgresql", "mysql", "mssql")


@contextmanager
def talking_to(uri: str, patient: bool = True) -> Iterator[None]:
    """MLflow alone retries a dead server for four minutes."""
    try:
        with environment(
            MLFLOW_HTTP_REQUEST_MAX_RETRIES="2" if patient else "0",
            MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR="1",
            MLFLOW_HTTP_REQUEST_TIMEOUT="60" if patient else "5",
            MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
            MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
            PGCONNECT_TIMEOUT="5",
        ):
            yield
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, OSError, ImportError) as error:
        message = f"Cannot use the MLflow store at tracking.uri={uri}: {_cause(error)}"
        raise TrackingError(without_password(message)) from None


def connect(uri: str, create: bool = False) -> MlflowClient:
    with talking_to(uri, patient=False):
        if path := sqlite_path(uri):
            uri = f"{_SQLITE}{path}"
            if create:
                _create_sqlite(path)
            elif not path.is_file():
                raise TrackingError(f"There is no MLflow store at {path}. Set tracking.uri.")
            elif not path.stat().st_size:
                raise TrackingError(f"The MLflow store at {path} is empty.")
        if uri.startswith((_SQLITE, *_DATABASES)):
            _probe(uri)
        client = MlflowClient(uri, uri)
        client.search_experiments(max_results=1)
        return client


def sqlite_path(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)).resolve() if uri.startswith(_SQLITE) else None


def _probe(uri: str) -> None:
    """MLflow would retry a database that is down, or is no database, for over a minute."""
    engine = sqlalchemy.create_engine(uri)
    try:
        sqlalchemy.inspect(engine).get_table_names()
    finally:
        engine.dispose()


def _create_sqlite(path: Path) -> None:
    """Build a new store aside, so that neither a second process nor a kill meets half of one."""
    if path.exists():
        return
    from mlflow.store.db.utils import _initialize_tables

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if path.exists():
            return
        partial = Path(f"{path}.partial")
        partial.unlink(missing_ok=True)
        engine = sqlalchemy.create_engine(f"{_SQLITE}{partial}")

        @sqlalchemy.event.listens_for(engine, "connect")
        def skip_the_journal(connection: sqlite3.Connection, _: object) -> None:
            connection.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY;")

        _initialize_tables(engine)
        engine.dispose()
        partial.replace(path)


def _cause(error: BaseException) -> str:
    # The database's own words lie under MLflow's and SQLAlchemy's.
    inner = error.__cause__ if isinstance(error, MlflowException) else error
    text = str(getattr(inner, "orig", None) or error)
    if re.search(r"Max retries exceeded|timed out|timeout exception", text):
        return "the server does not answer."
    return text.strip().split("\n")[0][:300]
