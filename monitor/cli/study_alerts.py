"""`monitor study alerts`: score the rules against past episodes of stress."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, date_option, load, progress_bar
from monitor.errors import InputError


def alerts(
    out: Annotated[Path, typer.Option(help="The folder for alerts.pdf and its CSV files.")],
    system: Annotated[str | None, typer.Option(help="One system. Default: all.")] = None,
    episodes: Annotated[
        Path | None,
        typer.Option(help="A CSV file with the columns start, end and optionally episode."),
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option(help="Or a file with a series that is high under stress, such as VIX."),
    ] = None,
    column: Annotated[str | None, typer.Option(help="The column of --reference to read.")] = None,
    above: Annotated[
        float | None,
        typer.Option(help="The reference level that marks stress. Default: its 95th percentile."),
    ] = None,
    first: Annotated[date | None, date_option("--from", "The first day to score.")] = None,
    last: Annotated[date | None, date_option("--to", "The last day to score.")] = None,
    config: ConfigOption = None,
) -> None:
    """Score the alert rules against past episodes, beside a plain volatility rule.

    With no file, episodes come from [warning] (its list, or else its indicator such as VIX), or
    else from the system's own deepest losses.
    """
    from monitor.settings.base import suggestion
    from monitor.store.connection import read_database
    from monitor.studies.alerts import Request, backtest
    from monitor.studies.alerts_report import write_backtests

    if episodes is not None and (reference is not None or above is not None):
        raise InputError("--episodes lists the episodes itself: leave out --reference and --above.")
    if column is not None and reference is None:
        raise InputError("--column names a column of --reference: give that file too.")
    if out.exists() and not out.is_dir():
        raise InputError(f"--out: {out} is a file. Name a folder.")
    settings = load(config)
    names = list(settings.systems)
    if system is not None and system not in names:
        raise InputError(f"--system: no system is called '{system}'. {suggestion(system, names)}")

    request = Request(episodes, reference, column, above, first or date.min, last or date.max)
    with read_database(settings.database) as db, progress_bar() as progress:
        results = [
            backtest(db, settings, name, request, progress)
            for name in (names if system is None else [system])
        ]
    print(write_backtests(out, results, {name: settings.title(name) for name in names}))
