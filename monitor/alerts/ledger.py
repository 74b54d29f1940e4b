"""Record alert changes and queue their notices. The caller holds the transaction."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from hashlib import blake2b

from monitor.alerts.message import Notice
from monitor.alerts.routing import channels_for
from monitor.config import Config
from monitor.settings.base import SEVERITY_RANK, Severity
from monitor.store import alerts, outbox
from monitor.store.connection import Reader, Row, stamp
from monitor.store.runs import get_mark, set_mark


@dataclass(frozen=True)
class Condition:
    """A built-in alert, which fires for as long as each cycle reports it."""

    headline: str
    detail: str = ""
    system: str = ""
    subject: str = ""
    """What tells it apart from others of its rule and system: a series, stage or channel."""
    severity: Severity = "warning"
    values: dict[str, float] = field(default_factory=dict)
    renew: bool = False
    """Whether a new headline is news while the alert is still firing."""

    def adds_to(self, firing: Row) -> bool:
        worse = SEVERITY_RANK[self.severity] > SEVERITY_RANK[firing["severity"]]
        return worse or (self.renew and self.headline != firing["headline"])


def stable_id(*parts: object) -> str:
    return blake2b(json.dumps(parts, default=str).encode(), digest_size=6).hexdigest()


def forget_rule(db: Reader, system: str, rule: str) -> None:
    """Should the rule come back, it is replayed like a new one, and sends only what is firing."""
    if get_mark(db, "rule", system, rule) is not None:
        set_mark(db, "rule", system, rule, value=None)


@dataclass(frozen=True)
class Ledger:
    db: Reader
    config: Config
    now: datetime
    today: date
    run_id: int

    def announce(self, change: Row, only: str | None = None, **overrides: object) -> None:
        """Queue a change for each channel that its system and severity reach."""
        alerts.mark_announced(self.db, change["id"])
        fields = {name: change[name] for name in Notice.model_fields if name in change}
        notice = Notice.model_validate(fields | {"values": alerts.figures(change)} | overrides)
        for channel in self._channels(change):
            if only in (None, channel):
                outbox.enqueue(self.db, notice.id, channel, notice.model_dump_json(), self.now)

    def set_conditions(
        self,
        rule: str,
        conditions: Iterable[Condition],
        *,
        system: str | None = None,
        subject: str | None = None,
        announce_end: bool = True,
    ) -> None:
        """Fire what is new, and resolve the rule's other alerts of this `system` and `subject`."""
        firing = {
            (row["system"], row["series"]): row
            for row in alerts.open_alerts(self.db)
            if row["rule"] == rule
        }
        for condition in conditions:
            before = firing.pop((condition.system, condition.subject), None)
            if before and not condition.adds_to(before):
                continue
            change = {
                "system": condition.system,
                "rule": rule,
                "series": condition.subject,
                "severity": condition.severity,
                "state": "firing",
                "headline": condition.headline,
                "detail": condition.detail,
                "measured": json.dumps(condition.values),
                "built_in": True,
            }
            self.announce(self._record_today(change))
        for row in firing.values():
            if system in (None, row["system"]) and subject in (None, row["series"]):
                ended = self.close(row, f"No longer so: {row['headline']}")
                if announce_end:
                    self.announce(ended)

    def close(self, firing: Row, headline: str) -> Row:
        """Resolve an alert today."""
        return self._record_today(
            firing | {"state": "resolved", "headline": headline, "detail": ""}
        )

    def follow_up(self) -> None:
        """Close alerts that nothing watches any more, tell new channels, and send reminders."""
        for row in alerts.open_alerts(self.db):
            watched = row["system"] in ("", *self.config.systems)
            if not watched or not (
                row["built_in"] or row["rule"] in self.config.rules_of(row["system"])
            ):
                self.announce(self.close(row, f"No longer watched: {row['headline']}"))
                forget_rule(self.db, row["system"], row["rule"])
                continue
            rule = self.config.alerts if row["built_in"] else self.config.rules[row["rule"]]
            for channel in [] if row["acknowledged"] else self._channels(row):
                told = outbox.last_queued(self.db, row, channel)
                if told is None:
                    self.announce(row, only=channel)
                elif rule.remind_days and told <= self._reminder_cutoff(rule.remind_days):
                    self.announce(row, only=channel, kind="reminder", late=False)

    def _reminder_cutoff(self, days: int) -> str:
        # Cycles do not start on the second, and a clock change moves them by an hour.
        return stamp(self.now - timedelta(days=days, hours=-2))

    def _channels(self, change: Row) -> list[str]:
        broken = change["series"] if change["rule"] == "channel_failed" else None
        reached = channels_for(self.config, change["system"], change["severity"])
        return [channel for channel in reached if channel != broken]

    def _record_today(self, change: Row) -> Row:
        earlier = alerts.changes_of(self.db, change["system"], change["rule"])
        # A run as of a past date must still sort after what is already recorded.
        day = max([str(self.today), *(row["date"] for row in earlier[-1:])])
        key = (
            change["system"],
            change["rule"],
            change["series"],
            day,
            alerts.count_changes(self.db),
        )
        row = change | {"id": stable_id(*key), "date": day, "announced": False, "late": False}
        alerts.save_change(self.db, row, self.run_id)
        return row
