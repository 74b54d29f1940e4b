"""`export`: stored history as CSV, xlsx or JSON."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, date_option, load
from monitor.errors import InputError
from monitor.store.connection import read_database
from monitor.store.exports import TABLES, export_chunks


def export(
    table: Annotated[str, typer.Argument(help=f"One of: {', '.join(TABLES)}.")],
    system: Annotated[str | None, typer.Option(help="Only this system.")] = None,
    first: Annotated[date | None, date_option("--from", "The first date.")] = None,
    last: Annotated[date | None, date_option("--to", "The last date.")] = None,
    out: Annotated[Path | None, typer.Option(help="A .csv, .xlsx or .json file to write.")] = None,
    as_published: Annotated[
        bool, typer.Option("--as-published", help="Values as first published, before any revision.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Print a stored table as CSV, or write it to a file."""
    from monitor.settings.base import suggestion
    from monitor.tables import write_chunks

    settings = load(config)
    if table not in TABLES:
        raise InputError(f"There is no table '{table}'. {suggestion(table, list(TABLES))}")
    if system is not None and system not in settings.systems:
        raise InputError(
            f"There is no system '{system}'. {suggestion(system, list(settings.systems))}"
        )
    if first and last and first > last:
        raise InputError(f"--from {first} is after --to {last}.")
    with read_database(settings.database) as db:
        write_chunks(
            export_chunks(db, table, system, first, last, as_published=as_published),
            out or sys.stdout,
        )
