"""`run`, `health`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load, now, printable


def run(config: ConfigOption = None) -> None:
    """Run the daemon: a cycle now, then on the schedule, until SIGTERM or Ctrl-C."""
    from monitor.daemon.process import run_daemon

    run_daemon(load(config), now)


def health(config: ConfigOption = None) -> None:
    """Exit 0 if the monitor is healthy. Otherwise say why not, and exit 1."""
    from monitor.health import health_problems

    problems = health_problems(load(config), now())
    print("Not healthy:" if problems else "Healthy.", *map(printable, problems), sep="\n  ")
    raise typer.Exit(1 if problems else 0)


def backup(
    out: Annotated[
        Path | None, typer.Option(help="A new folder. Default: one under backups/ in the state.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write a consistent copy of the state, also while the daemon runs, and print its folder."""
    from monitor.store.backup import back_up, backup_folder

    settings = load(config)
    target = out or backup_folder(settings.state, "manual", now())
    back_up(settings.database, target)
    print(target)


def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `backup` wrote.")],
    config: ConfigOption = None,
) -> None:
    """Put a backup in place of the state, which is kept. Stop the daemon first."""
    from monitor.store import backup as backups
    from monitor.store.database import writer_lock

    settings = load(config)
    with writer_lock(settings.state):
        kept = backups.restore(folder, settings.database, now())
    print(f"Restored {folder}." + (f" The state it replaced is in {kept}." if kept else ""))
