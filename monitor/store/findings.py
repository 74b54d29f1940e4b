"""What was found about the data. A finding that no longer holds is marked, not deleted."""

from collections.abc import Collection, Iterable
from datetime import date
from typing import TYPE_CHECKING

from monitor.store.connection import Reader, Row, rows

if TYPE_CHECKING:
    from monitor.indices.quality import Finding


def save_findings(
    db: Reader,
    system: str,
    findings: Iterable["Finding"],
    found_on: date | None,
    complete_for: Collection[str] = (),
) -> None:
    """Add new findings, and clear absent ones of the kinds that the list is `complete_for`.

    Without `found_on`, as in a first backfill, each counts as found on its own date.
    """
    stored = {
        (row["series"], row["date"], row["kind"]): row["text"] for row in open_findings(db, system)
    }
    for finding in findings:
        key = (finding.series, finding.date, finding.kind)
        if stored.pop(key, None) != finding.text:
            db.execute(
                "insert into findings values (?, ?, ?, ?, ?, ?, null)"
                " on conflict do update set text = excluded.text, cleared_on = null,"
                " found_on = iif(cleared_on is null, found_on, excluded.found_on)",
                [system, *key, finding.text, str(found_on or finding.date)],
            )
    for key in stored:
        if key[2] in complete_for:
            db.execute(
                "update findings set cleared_on = ?"
                " where system = ? and series = ? and date = ? and kind = ?",
                [str(found_on or key[1]), system, *key],
            )


def open_findings(db: Reader, system: str, found_since: object = "") -> list[Row]:
    """The findings that still hold, newest first."""
    return rows(
        db,
        "select series, date, kind, text, found_on from findings"
        " where system = ? and cleared_on is null and found_on >= ? order by date desc, series",
        [system, str(found_since)],
    )
