"""What the commands share: finding the configuration, dates, the clock and a progress bar."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.progress import Progress

if TYPE_CHECKING:
    from monitor.config import Config

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", "-c", help="The configuration file. Default: MONITOR_CONFIG, or ./config.toml."
    ),
]
_given_before_command: dict[str, Path | None] = {"config": None}


def remember_config(path: Path | None) -> None:
    """`--config` may also stand before the command's name."""
    _given_before_command["config"] = path


def config_path(path: Path | None) -> Path:
    return (
        path
        or _given_before_command["config"]
        or Path(os.environ.get("MONITOR_CONFIG") or "config.toml")
    )


def load(path: Path | None) -> "Config":
    """The configuration, with logging set up as it asks."""
    from monitor.config import load_config
    from monitor.logs import configure_logging

    config = load_config(config_path(path))
    configure_logging(config.service.log_format)
    return config


def now() -> datetime:
    return datetime.now(UTC)


def date_option(name: str, help: str) -> Any:
    """For a parameter typed `date | None`."""
    return typer.Option(name, parser=_iso_date, metavar="YYYY-MM-DD", help=help)


def _iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a date such as 2020-03-16") from None


def printable(text: object) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Bars on a terminal. In a log, a line for each quarter of a long task."""
    if not sys.stderr.isatty():
        yield _progress_lines
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

    tasks: dict[str, TaskID] = {}
    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(escape(printable(label)))
            bars.update(tasks[label], completed=done, total=total, visible=done < total)

        yield show


def _progress_lines(label: str, done: int, total: int) -> None:
    if total >= 40 and done and 4 * done // total > 4 * (done - 1) // total:
        print(f"{printable(label)}: {done}/{total}", file=sys.stderr, flush=True)
