"""`status`: the latest readings, open alerts, freshness and deliveries."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli.common import ConfigOption, load, now, printable

if TYPE_CHECKING:
    from monitor.config import Config

SHOWN_FINDINGS = 10


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Show the latest readings, open alerts, freshness and deliveries."""
    state = _state(load(config))
    if as_json:
        print(json.dumps(state, indent=2, ensure_ascii=False))
        return
    lines = []
    if run := state["last_run"]:
        lines += [
            f"Last cycle: {run['status']}, started {run['started_at']}, as of {run['through']}",
            "",
        ]
    for name, system in state["systems"].items():
        lines += [*_reading(name, system, state["alerts"]), *_data(system), ""]
    lines += _early_warning(state["early_warning"]) + _alerts(state["alerts"])
    lines += [
        f"Silenced until {one['until']}: {one['rule'] or 'all rules'} "
        f"on {one['system'] or 'all systems'} ({one['who']}: {one['why']})"
        for one in state["silences"]
    ]
    lines += [
        f"Channel {one['channel']}: "
        + ", ".join(f"{one[count]} {count}" for count in ("sent", "pending", "failed"))
        + (f"; last sent {one['last_sent']}" if one["last_sent"] else "")
        for one in state["deliveries"]
    ]
    _show(lines)


def print_readings(config: "Config") -> None:
    """The short form that ends an update."""
    state = _state(config)
    for name, system in state["systems"].items():
        _show(_reading(name, system, state["alerts"]))
    _show(_early_warning(state["early_warning"]) + _alerts(state["alerts"]))


def alert_line(alert: dict[str, Any]) -> str:
    seen = " (acknowledged)" if alert.get("acknowledged") else ""
    severity = "resolved" if alert.get("state") == "resolved" else alert["severity"]
    return (
        f"{alert['id']}  {alert['date']}  {severity:<8}  {alert['rule']}: {alert['headline']}{seen}"
    )


def _state(config: "Config") -> dict[str, Any]:
    from monitor.store.connection import read_database
    from monitor.store.status import status

    with read_database(config.database) as db:
        return status(db, config, now())


def _show(lines: list[str]) -> None:
    print("\n".join(printable(line) for line in lines))


def _reading(name: str, system: dict[str, Any], alerts: list[dict[str, Any]]) -> list[str]:
    title = name if system["title"] == name else f"{system['title']} ({name})"
    reading = system["reading"]
    if reading is None:
        return [f"{title}: no reading"]
    rules = sorted(
        {one["rule"] for one in alerts if one["system"] == name and one["severity"] != "info"}
    )
    quiet = "calm" if reading["ratio"] is not None else "no baseline yet, so a spike cannot be seen"
    figures = [f"SNRI {reading['snri']:,.2f}"]
    if reading["ratio"] is not None:
        figures.append(f"{reading['ratio']:.2f} times its recent norm")
    if reading["percentile"] is not None:
        figures.append(f"above {int(reading['percentile'])}% of earlier days")
    figures.append(
        f"{reading['members']} members" + (", provisional" if reading["provisional"] else "")
    )
    return [
        f"{title} on {reading['date']}: {', '.join(rules) + ' firing' if rules else quiet}",
        "  " + ", ".join(figures),
    ]


def _data(system: dict[str, Any]) -> list[str]:
    by_date: dict[str, list[str]] = {}
    for series in system["series"]:
        if series["status"] == "member":
            by_date.setdefault(series["last_close"], []).append(series["name"])
    lines = [
        f"  Last close {day}: {', '.join(by_date[day])}" for day in sorted(by_date, reverse=True)
    ]
    lines += [
        f"  {one['name']} is {one['status']} (last close {one['last_close']})"
        for one in system["series"]
        if one["status"] != "member"
    ]
    findings = system["findings"]
    lines += [
        f"  Finding {one['date']}: {one['series']} {one['text']}"
        for one in findings[:SHOWN_FINDINGS]
    ]
    if len(findings) > SHOWN_FINDINGS:
        lines.append(f"  and {len(findings) - SHOWN_FINDINGS} more: monitor export findings")
    return lines


def _early_warning(score: dict[str, Any] | None) -> list[str]:
    if score is None:
        return []
    if score["probability"] is None:
        return [f"Early warning: no score. {score['reason'] or ''}"]
    notes = [
        f"model {score['model']}",
        *["unvalidated"] * (not score["validated"]),
        *["provisional"] * score["provisional"],
    ]
    return [
        f"Early warning on {score['date']}: {score['probability']:.0%} chance of stress within "
        f"three months, against a base rate of {score['base_rate']:.0%} ({', '.join(notes)})"
    ]


def _alerts(alerts: list[dict[str, Any]]) -> list[str]:
    return [
        f"Open alerts: {len(alerts) or 'none'}",
        *(f"  {alert_line(alert)}" for alert in alerts),
    ]
