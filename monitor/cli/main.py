"""The `monitor` command. Exit 2 is a mistake to mend; exit 1 is a failure of one part."""

import io
import sqlite3
import sys
from typing import Annotated

import typer

from monitor.cli import alerts, brief, check, export, inspect, model, service, status, study, update
from monitor.cli.common import ConfigOption, remember_config
from monitor.errors import InputError, MonitorError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = (
    update.init,
    update.demo,
    check.check,
    inspect.inspect,
    update.update,
    service.run,
    status.status,
    service.health,
    brief.brief,
    export.export,
    service.backup,
    service.restore,
)
for command in COMMANDS:
    app.command()(command)
app.add_typer(model.app, name="model")
app.add_typer(study.app, name="study")
app.add_typer(alerts.app, name="alerts")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("systemic-monitor"))
        raise typer.Exit


@app.callback()
def _options(
    config: ConfigOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Daily systemic-risk indices, early warnings, alerts and briefings."""
    remember_config(config)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # An export must not depend on the locale.
    try:
        app(arguments, prog_name="monitor")
    except (MonitorError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError | FileNotFoundError) else 1)
    except sqlite3.DatabaseError as error:
        print(f"Error: the history cannot be used: {error}. Check the disk.", file=sys.stderr)
        sys.exit(1)
