"""The record of cycles, and what one cycle leaves for the next."""

import json
from datetime import date, datetime
from importlib.metadata import version
from typing import Any

from monitor.store.connection import Reader, Row, rows, scalar, stamp


def start_run(db: Reader, now: datetime, through: date) -> int:
    cursor = db.execute(
        "insert into runs (started_at, through, status, version) values (?, ?, 'running', ?)",
        [stamp(now), str(through), version("systemic-monitor")],
    )
    return cursor.lastrowid or 0


def finish_run(db: Reader, run_id: int, now: datetime, *, ok: bool) -> None:
    db.execute(
        "update runs set finished_at = ?, status = ? where id = ?",
        [stamp(now), "ok" if ok else "failed", run_id],
    )


def last_run(db: Reader) -> Row | None:
    return next(iter(rows(db, "select * from runs order by id desc limit 1")), None)


def get_mark(db: Reader, *key: str) -> Any:
    value = scalar(db, "select value from marks where key = ?", [json.dumps(key)])
    return None if value is None else json.loads(value)


def set_mark(db: Reader, *key: str, value: Any) -> None:
    db.execute("insert or replace into marks values (?, ?)", [json.dumps(key), json.dumps(value)])
