"""Each change of an alert is a row; operators' actions are rows beside them."""

import json
from datetime import datetime

from monitor.store.connection import Reader, Row, rows, scalar, stamp

_KEY = ("id", "date", "system", "rule", "series", "severity", "state", "headline", "detail")


def save_change(db: Reader, change: Row, run_id: int) -> None:
    """Add a change, or bring back one that had been withdrawn."""
    db.execute(
        "insert or replace into alert_changes"
        " values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, null, 1)",
        [
            *(change[name] for name in _KEY),
            *(change[name] for name in ("measured", "built_in", "announced", "late")),
            run_id,
        ],
    )


def reword_change(db: Reader, old: Row, new: Row, run_id: int) -> None:
    """Give a change the figures of revised readings, and keep the words first published."""
    earlier = old | {"id": f"{old['id']}.{old['version']}", "withdrawn_in": run_id}
    marks = ", ".join(f":{name}" for name in earlier)
    db.execute(f"insert or replace into alert_changes values ({marks})", earlier)
    db.execute(
        "update alert_changes set headline = :headline, detail = :detail, measured = :measured,"
        " version = version + 1, run_id = :run_id where id = :id",
        new | {"run_id": run_id},
    )


def withdraw_change(db: Reader, change_id: str, run_id: int) -> None:
    db.execute("update alert_changes set withdrawn_in = ? where id = ?", [run_id, change_id])


def mark_announced(db: Reader, change_id: str) -> None:
    db.execute("update alert_changes set announced = 1 where id = ?", [change_id])


def changes_of(db: Reader, system: str, rule: str) -> list[Row]:
    """The changes that stand, oldest first."""
    return rows(
        db,
        "select * from alert_changes where system = ? and rule = ? and withdrawn_in is null"
        " order by date, rowid",
        [system, rule],
    )


def open_alerts(db: Reader) -> list[Row]:
    """Everything that is firing, most severe first."""
    return rows(
        db,
        "select c.*, o.acknowledged from open_alerts o join alert_changes c using (id)"
        " order by c.severity = 'critical' desc, c.severity = 'warning' desc, c.built_in,"
        " c.date desc, c.system, c.rule, c.series",
    )


def recent_changes(db: Reader, limit: int) -> list[Row]:
    sql = "select * from alerts order by date desc, sequence desc limit ?"
    return rows(db, sql, [limit])


def count_changes(db: Reader) -> int:
    return int(scalar(db, "select coalesce(max(rowid), 0) from alert_changes"))


def figures(change: Row) -> dict[str, float]:
    return dict(json.loads(change["measured"]))


def record_action(
    db: Reader,
    action: str,
    who: str,
    why: str,
    now: datetime,
    *,
    target: str | None = None,
    rule: str | None = None,
    system: str | None = None,
    until: datetime | None = None,
) -> None:
    db.execute(
        "insert into operator_actions values (null, ?, ?, ?, ?, ?, ?, ?, ?)",
        [action, target, rule, system, until and stamp(until), who, why, stamp(now)],
    )


def active_silences(db: Reader, now: datetime) -> list[Row]:
    """A later silence of the same rule and system replaces an earlier one."""
    return rows(
        db,
        "select rule, system, until, who, why from operator_actions where until > ? and id in"
        " (select max(id) from operator_actions where action = 'silence' group by rule, system)",
        [stamp(now)],
    )
