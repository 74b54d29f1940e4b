"""Read the current readings of a system."""

import json

import pandas as pd

from monitor.settings.rules import INDEX_MEASURES, SERIES_MEASURES
from monitor.store.connection import Reader, Row, rows, scalar

_CURRENT = "r.system = :system and r.replaced_in is null"


def latest_date(db: Reader, system: str) -> str:
    """The date of the last reading, or "" if there is none."""
    return (
        scalar(db, f"select max(date) from readings r where {_CURRENT}", {"system": system}) or ""
    )


def reading_on(db: Reader, system: str, day: str) -> Row:
    sql = f"select * from readings r where {_CURRENT} and date = :day"
    return rows(db, sql, {"system": system, "day": day})[0]


def members_of(db: Reader, reading_id: int) -> list[Row]:
    """A reading's members by position, each with `label`, its title or else its name."""
    return rows(
        db,
        "select m.*, coalesce(t.title, m.series) as label, t.group_name from member_readings m"
        " join readings r on r.id = m.reading_id"
        " left join tracked_series t on t.system = r.system and t.name = m.series"
        " where m.reading_id = ? order by position",
        [reading_id],
    )


def reading_days(
    db: Reader, system: str, after: str = "", look_back: int | None = None
) -> pd.Series:
    """`provisional` by ISO date, for the readings after a date and `look_back` more before them."""
    since = None
    if look_back is not None:
        since = scalar(
            db,
            f"select date from readings r where {_CURRENT} and date <= :after"
            " order by date desc limit 1 offset :skip",
            {"system": system, "after": after, "skip": look_back},
        )
    cursor = db.execute(
        f"select date, provisional from readings r where {_CURRENT} and date > :since"
        " order by date",
        {"system": system, "since": since or ""},
    )
    return pd.Series(dict(cursor), dtype=bool)


def measure_history(
    db: Reader, system: str, measure: str, *, per_member: bool, since: str = ""
) -> pd.DataFrame:
    """Any stored measure by ISO date: a column per member, or for the system one named ""."""
    where = f"where {_CURRENT} and r.date >= :since"
    details = "readings r cross join reading_details d on d.reading_id = r.id"
    members = "cross join member_readings m on m.reading_id = r.id"
    scores = "scores where system = :system and date >= :since"
    if measure == "probability":
        sql = f"select date, '', probability from {scores}"
    elif measure == "warning_margin":
        sql = f"select date, '', probability - threshold from {scores} and month_end"
    elif measure in INDEX_MEASURES:
        sql = f"select date, '', {measure} from readings r {where}"
    elif measure in SERIES_MEASURES:
        sql = f"select date, series, {measure} from readings r {members} {where}"
    elif per_member:
        sql = (
            f"select date, series, cell.value from {details}"
            f" cross join json_each(d.members, :path) cell"
            f" {members} and m.position = cell.key {where}"
        )
    else:
        sql = f"select date, '', json_extract(d.system, :path) from {details} {where}"
    found = db.execute(sql, {"system": system, "since": since, "path": f"$.{json.dumps(measure)}"})
    table = pd.DataFrame(found.fetchall(), columns=["date", "series", "value"])
    return table.pivot(index="date", columns="series", values="value").astype(float)
