"""What a briefing reads: the history up to a date, as it stands now or as it once stood."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd

from monitor.store.connection import Reader, Row, rows, scalar

_STOOD = "{0}.run_id <= :run and ({0}.{1} is null or {0}.{1} > :run)"
_READINGS = f"r.system = :system and r.date <= :day and {_STOOD.format('r', 'replaced_in')}"


@dataclass(frozen=True)
class Edition:
    """One system up to `day`, as stored at the end of `run`. The monitor's own system is ""."""

    db: Reader
    system: str
    day: str
    run: int
    through: str
    """The last date whose alerts count. It is later than `day` only when no reading followed,
    which is just when prices have stopped, and the briefing must say so."""
    is_newest: bool

    def _keys(self, **more: object) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("system", "day", "run", "through")} | more

    def readings(self) -> pd.DataFrame:
        """Indexed by ISO date."""
        numbers = ["snri", "level", "ratio", "percentile", "baseline", "link"]
        columns = ["date", "id", "fit_id", "provisional", *numbers]
        sql = f"select {', '.join(columns)} from readings r where {_READINGS} order by date"
        table = pd.DataFrame(self.db.execute(sql, self._keys()).fetchall(), columns=columns)
        return table.astype(dict.fromkeys(numbers, float)).set_index("date")

    def system_measures(self, names: Sequence[str]) -> pd.DataFrame:
        """Cross-checks and network measures by ISO date."""
        paths = {f"p{at}": f"$.{json.dumps(name)}" for at, name in enumerate(names)}
        picked = "".join(f", json_extract(d.system, :{key})" for key in paths)
        found = self.db.execute(
            f"select date{picked} from readings r cross join reading_details d"
            f" on d.reading_id = r.id where {_READINGS} order by date",
            self._keys(**paths),
        )
        table = pd.DataFrame(found.fetchall(), columns=["date", *names])
        return table.set_index("date").astype(float)

    def member_history(self, since: str) -> pd.DataFrame:
        """A row for each member and date."""
        columns = ["date", "series", "evar", "teres", "log_return"]
        found = self.db.execute(
            f"select {', '.join(columns)} from readings r cross join member_readings m"
            f" on m.reading_id = r.id where {_READINGS} and date >= :since",
            self._keys(since=since),
        )
        return pd.DataFrame(found.fetchall(), columns=columns).astype({"log_return": float})

    def alert_changes(self) -> list[Row]:
        """Oldest first."""
        return rows(
            self.db,
            "select date, system, rule, series, severity, state, headline, detail, built_in"
            " from alert_changes a where system = :system and date <= :through"
            f" and {_STOOD.format('a', 'withdrawn_in')} order by date, rowid",
            self._keys(),
        )

    def findings(self, days: int) -> list[Row]:
        """What was known about the last `days` of data, newest first."""
        return rows(
            self.db,
            "select series, date, kind, text from findings, runs"
            " where runs.id = :run and system = :system and date > :since and date <= :through"
            " and found_on <= runs.through and (cleared_on is null or cleared_on > runs.through)"
            " order by date desc, series",
            self._keys(since=str(date.fromisoformat(self.day) - timedelta(days))),
        )

    def series(self) -> list[Row]:
        """Each watched series that had prices by then, with the date of its last close."""
        known = "series_id = t.id and date <= :day and run_id <= :run"
        return rows(
            self.db,
            "select * from (select name, coalesce(title, name) as label, status, max("
            f" coalesce((select max(date) from closes where {known}), ''),"
            f" coalesce((select max(date) from close_revisions where {known}), '')"
            ") as last_close from tracked_series t where system = :system and status != '')"
            " where last_close != '' order by name",
            self._keys(),
        )


def editions(
    db: Reader, systems: Sequence[str], day: str, *, as_published: bool
) -> dict[str, Edition]:
    """An edition for each system and for "". As published, each ends with the run that first
    stored its reading of `day`; one without such a reading ends with the earliest of the others.
    """
    last = scalar(db, "select max(id) from runs")
    sql = "select run_id from readings where system = ? and date = ? and version = 1"
    first = {name: scalar(db, sql, [name, day]) for name in systems} if as_published else {}
    earliest = min(filter(None, first.values()), default=last)
    runs = {name: first.get(name) or earliest for name in ("", *systems)}
    later = (
        "select 1 from readings r where system = :system and date > :day"
        f" and {_STOOD.format('r', 'replaced_in')} limit 1"
    )
    newest = not any(
        scalar(db, later, {"system": name, "day": day, "run": runs[name]}) for name in systems
    )
    checked = dict(db.execute("select id, through from runs")) if newest else {}
    return {
        name: Edition(db, name, day, run, max(day, checked.get(run, day)), newest and run == last)
        for name, run in runs.items()
    }


def nearest_dates(
    db: Reader, systems: Sequence[str], day: str, *, as_published: bool
) -> tuple[str | None, str | None]:
    """The last date with a reading on or before `day`, and the first after it."""
    before, after = db.execute(
        "select max(iif(date <= ?1, date, null)), min(iif(date > ?1, date, null)) from readings"
        " where system in (select value from json_each(?2)) and (?3 or replaced_in is null)",
        [day, json.dumps(list(systems)), as_published],
    ).fetchone()
    return before, after


def reading_details(db: Reader, reading_id: int) -> Row:
    """`reasons`, `members` and `slopes` as stored, parsed."""
    sql = "select reasons, members, slopes from reading_details where reading_id = ?"
    return {key: json.loads(text) for key, text in rows(db, sql, [reading_id])[0].items()}


def reading_origin(db: Reader, reading_id: int) -> Row:
    """The method, settings, fit and run behind a reading."""
    return rows(
        db,
        "select r.version, r.method_id, m.version as method, m.settings, f.date as fitted_on,"
        " r.fit_id, r.run_id, runs.started_at, runs.version as software from readings r"
        " join methods m on m.id = r.method_id join fits f on f.id = r.fit_id"
        " join runs on runs.id = r.run_id where r.id = ?",
        [reading_id],
    )[0]
