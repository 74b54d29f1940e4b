"""The tables that `monitor export` offers, read from the views of the same names."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

from monitor.store.connection import Reader, scalar

if TYPE_CHECKING:
    import pandas as pd

TABLES = (
    "indices",
    "series",
    "groups",
    "spillovers",
    "network",
    "crosschecks",
    "scores",
    "attributions",
    "alerts",
    "deliveries",
    "findings",
    "prices",
    "macro",
)
CHUNK_ROWS = 200_000
_INTERNAL = ("is_current", "sequence")
_ORDER = {
    "alerts": "date, system, rule, series, sequence",
    "deliveries": "id",
    "prices": "date, system, series",
}


def export_chunks(
    db: Reader,
    table: str,
    system: str | None,
    first: date | None,
    last: date | None,
    *,
    as_published: bool,
) -> Iterator["pd.DataFrame"]:
    """The rows by date, in at least one chunk. As published means each value's first version."""
    import pandas as pd

    versions = f"{table}_versions"
    versioned = as_published and scalar(
        db, "select 1 from sqlite_master where name = ?", [versions]
    )
    source = versions if versioned else table
    names = [name for (name,) in db.execute("select name from pragma_table_info(?)", [source])]
    filters = ["date between :first and :last"]
    if versioned and "version" in names:
        filters.append("version = 1")
    if system is not None and "system" in names:
        filters.append("system = :system")
    shown = [name for name in names if name not in _INTERNAL]
    order = _ORDER.get(table, "date, system" if "system" in names else "date")
    columns = ", ".join(f'"{name}"' for name in shown)
    cursor = db.execute(
        f'select {columns} from "{source}" where {" and ".join(filters)} order by {order}',
        {"first": str(first or date.min), "last": str(last or date.max), "system": system},
    )
    while True:
        chunk = cursor.fetchmany(CHUNK_ROWS)
        yield pd.DataFrame(chunk, columns=shown)
        if len(chunk) < CHUNK_ROWS:
            return
