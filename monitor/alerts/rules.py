"""Bring a rule's recorded changes in line with the readings, and decide what people hear of it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from monitor.alerts.ledger import Ledger, stable_id
from monitor.alerts.lifecycle import Change, look_back, replay
from monitor.alerts.wording import describe
from monitor.settings.base import SEVERITY_RANK
from monitor.settings.rules import Rule
from monitor.store import alerts
from monitor.store.connection import Row
from monitor.store.history import latest_date, measure_history, reading_days
from monitor.store.runs import get_mark, set_mark

SAME_EPISODE_DAYS = 7
"""A revision that moves a change by no more than this leaves the outcome as it was."""


@dataclass(frozen=True)
class _Audience:
    """What the recipients already know."""

    live_since: str
    """Changes up to this date are history: they predate the first cycle under these settings."""
    on_time: str | None
    """The one date on which a change is not late; None in a first backfill."""
    corrections: bool


def apply_rule(
    ledger: Ledger, system: str, name: str, rule: Rule, unchanged_through: str, method: str
) -> None:
    """Replay the rule over the readings after `unchanged_through`.

    `method` names the settings and series behind the readings. When it or the rule changes, the
    past is recorded anew, and only a difference in what is firing now is sent.
    """
    db, latest = ledger.db, latest_date(ledger.db, system)
    if not latest:
        return  # Having no readings is alerted as a failure; it is no reason to resolve anything.
    version = stable_id(method, rule.model_dump(exclude={"remind_days", "systems"}))
    mark = get_mark(db, "rule", system, name)
    if mark is None or mark["version"] != version:
        after = ""
        audience = _Audience(mark["through"] if mark else latest, latest if mark else None, False)
    else:
        after = min(unchanged_through, mark["through"])
        current = latest > mark["through"] or latest == str(ledger.today)
        audience = _Audience(mark["live_since"], latest if current else "", True)
        if after == latest == mark["through"]:
            return

    recorded: dict[str, list[Row]] = defaultdict(list)
    for row in alerts.changes_of(db, system, name):
        recorded[row["series"]].append(row)
    provisional = reading_days(db, system, after, None if rule.scored else look_back(rule))
    since = min(provisional.index, default="")
    table = measure_history(db, system, rule.measure, per_member=rule.per_member, since=since)
    if rule.scored:  # Scores are sparser than readings, and "in a row" counts scores.
        provisional = provisional[provisional.index.isin(table.index)]
    if rule.members and rule.members is not True:
        table = table.filter(items=rule.members)
    table = table.reindex(index=provisional.index, columns=sorted({*table.columns, *recorded}))
    for series, measure in table.items():
        firing = _in_force([row for row in recorded[series] if row["date"] <= after])
        changes = replay(rule, measure, provisional, after, firing) if len(measure) else []
        _reconcile(ledger, (system, name, series), rule, recorded[series], after, changes, audience)
    state = {"version": version, "through": latest, "live_since": audience.live_since}
    set_mark(db, "rule", system, name, value=state)


def _in_force(rows: list[Row]) -> Change | None:
    firing = None
    for row in rows:
        since = firing.since if firing else row["date"]
        change = Change(row["date"], row["state"], row["severity"], 0.0, since)
        firing = change if change.state == "firing" else None
    return firing


def _reconcile(
    ledger: Ledger,
    key: tuple[str, str, str],
    rule: Rule,
    recorded: list[Row],
    after: str,
    changes: list[Change],
    audience: _Audience,
) -> None:
    withdrawn = {row["id"]: row for row in recorded if row["date"] > after}
    standing = [row for row in recorded if row["date"] <= after]
    added = []
    for change in changes:
        change_id = stable_id(*key, change.date, change.state, change.severity)
        row = _new_row(ledger, key, rule, change, change_id, audience)
        if (old := withdrawn.pop(change_id, None)) is None:
            added.append(row)
        elif (old["headline"], old["detail"]) != (row["headline"], row["detail"]):
            alerts.reword_change(ledger.db, old, row, ledger.run_id)
        standing.append(row)
    for row in withdrawn.values():
        alerts.withdraw_change(ledger.db, row["id"], ledger.run_id)

    news = []
    for row in added:
        twin = next((old for old in withdrawn.values() if _same_event(old, row, rule)), None)
        # Those who hear only of critical alerts must learn that one was less than that.
        if twin is not None and SEVERITY_RANK[twin["severity"]] <= SEVERITY_RANK[row["severity"]]:
            del withdrawn[twin["id"]]
        if twin is not None and twin["severity"] == row["severity"]:
            row["announced"] = twin["announced"]
        elif row["date"] > audience.live_since:
            news.append(row)
        alerts.save_change(ledger.db, row, ledger.run_id)
    corrected = [row for row in withdrawn.values() if row["announced"] and audience.corrections]

    # Whatever else is said, the last word must be the state that holds now.
    before, now = _severity(recorded), _severity(standing)
    last_word = news or (
        corrected or now != before if now else before and standing[-1:] == added[-1:]
    )
    if last_word and standing and standing[-1] not in news:
        news.append(standing[-1])
    if before and not now and not news and not corrected:
        corrected.append(recorded[-1])
    for row in corrected:
        _correct(ledger, row, firing=bool(now))
    for row in news:
        ledger.announce(row, late=audience.on_time not in (None, row["date"]))


def _severity(rows: list[Row]) -> str | None:
    return rows[-1]["severity"] if rows and rows[-1]["state"] == "firing" else None


def _same_event(old: Row, new: Row, rule: Rule) -> bool:
    apart = abs(date.fromisoformat(old["date"]) - date.fromisoformat(new["date"])).days
    reach = 0 if rule.every_day and new["state"] == "firing" else SAME_EPISODE_DAYS
    return bool(old["state"] == new["state"] and apart <= reach)


def _new_row(
    ledger: Ledger,
    key: tuple[str, str, str],
    rule: Rule,
    change: Change,
    change_id: str,
    audience: _Audience,
) -> Row:
    system, name, series = key
    title = ledger.config.title(system)
    headline, detail, figures = describe(ledger.db, system, title, rule, series, change)
    return {
        "id": change_id,
        "date": change.date,
        "system": system,
        "rule": name,
        "series": series,
        "severity": change.severity,
        "state": change.state,
        "headline": headline,
        "detail": detail,
        "measured": json.dumps(figures),
        "built_in": False,
        "announced": False,
        "late": change.date > audience.live_since and change.date != audience.on_time,
    }


def _correct(ledger: Ledger, row: Row, *, firing: bool) -> None:
    ledger.announce(
        row,
        kind="correction",
        late=False,
        state="firing" if firing else "resolved",
        headline=f"The notice of {row['date']} is withdrawn: {row['headline']}",
        detail="After a revision of the prices or settings it no longer holds. "
        + ("The alert is firing now." if firing else "The alert is not firing now."),
    )
