"""`init`, `update` and `demo`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import (
    ConfigOption,
    config_path,
    date_option,
    load,
    now,
    printable,
    progress_bar,
)
from monitor.cli.status import print_readings
from monitor.errors import InputError


def init(config: ConfigOption = None) -> None:
    """Write a commented config.toml, never over an existing one."""
    from monitor.config import SHIPPED_CONFIG

    path, text = config_path(config), SHIPPED_CONFIG.read_bytes()
    try:
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} already exists, and is left as it is.") from None
    print(f"Wrote {path}. Add a channel to it, then run `monitor check` and `monitor update`.")


def update(
    as_of: Annotated[date | None, date_option("--as-of", "Run as at the end of this date.")] = None,
    config: ConfigOption = None,
) -> None:
    """Run one cycle. The first one backfills the history."""
    settings, started = load(config), now()
    # The date somewhere on Earth is up to a day ahead of UTC.
    if as_of is not None and (as_of - started.date()).days > 1:
        raise InputError(f"--as-of {as_of} is in the future.")
    from monitor.cycle import run_cycle

    with progress_bar() as progress:
        report = run_cycle(settings, started, as_of, progress)
    print_readings(settings)
    for failure in report.failures:
        typer.echo(printable(failure), err=True)
    if report.undelivered:
        typer.echo(
            f"Messages not delivered: {report.undelivered}. They are kept; see `monitor status`.",
            err=True,
        )
    raise typer.Exit(0 if report.ok else 1)


def demo(
    folder: Annotated[Path, typer.Option(help="Where the demo keeps its files.")] = Path("demo"),
) -> None:
    """Replay February and March 2020 offline, and show the alerts and the briefing."""
    import logging

    from monitor.demo import run_demo
    from monitor.logs import configure_logging

    configure_logging("plain", logging.WARNING)
    with progress_bar() as progress:
        result = run_demo(folder, progress)
    print(f"The local receiver verified {result.messages} signed messages. Alerts that fired:\n")
    for notice in result.notices:
        if notice.state == "firing":
            print(f"{notice.date}  {notice.severity:<8}  {notice.rule:<14}  {notice.headline}")
    if result.warning is not None:
        score = result.warning.score
        print(
            f"\nEarly warning on {score.date}: {score.probability:.0%} chance of stress within "
            f"three months, against a base rate of {score.base_rate:.0%}."
        )
        print(f"Its largest drivers, as SHAP values in {score.shap_unit}:")
        for driver in score.drivers[:3]:
            print(f"  {driver.shap:+.3f}  {driver.title}")
    print(f"\nLook around: monitor status --config {folder / 'config.toml'}")
    print(f"Briefing: {result.briefing}")
