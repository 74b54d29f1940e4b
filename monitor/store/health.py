"""What the health check and the metrics read."""

from monitor.store.connection import Reader, Row, rows


def cycle_record(db: Reader) -> Row:
    """When the first cycle, the last finished and the last good one started, and those since."""
    return rows(
        db,
        "with last as (select * from runs where status != 'running' order by id desc limit 1)"
        " select (select started_at from runs order by id limit 1) as first,"
        " (select started_at from last) as finished, (select status from last) as status,"
        " (select started_at from runs where status = 'ok' order by id desc limit 1) as succeeded,"
        " (select count(*) from runs where id > coalesce((select id from last), 0)) as unfinished",
    )[0]


def latest_reading(db: Reader, system: str) -> Row | None:
    found = rows(db, "select * from indices where system = ? order by date desc limit 1", [system])
    return found[0] if found else None
