"""The Prometheus metrics, read from the database at each scrape so that a restart loses none."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, generate_latest

from monitor.config import Config
from monitor.errors import InputError
from monitor.settings.base import SEVERITY_RANK
from monitor.store.alerts import open_alerts
from monitor.store.connection import Reader, read_database
from monitor.store.health import cycle_record, latest_reading
from monitor.store.outbox import delivery_counts

Sample = tuple[str, dict[str, str], float | None]

_HELP = {
    "healthy": "1 if /healthz finds no problem.",
    "cycle_duration_seconds": "How long this process's last cycle took.",
    "last_cycle_timestamp_seconds": "When the last finished cycle started.",
    "last_success_timestamp_seconds": "When the last cycle without a failure started.",
    "reading_timestamp_seconds": "The date of the latest reading, as midnight UTC.",
    "snri": "The latest Systemic Network Risk Index.",
    "snri_ratio": "The latest index over its recent norm.",
    "snri_percentile": "The latest index among earlier days, from 0 to 100.",
    "members": "Members in the latest reading.",
    "open_alerts": "Alerts that are firing.",
    "deliveries": "Notices by channel and status.",
}


def exposition(config: Config, *, healthy: bool, cycle_seconds: float | None) -> bytes:
    samples: list[Sample] = [
        ("healthy", {}, healthy),
        ("cycle_duration_seconds", {}, cycle_seconds),
    ]
    # With no readable history there is still `healthy`, at 0, to alert on.
    with suppress(InputError, sqlite3.Error), read_database(config.database) as db:
        samples += _stored(db, config)
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    gauges: dict[str, Gauge] = {}
    for name, labels, value in samples:
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(name, _HELP[name], labels, "monitor", registry=registry)
            (gauges[name].labels(**labels) if labels else gauges[name]).set(value)
    return generate_latest(registry)


def _stored(db: Reader, config: Config) -> Iterator[Sample]:
    cycles = cycle_record(db)
    yield "last_cycle_timestamp_seconds", {}, _epoch(cycles["finished"])
    yield "last_success_timestamp_seconds", {}, _epoch(cycles["succeeded"])
    for system in config.systems:
        if reading := latest_reading(db, system):
            labels = {"system": system}
            yield "reading_timestamp_seconds", labels, _epoch(reading["date"])
            yield "snri", labels, reading["snri"]
            yield "snri_ratio", labels, reading["ratio"]
            yield "snri_percentile", labels, reading["percentile"]
            yield "members", labels, reading["members"]
    firing = Counter(row["severity"] for row in open_alerts(db))
    for severity in SEVERITY_RANK:
        yield "open_alerts", {"severity": severity}, firing[severity]
    for row in delivery_counts(db):
        for status in ("pending", "sent", "failed"):
            yield "deliveries", {"channel": row["channel"], "status": status}, row[status]


def _epoch(stored: str | None) -> float | None:
    return datetime.fromisoformat(stored).replace(tzinfo=UTC).timestamp() if stored else None
