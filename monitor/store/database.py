"""Open the history for writing: migrations, transactions and the one-writer lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from sqlite_utils import Database, Migrations

from monitor.errors import InputError
from monitor.store.connection import BUSY_SECONDS, MIGRATIONS, pending_migrations


class StateBusyError(InputError):
    """Another process holds the writer's lock."""


def _run_script(script: Path, db: Database) -> None:
    db.executescript(script.read_text(encoding="utf-8"))


_schema = Migrations("monitor")
for _script in MIGRATIONS:
    _schema(name=_script.stem)(partial(_run_script, _script))  # type: ignore[type-var]


@contextmanager
def open_database(path: Path | None) -> Iterator[Database]:
    """A connection for this thread, with the schema up to date. `None` gives one in memory."""
    with closing(sqlite3.connect(path or ":memory:", timeout=BUSY_SECONDS)) as connection:
        behind = pending_migrations(connection, path or Path())
        db = Database(connection, execute_plugins=False)
        db.execute("pragma foreign_keys = on")
        db.execute("pragma journal_size_limit = 8000000")
        if path is not None:
            db.enable_wal()
        if behind:
            _schema.apply(db)
        yield db


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Like `db.atomic()`, but takes the write lock first.

    A transaction that reads before it writes would fail at once if an operator's command had
    written in between; this one waits its turn instead.
    """
    if db.conn.in_transaction:
        with db.atomic():
            yield
        return
    db.conn.execute("begin immediate")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def save_copy(db: Database, path: Path) -> None:
    """Write a consistent copy, which appears under its name only when it is whole."""
    draft = path.with_name(path.name + ".part")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as copy:
        db.conn.backup(copy)
    draft.replace(path)


@contextmanager
def writer_lock(state: Path) -> Iterator[None]:
    """Keep other processes from running a cycle. This process may take the lock again."""
    lock = FileLock(state / "writer.lock", timeout=0, thread_local=False, is_singleton=True)
    try:
        state.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StateBusyError(
            f"Another monitor is writing to {state}. Stop it, or wait for its cycle to end."
        ) from None
    except OSError as error:
        raise InputError(f"state: cannot write to {state}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
